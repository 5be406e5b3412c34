// The ways in which a client can run a model. A case must give its outputs in each.
#ifndef NNSL_TESTING_CONFORMANCE_MODES_H_
#define NNSL_TESTING_CONFORMANCE_MODES_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "testing/conformance/case.h"
#include "testing/conformance/case_model.h"

namespace nnsl::conformance {

// A model that a device supports.
struct Trial {
  const CaseModel& model;
  const ANeuralNetworksDevice* device;
  const client::Compilation& compilation;  // For that device, and finished.
  const std::string& scratch_folder;
};

struct Mode {
  std::string_view name;
  // Returns the outputs of every execution that it made.
  absl::StatusOr<std::vector<Outputs>> (*run)(const Trial& trial);
  bool (*leaves_out)(const Case& test) = nullptr;
  void (*rewrite)(Case& test) = nullptr;  // Makes the case that this mode runs instead.

  bool AppliesTo(const Case& test) const;
};

// The first is "sync".
std::span<const Mode> AllModes();

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_MODES_H_
