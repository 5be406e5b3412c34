// Runs jobs in child processes, so that a driver that crashes or hangs loses only one job.
#ifndef NNSL_TESTING_CONFORMANCE_SUPERVISOR_H_
#define NNSL_TESTING_CONFORMANCE_SUPERVISOR_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace nnsl::conformance {

// What a job tells its supervisor. A field ends at a zero byte or after 4 KiB.
using Message = std::vector<std::string>;
using Send = std::function<void(const Message&)>;

struct Jobs {
  size_t count = 0;
  // Runs in a child, which keeps its memory from one job to the next.
  std::function<void(size_t job, const Send& send)> run;
  // These run in the caller. Each job that starts ends once: with an error if its child was lost.
  std::function<void(size_t job, const Message& message)> receive;
  std::function<void(size_t job, const absl::Status& fate)> end;
};

struct Supervision {
  int processes = 1;  // With 0, the jobs run unprotected in the caller, as a debugger needs.
  bool process_per_job = false;
  std::chrono::milliseconds patience = std::chrono::seconds(30);  // For a child's next message.
};

// After this many hangs the remaining jobs are not started, as each may cost the whole patience.
inline constexpr int kMostHangs = 3;

// Returns when every job has ended, or with an error if some never started. The children are
// forked, so the caller must have one thread and must not have loaded a driver.
absl::Status Supervise(const Jobs& jobs, const Supervision& supervision);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_SUPERVISOR_H_
