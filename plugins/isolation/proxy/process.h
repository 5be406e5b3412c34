// One run of the host program, as the proxy sees it.
#ifndef NNSL_PLUGINS_ISOLATION_PROXY_PROCESS_H_
#define NNSL_PLUGINS_ISOLATION_PROXY_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "plugins/isolation/channel.h"
#include "plugins/isolation/protocol.pb.h"
#include "plugins/isolation/shared_memory.h"

namespace nnsl::isolation {

struct Answer {
  wire::Reply reply;
  std::vector<Descriptor> attachments;
};

// Memory of the proxy's that the process has mapped too.
struct Staging {
  Mapping mapping;
  uint64_t id = 0;
};

// An error in a forked child, which shares its parent's sockets and may have inherited held locks.
// `owner` is the process that made them.
absl::Status CheckNotForked(pid_t owner);

// Every method may be called from any thread.
class Process {
 public:
  struct GiveBack {
    void operator()(Staging* staging) const;
    Process* process;
  };
  using BorrowedStaging = std::unique_ptr<Staging, GiveBack>;

  static absl::StatusOr<std::shared_ptr<Process>> Start(const std::string& program);

  Process(pid_t pid, Channel control, uint64_t patience);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Makes the call, and returns the driver's own result if there is a reply. Otherwise the process
  // has ended by the time this returns, and can write to no buffer: DEAD_OBJECT says that it died,
  // and MISSED_DEADLINE_TRANSIENT that it was killed for taking too long.
  absl::Status Call(const wire::Call& call, Answer& answer, std::span<const int> attachments = {});

  // At least `size` bytes, for one user at a time. They must be given back while this object lives.
  absl::StatusOr<BorrowedStaging> Borrow(size_t size);

  // OK, or the DEAD_OBJECT that says how the process ended.
  absl::Status CheckAlive();
  // Kills the process and waits for it. The first `cause`, such as "gave no fence", is kept for the
  // error that this and all later calls return.
  absl::Status Stop(std::string_view cause);

 private:
  NnslDeadline TimeLimit(NnslDeadline deadline) const;
  absl::StatusOr<Channel> TakeChannel(NnslDeadline limit);
  absl::Status Exchange(const wire::Call& call, Answer& answer, std::span<const int> attachments);

  const pid_t pid_;
  const pid_t owner_;
  const uint64_t patience_;  // Nanoseconds for a call that has no deadline, or 0 for any time.

  std::mutex control_mutex_;
  Channel control_;

  std::mutex mutex_;  // Guards the rest.
  absl::Status death_;
  std::vector<Channel> idle_channels_;
  std::vector<std::unique_ptr<Staging>> idle_staging_;
};

// Owns an object in a process, and keeps the Process itself valid.
class Remote {
 public:
  Remote() = default;
  Remote(Remote&&) = default;
  Remote& operator=(Remote&& other) noexcept;
  ~Remote();

  // Makes a call that creates an object.
  static absl::StatusOr<Remote> Create(std::shared_ptr<Process> process, const wire::Call& call,
                                       std::span<const int> attachments = {});

  const std::shared_ptr<Process>& process() const { return process_; }
  uint64_t id() const { return id_; }

 private:
  std::shared_ptr<Process> process_;
  uint64_t id_ = 0;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_PROXY_PROCESS_H_
