#include "plugins/vulkan/frame.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "hal/host/clock.h"

namespace nnsl::vulkan {
namespace {

// A client that cycles through a ring of buffers, as a camera does, records once for each.
constexpr size_t kKeptRecordings = 8;
// Each holds an arena, so a burst of concurrent executions is not remembered in full.
constexpr size_t kKeptFrames = 8;

}  // namespace

Frame::Frame(const Executable& executable)
    : executable_(executable),
      plan_(executable.plan),
      device_(executable.context().capabilities()),
      ports_(plan_.port_bytes.size()),
      routes_(plan_.port_bytes.size()) {}

absl::Status Frame::Start(const NnslRequest& request, NnslDeadline deadline, bool profile) {
  NNSL_ASSIGN_OR_RETURN(DriverUse use, executable_.context().Enter());
  request_ = &request;
  deadline_ = deadline;
  for (size_t port = 0; port < routes_.size(); ++port) {
    NNSL_ASSIGN_OR_RETURN(
        routes_[port], Memory::RouteTo(BufferAt(port), plan_.port_bytes[port], *executable_.gpu));
  }
  const Timing wanted = request.measure ? Timing::kSubmissions : Timing::kNothing;
  NNSL_RETURN_IF_ERROR(FindOrRecord(profile ? Timing::kDispatches : wanted));

  for (size_t port = 0; port < plan_.input_count; ++port) {
    if (routes_[port].kind != Route::kStaged || plan_.port_bytes[port] == 0) continue;
    std::memcpy(ports_[port].staging->mapped(), BufferAt(port).memory.data, plan_.port_bytes[port]);
  }
  std::memset(faults_->mapped(), 0, plan_.fault_sources.size() * device_.alignment);
  if (!plan_.submissions.empty()) NNSL_RETURN_IF_ERROR(Submit(0));
  use_.emplace(std::move(use));
  return absl::OkStatus();
}

absl::Status Frame::Finish(NnslReport& report) {
  const std::optional<DriverUse> use = std::move(use_);
  std::vector<Recording::Submission>& submissions = recordings_.front().recording.submissions;
  for (size_t i = 0; i < submissions.size(); ++i) {
    if (i > 0) NNSL_RETURN_IF_ERROR(Submit(i));
    NNSL_RETURN_IF_ERROR(submissions[i].commands.Wait());
  }
  NNSL_RETURN_IF_ERROR(CheckFaults());

  for (size_t port = plan_.input_count; port < routes_.size(); ++port) {
    if (routes_[port].kind != Route::kStaged || plan_.port_bytes[port] == 0) continue;
    std::memcpy(BufferAt(port).memory.data, ports_[port].staging->mapped(), plan_.port_bytes[port]);
  }
  if (request_->measure && device_.timestamp_bits != 0) {
    NNSL_ASSIGN_OR_RETURN(const std::vector<uint64_t> spans, Spans());
    report.hardware_nanoseconds = std::reduce(spans.begin(), spans.end());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint64_t>> Frame::Spans() const {
  std::vector<uint64_t> all;
  for (const Recording::Submission& submission : recordings_.front().recording.submissions) {
    NNSL_ASSIGN_OR_RETURN(const std::vector<uint64_t> spans, submission.stopwatch.Read());
    all.insert(all.end(), spans.begin(), spans.end());
  }
  return all;
}

uint64_t Frame::BytesCopied() const {
  uint64_t bytes = 0;
  for (size_t port = 0; port < routes_.size(); ++port) {
    const Route::Kind kind = routes_[port].kind;
    const int copies = (kind == Route::kStaged) + DeviceCopies(kind);
    bytes += copies * plan_.port_bytes[port];
  }
  return bytes;
}

const NnslBuffer& Frame::BufferAt(size_t port) const {
  return port < plan_.input_count ? request_->inputs[port]
                                  : request_->outputs[port - plan_.input_count];
}

// A device that shares the host's memory works on the staging buffer itself.
bool Frame::DeviceCopies(Route::Kind kind) const {
  return kind == Route::kCopied ||
         (kind == Route::kStaged && device_.kind == Capabilities::kDiscrete);
}

absl::Status Frame::FindOrRecord(Timing timing) {
  const auto found = std::ranges::find_if(recordings_, [&](const Entry& entry) {
    return entry.timing == timing && entry.routes == routes_;
  });
  if (found != recordings_.end()) {
    recordings_.splice(recordings_.begin(), recordings_, found);
    return absl::OkStatus();
  }

  Buffers buffers = {.ports = std::vector<Buffers::Port>(ports_.size())};
  NNSL_ASSIGN_OR_RETURN(buffers.arena, Ensure(arena_, plan_.arena_bytes, Buffer::kDevice));
  NNSL_ASSIGN_OR_RETURN(
      buffers.faults,
      Ensure(faults_, plan_.fault_sources.size() * device_.alignment, Buffer::kHost));
  for (size_t port = 0; port < ports_.size(); ++port) {
    NNSL_ASSIGN_OR_RETURN(buffers.ports[port], Connect(port));
    if (routes_[port].imported) buffers.imports.insert(routes_[port].buffer);
  }
  NNSL_ASSIGN_OR_RETURN(Recording recording, Record(executable_, buffers, timing));
  recordings_.push_front({routes_, timing, std::move(recording)});
  if (recordings_.size() > kKeptRecordings) recordings_.pop_back();
  return absl::OkStatus();
}

absl::StatusOr<Buffers::Port> Frame::Connect(size_t port) {
  const size_t bytes = plan_.port_bytes[port];
  if (bytes == 0) return Buffers::Port{};
  const Route& route = routes_[port];
  Slice outside = {route.buffer, route.offset, bytes};
  if (route.kind == Route::kStaged) {
    NNSL_ASSIGN_OR_RETURN(outside.buffer, Ensure(ports_[port].staging, bytes, Buffer::kHost));
  }
  if (!DeviceCopies(route.kind)) return Buffers::Port{.working = outside};
  NNSL_ASSIGN_OR_RETURN(VkBuffer working, Ensure(ports_[port].working, bytes, Buffer::kDevice));
  return Buffers::Port{.working = {working, 0, bytes}, .outside = outside};
}

absl::StatusOr<VkBuffer> Frame::Ensure(std::unique_ptr<Buffer>& buffer, size_t bytes,
                                       Buffer::Placement placement) {
  if (buffer == nullptr) {
    NNSL_ASSIGN_OR_RETURN(buffer, Buffer::Create(executable_.context(), bytes, placement));
  }
  return buffer->handle();
}

absl::Status Frame::Submit(size_t index) {
  NNSL_RETURN_IF_ERROR(CheckDeadline(deadline_));
  return recordings_.front().recording.submissions[index].commands.Submit();
}

absl::Status Frame::CheckFaults() const {
  for (size_t i = 0; i < plan_.fault_sources.size(); ++i) {
    uint32_t word = 0;
    std::memcpy(&word, faults_->mapped() + i * device_.alignment, sizeof word);
    if (word == 0) continue;
    return word == shader::kBadIndexFault
               ? BadData(plan_.fault_sources[i], ": an index is out of range")
               : OpFailed(plan_.fault_sources[i], ": its shader stepped outside a buffer");
  }
  return absl::OkStatus();
}

FramePool::FramePool(const Executable& executable) : executable_(executable) {
  idle_.reserve(kKeptFrames);  // So that returning a frame cannot throw.
}

absl::StatusOr<FramePool::Lease> FramePool::Take() {
  // In a forked child, the mutex may be held for good.
  NNSL_RETURN_IF_ERROR(executable_.context().Enter().status());
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return Lease(new Frame(executable_), {this});
  Lease lease(idle_.back().release(), {this});
  idle_.pop_back();
  return lease;
}

void FramePool::Returner::operator()(Frame* frame) const {
  std::unique_ptr<Frame> owned(frame);
  if (DriverUse::Forked()) return;
  const std::lock_guard lock(pool->mutex_);
  if (pool->idle_.size() < kKeptFrames) pool->idle_.push_back(std::move(owned));
}

}  // namespace nnsl::vulkan
