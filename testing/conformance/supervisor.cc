#include "testing/conformance/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "hal/graph/status.h"

namespace nnsl::conformance {
namespace {

using Clock = std::chrono::steady_clock;

// A packet is one of these bytes. After the first come fields, each preceded by a zero byte.
constexpr char kMessage = 'm';
constexpr char kJobDone = 'd';
constexpr size_t kLongestField = 4096;
constexpr size_t kLongestPacket = 1 << 16;

void SendPacket(int socket, char kind, const Message& message = {}) {
  std::string packet(1, kind);
  for (const std::string& field : message) {
    packet.append(1, '\0').append(field, 0, std::min(field.find('\0'), kLongestField));
  }
  if (TEMP_FAILURE_RETRY(send(socket, packet.data(), packet.size(), MSG_NOSIGNAL)) < 0) {
    _exit(EXIT_FAILURE);
  }
}

struct Worker {
  pid_t process = -1;
  int socket = -1;
  size_t job = 0;
  bool exiting = false;  // It has run all of its jobs.
  Clock::time_point deadline;
};

class Supervisor {
 public:
  Supervisor(const Jobs& jobs, const Supervision& supervision)
      : jobs_(jobs),
        stride_(supervision.processes),
        process_per_job_(supervision.process_per_job),
        patience_(supervision.patience) {}

  absl::Status Run() {
    for (size_t job = 0; job < stride_; ++job) Start(job);
    while (!workers_.empty()) {
      Wait();
      workers_.remove_if([&](Worker& worker) { return !Attend(worker); });
      for (const size_t job : std::exchange(resume_at_, {})) Start(job);
    }
    return status_;
  }

 private:
  bool IsLastOfChild(size_t job) const { return process_per_job_ || job + stride_ >= jobs_.count; }

  // The life of a child. An exception must not unwind into the frames that it shares with us.
  [[noreturn]] void Work(size_t job, int socket) const noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // What a driver prints must not spoil the report.
    const Send send = [&](const Message& message) { SendPacket(socket, kMessage, message); };
    for (;; job += stride_) {
      jobs_.run(job, send);
      SendPacket(socket, kJobDone);
      // The last job ends with the process, and so answers for a crash or a leak report at exit.
      if (IsLastOfChild(job)) std::exit(EXIT_SUCCESS);
    }
  }

  void Start(size_t job) {
    if (job >= jobs_.count) return;
    if (hangs_ >= kMostHangs) status_.Update(OpFailed("gave up after ", hangs_, " hangs"));
    if (!status_.ok()) return;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
      return status_.Update(absl::ErrnoToStatus(errno, "cannot make a socket"));
    }
    std::fflush(nullptr);  // Or the child would print the same buffers again.
    const pid_t process = fork();
    if (process == 0) {
      close(ends[0]);
      Work(job, ends[1]);
    }
    if (process < 0) {
      status_.Update(absl::ErrnoToStatus(errno, "cannot start a process"));
      close(ends[0]);
    } else {
      workers_.push_back({process, ends[0], job, false, Clock::now() + patience_});
    }
    close(ends[1]);
  }

  // Until some worker has sent a packet, died or run out of time.
  void Wait() const {
    std::vector<pollfd> sockets;
    Clock::time_point deadline = Clock::now() + std::chrono::hours(1);
    for (const Worker& worker : workers_) {
      sockets.push_back({.fd = worker.socket, .events = POLLIN});
      deadline = std::min(deadline, worker.deadline);
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    poll(sockets.data(), sockets.size(), std::max(0, static_cast<int>(left.count())));
  }

  // Handles what has happened to the worker, and returns whether it is still there.
  bool Attend(Worker& worker) {
    const ssize_t length = recv(worker.socket, packet_.data(), packet_.size(), MSG_DONTWAIT);
    if (length > 0) {
      worker.deadline = Clock::now() + patience_;
      Deliver(worker, std::string_view(packet_.data(), length));
      return true;
    }
    const bool silent = length < 0 && (errno == EAGAIN || errno == EINTR);
    if (silent && Clock::now() < worker.deadline) return true;
    hangs_ += silent ? 1 : 0;
    jobs_.end(worker.job, Reap(worker, silent));
    resume_at_.push_back(worker.job + stride_);
    return false;
  }

  void Deliver(Worker& worker, std::string_view packet) {
    if (packet.front() == kMessage) {
      Message message = absl::StrSplit(packet, absl::ByChar('\0'));
      message.erase(message.begin());
      jobs_.receive(worker.job, message);
    } else if (!IsLastOfChild(worker.job)) {
      jobs_.end(worker.job, absl::OkStatus());
      worker.job += stride_;
    } else {
      worker.exiting = true;
    }
  }

  absl::Status Reap(const Worker& worker, bool hung) const {
    // A process that is already ending keeps its own status.
    kill(worker.process, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker.process, &status, 0));
    close(worker.socket);
    const std::string_view when = worker.exiting ? " while it was ending" : "";
    if (hung) {
      return OpFailed("the process hung for ", std::chrono::duration<double>(patience_).count(),
                      " s", when);
    }
    if (WIFSIGNALED(status)) {
      return OpFailed("the process crashed (", strsignal(WTERMSIG(status)), ")", when);
    }
    if (worker.exiting && WEXITSTATUS(status) == EXIT_SUCCESS) return absl::OkStatus();
    return OpFailed("the process exited with status ", WEXITSTATUS(status), when);
  }

  const Jobs& jobs_;
  const size_t stride_;  // A child takes every job of one remainder.
  const bool process_per_job_;
  const std::chrono::milliseconds patience_;
  std::list<Worker> workers_;
  std::vector<size_t> resume_at_;
  std::vector<char> packet_ = std::vector<char>(kLongestPacket);
  int hangs_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status Supervise(const Jobs& jobs, const Supervision& supervision) {
  if (supervision.processes > 0) return Supervisor(jobs, supervision).Run();
  for (size_t job = 0; job < jobs.count; ++job) {
    jobs.run(job, [&](const Message& message) { jobs.receive(job, message); });
    jobs.end(job, absl::OkStatus());
  }
  return absl::OkStatus();
}

}  // namespace nnsl::conformance
