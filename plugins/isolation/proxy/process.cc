#include "plugins/isolation/proxy/process.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "absl/strings/numbers.h"
#include "hal/graph/status.h"
#include "hal/host/clock.h"
#include "plugins/isolation/proxy/spawn.h"

namespace nnsl::isolation {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kDefaultPatience = 60 * kSecond;

// Killing the process costs every other program in it, so a driver gets this long after a deadline
// to finish or to give up.
constexpr uint64_t kGrace = kSecond;

constexpr size_t kSmallestStaging = size_t{64} << 10;

absl::StatusOr<uint64_t> ReadPatience() {
  const char* text = secure_getenv("NNSL_ISOLATE_TIMEOUT");
  if (text == nullptr || *text == '\0') return kDefaultPatience;
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds) && seconds >= 0 && seconds <= 1e9) {
    return static_cast<uint64_t>(seconds * kSecond);
  }
  return BadData("NNSL_ISOLATE_TIMEOUT is '", text, "', which is not a number of seconds");
}

absl::Status ResultOf(const wire::Reply& reply) {
  if (reply.result() == ANEURALNETWORKS_NO_ERROR) return absl::OkStatus();
  NnslMessage message = {};
  reply.message().copy(message.text, sizeof message.text - 1);
  return FromResult(reply.result(), message);
}

bool HasHungUp(const Channel& channel) {
  pollfd hangup = {.fd = channel.fd()};
  return poll(&hangup, 1, 0) > 0;
}

}  // namespace

absl::Status CheckNotForked(pid_t owner) {
  if (getpid() == owner) return absl::OkStatus();
  return MakeError(ANEURALNETWORKS_DEAD_OBJECT, "an isolated driver cannot be used after a fork");
}

absl::StatusOr<std::shared_ptr<Process>> Process::Start(const std::string& program) {
  NNSL_ASSIGN_OR_RETURN(const uint64_t patience, ReadPatience());
  NNSL_ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  NNSL_ASSIGN_OR_RETURN(const pid_t pid, Spawn(program, ends.second.fd()));
  return std::make_shared<Process>(pid, std::move(ends.first), patience);
}

Process::Process(pid_t pid, Channel control, uint64_t patience)
    : pid_(pid), owner_(getpid()), patience_(patience), control_(std::move(control)) {}

Process::~Process() {
  if (death_.ok() && getpid() == owner_) Kill(pid_);
}

absl::Status Process::CheckAlive() {
  NNSL_RETURN_IF_ERROR(CheckNotForked(owner_));
  if (HasHungUp(control_)) return Stop("closed its socket");
  const std::lock_guard lock(mutex_);
  return death_;
}

absl::Status Process::Call(const wire::Call& call, Answer& answer,
                           std::span<const int> attachments) {
  NNSL_RETURN_IF_ERROR(CheckNotForked(owner_));
  absl::Status status = Exchange(call, answer, attachments);
  if (status.ok()) return ResultOf(answer.reply);

  answer.reply.Clear();
  const ResultCode code = ToResultCode(status);
  if (code == ANEURALNETWORKS_OP_FAILED) return status;  // The process heard nothing.
  return MakeError(code, Stop(status.message()).message());
}

absl::Status Process::Exchange(const wire::Call& call, Answer& answer,
                               std::span<const int> attachments) {
  const NnslDeadline limit = TimeLimit(call.deadline());
  NNSL_ASSIGN_OR_RETURN(Channel channel, TakeChannel(limit));
  NNSL_RETURN_IF_ERROR(channel.Send(call, attachments, limit));
  const auto wait =
      call.has_run() || call.has_execute() ? Channel::Wait::kEagerly : Channel::Wait::kAsleep;
  NNSL_RETURN_IF_ERROR(channel.Receive(answer.reply, answer.attachments, limit, wait));
  const std::lock_guard lock(mutex_);
  idle_channels_.push_back(std::move(channel));
  return absl::OkStatus();
}

