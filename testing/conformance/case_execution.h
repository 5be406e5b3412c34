// An execution of a case, with buffers for its outputs.
#ifndef NNSL_TESTING_CONFORMANCE_CASE_EXECUTION_H_
#define NNSL_TESTING_CONFORMANCE_CASE_EXECUTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/client.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// Takes its inputs from `main`, which must outlive it. Each output has as much room as the data
// that `main` expects of it.
class CaseExecution {
 public:
  CaseExecution(const Subgraph& main, const client::Compilation& compilation);

  client::Execution& execution() { return execution_; }
  Bytes& buffer(size_t output) { return buffers_[output]; }

  // Gives the execution every input and output as a plain buffer.
  void SetBuffers();

  // Fills the buffers with wrong values, as they are at first.
  void SpoilOutputs();

  // The outputs of a computation that returned `result`.
  absl::StatusOr<Outputs> Collect(int result) const;

 private:
  const Subgraph& main_;
  std::vector<Bytes> buffers_;
  client::Execution execution_;
};

// One synchronous execution.
absl::StatusOr<Outputs> Compute(const Subgraph& main, const client::Compilation& compilation);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_CASE_EXECUTION_H_
