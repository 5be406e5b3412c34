// The conformance kit: checks devices against cases and against the HAL's rules.
#ifndef NNSL_TESTING_CONFORMANCE_KIT_H_
#define NNSL_TESTING_CONFORMANCE_KIT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/client.h"
#include "testing/conformance/results.h"
#include "testing/conformance/supervisor.h"

namespace nnsl::conformance {

struct Progress {
  std::string_view device;
  std::string_view what;  // "rules" or "cases".
  size_t done = 0;
  size_t total = 0;
  size_t failed = 0;
};

struct Options {
  // A driver list, whose devices are tested: the reference only if it is named or alone. When it is
  // empty, every device of the current selection is tested.
  std::string drivers;

  std::string cases_path;  // A case file or a folder of them. Without it, cases are generated.
  uint64_t seed = 1;
  size_t count = 2000;  // Of generated cases. A device that takes under a tenth gets more.

  // Shell patterns for the names of cases and rules, and of the operations that a case tests.
  std::vector<std::string> filters;
  size_t every = 1;  // Takes only every so-manyth case.
  // With commas between: names from AllModes(), "cases" for all of those, "rules", and "all", which
  // is the default. Rules are left out if the supervision has no processes to give them.
  std::string modes;

  Supervision supervision;
  std::function<void(const Progress&)> progress;
};

// Drivers are loaded only in child processes, which are forked: see Supervise. What a driver does
// wrong is a result. An error means that the options are wrong, or that the kit could not run.
absl::StatusOr<std::vector<DeviceResults>> RunKit(const client::Library& library,
                                                  const Options& options);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_KIT_H_
