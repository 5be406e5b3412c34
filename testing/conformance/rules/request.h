// A HAL request, with guarded buffers of its own.
#ifndef NNSL_TESTING_CONFORMANCE_RULES_REQUEST_H_
#define NNSL_TESTING_CONFORMANCE_RULES_REQUEST_H_

#include <span>
#include <vector>

#include "testing/conformance/rules/guarded_buffer.h"
#include "testing/conformance/rules/subject.h"

namespace nnsl::conformance {

class Request {
 public:
  // Begins with Load(variant).
  Request(const Subject& subject, const HalGraph& graph, const Case& variant,
          Placement placement = Placement::kAligned);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  NnslRequest* raw() { return &request_.known; }
  NnslReport* report() { return &report_.known; }
  std::span<NnslBuffer> buffers() { return buffers_; }  // The inputs, then the outputs.
  std::span<std::byte> bytes(size_t buffer) const { return memory_[buffer].bytes(); }

  // Fills the inputs from a variant of the sample, which must outlive this, and the outputs with
  // values that differ from the variant's.
  void Load(const Case& variant);

  Reply Execute(const Program& program);

  void CopyOutputsTo(Case& variant) const;

  // Each says what is wrong after an execution, if anything is.
  absl::Status CheckOutputs() const;  // Against those of the variant.
  absl::Status CheckInputs() const;
  absl::Status CheckMargins() const;

  // Execute, then CheckOutputs.
  absl::Status ExecuteAndCheck(const Program& program);

 private:
  size_t input_count() const { return graph_.inputs().size(); }
  const Bytes& InputData(size_t input) const;

  const Subject& subject_;
  const Graph graph_;
  const Case* variant_;
  std::vector<GuardedBuffer> memory_;
  std::vector<NnslBuffer> buffers_;
  std::vector<NnslShape> output_shapes_;
  Growable<NnslRequest> request_ = {};
  Growable<NnslReport> report_ = {};
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RULES_REQUEST_H_
