// One planner for each kind of node. Each says how its shader is specialised, bound and launched.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_NODES_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_NODES_H_

#include "hal/graph/status.h"
#include "hal/sdk/compiler/ir.h"
#include "plugins/vulkan/compiler/builder.h"

namespace nnsl::vulkan {

// products.cc
absl::Status PlanNode(const ir::Dense& dense, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Convolution& convolution, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::TransposedConvolution& convolution, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::MatMul& product, DispatchBuilder dispatch);
// A Dense node and the Depthwise node that alone reads it can be one dispatch.
bool GainsByPairing(const ir::Graph& graph, const ir::Node& dense, const ir::Node& depthwise,
                    bool relaxed, const Capabilities& device);
absl::Status PlanPair(DispatchBuilder dispatch, const ir::Node& depthwise);

// images.cc
absl::Status PlanNode(const ir::Depthwise& depthwise, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Pool& pool, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Resize& resize, DispatchBuilder dispatch);
// Sets the extents of the input and output images, and the window.
void SetGeometry(DispatchBuilder& dispatch, const ir::Window& window);

// lines.cc
absl::Status PlanNode(const ir::Reduce& reduce, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Softmax& softmax, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Normalize& normalize, DispatchBuilder dispatch);
inline bool GivesPosition(const ir::Reduce& reduce) {
  return reduce.kind == ir::Reduce::kArgMaximum || reduce.kind == ir::Reduce::kArgMinimum;
}

// elements.cc
absl::Status PlanNode(const ir::Elementwise& elementwise, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Copy& copy, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Pad& pad, DispatchBuilder dispatch);
absl::Status PlanNode(const ir::Concatenate& concatenate, const DispatchBuilder& blank);
absl::Status PlanNode(const ir::Gather& gather, DispatchBuilder dispatch);

inline absl::Status PlanNode(const ir::Reshape&, const DispatchBuilder&) {
  return absl::OkStatus();
}

// Kinds that lowering gives only to a back end that asks for them, which this one does not.
template <typename Kind>
absl::Status PlanNode(const Kind&, const DispatchBuilder&) {
  return OpFailed("there is no shader for it");
}

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_NODES_H_
