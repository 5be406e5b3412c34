#include "plugins/onednn/counted_program.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "hal/sdk/output_shape.h"

namespace nnsl::cpu {
namespace {

class CountedProgram final : public sdk::Program {
 public:
  CountedProgram(Graph graph, const ir::Graph& lowered, std::unique_ptr<sdk::Program> roomy)
      : graph_(graph), roomy_(std::move(roomy)) {
    for (const ir::TensorId id : lowered.outputs) outputs_.push_back(lowered.tensors[id]);
  }

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    return Run(request, report,
               [&](const NnslRequest& own) { return roomy_->Execute(own, report); });
  }

  absl::Status Profile(const NnslRequest& request, NnslReport& report,
                       const NnslProfileWriter& writer) override {
    return Run(request, report,
               [&](const NnslRequest& own) { return roomy_->Profile(own, report, writer); });
  }

  absl::Status Save(const NnslCacheWriter& writer) override { return roomy_->Save(writer); }

 private:
  template <typename Function>
  absl::Status Run(const NnslRequest& request, NnslReport& report, const Function& run) const {
    std::vector<std::unique_ptr<std::byte[]>> rooms;
    std::vector<NnslBuffer> buffers;
    for (const ir::Tensor& output : outputs_) {
      rooms.push_back(std::make_unique_for_overwrite<std::byte[]>(output.bytes()));
      buffers.push_back({{rooms.back().get(), output.bytes(), -1}});
    }
    NNSL_RETURN_IF_ERROR(run({.size = sizeof request,
                              .inputs = request.inputs,
                              .outputs = buffers.data(),
                              .deadline = request.deadline,
                              .measure = request.measure}));
    absl::Status status;
    for (uint32_t i = 0; i < graph_.outputs().size(); ++i) {
      ir::Tensor found = outputs_[i];
      found.shape[0] = *static_cast<const int32_t*>(buffers.back().memory.data);
      status.Update(
          sdk::ReportShape(graph_.operand(graph_.outputs()[i]), i, found.shape, request, report));
      if (!status.ok()) continue;  // The host still wants every shape.
      std::copy_n(rooms[i].get(), found.bytes(),
                  static_cast<std::byte*>(request.outputs[i].memory.data));
    }
    return status;
  }

  Graph graph_;
  std::unique_ptr<sdk::Program> roomy_;
  std::vector<ir::Tensor> outputs_;
};

}  // namespace

std::unique_ptr<sdk::Program> MakeCountedProgram(Graph graph, const ir::Graph& lowered,
                                                 std::unique_ptr<sdk::Program> roomy) {
  return std::make_unique<CountedProgram>(graph, lowered, std::move(roomy));
}

}  // namespace nnsl::cpu
