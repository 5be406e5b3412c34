// Runs one case on one device, in each chosen mode.
#ifndef NNSL_TESTING_CONFORMANCE_CASE_RUNNER_H_
#define NNSL_TESTING_CONFORMANCE_CASE_RUNNER_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "nnsl/client.h"
#include "testing/conformance/case.h"
#include "testing/conformance/modes.h"
#include "testing/conformance/oracle.h"
#include "testing/conformance/results.h"

namespace nnsl::conformance {

struct Bench {
  const client::Library& library;
  const ANeuralNetworksDevice* device;
  std::vector<const Mode*> modes;
  std::string scratch_folder;
  const Oracle* oracle = nullptr;  // For generated cases, which come without answers.
};

// Completes `result`, stopping at the first mode that fails. Before each step it calls `announce`
// with the result that should stand if the process does not survive that step.
void RunCase(const Bench& bench, Case test, Result& result,
             absl::FunctionRef<void(const Result&)> announce);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_CASE_RUNNER_H_
