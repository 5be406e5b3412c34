// A case as an NNAPI model, built through the Support Library's table.
#ifndef NNSL_TESTING_CONFORMANCE_CASE_MODEL_H_
#define NNSL_TESTING_CONFORMANCE_CASE_MODEL_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/client.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// OK for NO_ERROR. Otherwise it says what failed, with the library's text for this thread.
absl::Status CallStatus(const client::Library& library, int result, std::string_view action);

class CaseModel {
 public:
  // The case must outlive the model.
  static absl::StatusOr<std::unique_ptr<CaseModel>> Build(const client::Library& library,
                                                          const Case& test);

  const Case& test() const { return test_; }
  const client::Library& library() const { return library_; }
  const client::Model& model() const { return main_; }

  // Whether the device takes every operation.
  absl::StatusOr<bool> IsSupportedBy(const ANeuralNetworksDevice* device) const;

  // A finished compilation for that device alone.
  absl::StatusOr<client::Compilation> Compile(const ANeuralNetworksDevice* device) const;

 private:
  CaseModel(const client::Library& library, const Case& test);

  absl::Status Fill(client::Model& model, const Subgraph& subgraph, int depth);
  absl::Status AddOperand(client::Model& model, const CaseOperand& operand, int depth);

  const client::Library& library_;
  const Case& test_;
  std::vector<client::Memory> constants_;
  std::vector<std::unique_ptr<client::Model>> bodies_;  // Each is built when it is first used.
  client::Model main_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_CASE_MODEL_H_
