// Where a model's time goes.
#ifndef NNSL_CLIENTS_CLI_PROFILE_H_
#define NNSL_CLIENTS_CLI_PROFILE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/command.h"
#include "nnsl/session.h"

namespace nnsl::cli {

struct Profile {
  // One unit of a device's work.
  struct Step {
    std::string device;
    std::string name;
    uint32_t model = 0;                // As GetPlacements numbers them.
    std::vector<uint32_t> operations;  // Those that are fused in it.
    double milliseconds = 0;           // The median over the runs, of all its calls in a run.
  };

  std::vector<Step> steps;                                          // In the order of running.
  std::map<std::string, std::map<std::string, uint64_t>> counters;  // By device and name.
};

// Runs a stage and those that follow it once, and then again for about `least_ms`.
absl::StatusOr<Profile> MeasureProfile(const NnslSessionInternals& session, double least_ms);

// Lists the steps, and their totals by name and by device.
absl::StatusOr<Report> ReportProfile(const NnslSessionInternals& session, const Profile& profile);

// What the drivers counted in one run, such as a GPU's dispatches.
Report ReportCounters(const Profile& profile);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_PROFILE_H_