NnslDeadline Process::TimeLimit(NnslDeadline deadline) const {
  if (deadline == 0) return DeadlineAfter(patience_);
  return std::clamp<uint64_t>(deadline, NowNanoseconds(), INT64_MAX) + kGrace;
}

absl::StatusOr<Channel> Process::TakeChannel(NnslDeadline limit) {
  {
    const std::lock_guard lock(mutex_);
    NNSL_RETURN_IF_ERROR(death_);
    if (!idle_channels_.empty()) {
      // The latest one's thread is the likeliest to be still awake.
      Channel channel = std::move(idle_channels_.back());
      idle_channels_.pop_back();
      return channel;
    }
  }
  NNSL_ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  const int theirs = ends.second.fd();
  const std::lock_guard lock(control_mutex_);
  NNSL_RETURN_IF_ERROR(control_.Send(wire::Call(), {&theirs, 1}, limit));
  return std::move(ends.first);
}

absl::Status Process::Stop(std::string_view cause) {
  const std::lock_guard lock(mutex_);
  if (death_.ok()) {
    const std::chrono::milliseconds grace(HasHungUp(control_) ? 100 : 1);
    const std::string end = Kill(pid_, grace).value_or(std::string(cause));
    death_ = MakeError(ANEURALNETWORKS_DEAD_OBJECT, absl::StrCat("the driver's process ", end));
    idle_channels_.clear();
    idle_staging_.clear();
  }
  return death_;
}

absl::StatusOr<Process::BorrowedStaging> Process::Borrow(size_t size) {
  NNSL_RETURN_IF_ERROR(CheckNotForked(owner_));
  // Powers of two keep the pool small, and pages that are never touched cost nothing.
  size = std::bit_ceil(std::max(size, kSmallestStaging));
  {
    const std::lock_guard lock(mutex_);
    const auto fits = [size](const auto& idle) { return idle->mapping.bytes().size() == size; };
    const auto found = std::ranges::find_if(idle_staging_, fits);
    if (found != idle_staging_.end()) {
      BorrowedStaging staging(found->release(), {this});
      idle_staging_.erase(found);
      return staging;
    }
  }
  NNSL_ASSIGN_OR_RETURN(const Descriptor file, CreateSharedFile(size));
  const int fd = file.get();
  NNSL_ASSIGN_OR_RETURN(Mapping mapping, Mapping::Create(fd, 0, size, /*writable=*/true));
  wire::Call call;
  wire::Call::Import& import = *call.mutable_import();
  import.mutable_span()->set_length(size);
  import.set_writable(true);
  import.set_staging(true);
  Answer answer;
  NNSL_RETURN_IF_ERROR(Call(call, answer, {&fd, 1}));
  return BorrowedStaging(new Staging{std::move(mapping), answer.reply.object()}, {this});
}

void Process::GiveBack::operator()(Staging* staging) const {
  std::unique_ptr<Staging> owned(staging);
  if (getpid() != process->owner_) return;
  const std::lock_guard lock(process->mutex_);
  process->idle_staging_.push_back(std::move(owned));
}

absl::StatusOr<Remote> Remote::Create(std::shared_ptr<Process> process, const wire::Call& call,
                                      std::span<const int> attachments) {
  Answer answer;
  NNSL_RETURN_IF_ERROR(process->Call(call, answer, attachments));
  Remote remote;
  remote.process_ = std::move(process);
  remote.id_ = answer.reply.object();
  return remote;
}

Remote& Remote::operator=(Remote&& other) noexcept {
  std::swap(process_, other.process_);
  std::swap(id_, other.id_);
  return *this;
}

Remote::~Remote() {
  if (process_ == nullptr) return;
  // If this fails, the object has died with its process.
  CatchExceptions([this] {
    wire::Call call;
    call.set_release(id_);
    Answer answer;
    return process_->Call(call, answer);
  }).IgnoreError();
}

}  // namespace nnsl::isolation
