#include "plugins/vulkan/compiler/plan.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "hal/sdk/compiler/memory_plan.h"
#include "hal/sdk/compiler/passes.h"
#include "plugins/vulkan/compiler/builder.h"
#include "plugins/vulkan/compiler/nodes.h"

namespace nnsl::vulkan {
namespace {

// The loads of an epilogue take the input slots that the node itself leaves free.
bool AcceptsEpilogue(const ir::Graph& graph, const ir::Node& node) {
  const auto* reduce = node.as<ir::Reduce>();
  if (node.expression.integer || (reduce != nullptr && GivesPosition(*reduce))) return false;
  const bool has_scales = node.has_filter() && !graph.input(node, 1).channel_scales.empty();
  const int own = node.has_filter() || node.is<ir::MatMul>() ? 3 + has_scales : 1;
  const auto loads =
      std::ranges::count(node.expression.code, ir::Opcode::kLoad, &ir::Instruction::opcode);
  return own + loads <= shader::kInputCount;
}

// Sorts the nodes into waves, and returns the wave of each. A node is in the first wave after all
// that it reads from, so the nodes of one wave need no barrier between them, and every barrier
// between two waves is needed.
std::vector<uint32_t> SortIntoWaves(ir::Graph& graph) {
  std::vector<uint32_t> ready(graph.tensors.size());  // The first wave that may read each tensor.
  std::vector<std::pair<uint32_t, size_t>> order;
  for (const ir::Node& node : graph.nodes) {
    uint32_t wave = 0;
    for (const ir::TensorId input : node.inputs) wave = std::max(wave, ready[input]);
    ready[node.output()] = node.is<ir::Reshape>() ? wave : wave + 1;
    order.emplace_back(wave, order.size());
  }
  std::ranges::sort(order);
  std::vector<ir::Node> nodes;
  std::vector<uint32_t> waves;
  for (const auto& [wave, index] : order) {
    nodes.push_back(std::move(graph.nodes[index]));
    waves.push_back(wave);
  }
  graph.nodes = std::move(nodes);
  return waves;
}

}  // namespace

absl::Status CheckTensorBytes(size_t bytes, const Capabilities& device) {
  if (bytes <= device.max_tensor_bytes) return absl::OkStatus();
  return OpFailed("a tensor of ", bytes, " bytes exceeds the device's limit of ",
                  device.max_tensor_bytes);
}

absl::StatusOr<Plan> MakePlan(ir::Graph& graph, bool relaxed, const Capabilities& device,
                              ir::ConstantPool& constants) {
  ir::Simplify(graph);
  ir::Fuse(graph, AcceptsEpilogue);
  const std::vector<uint32_t> waves = SortIntoWaves(graph);
  const ir::MemoryPlan memory =
      ir::PlanMemory(graph, {.alignment = device.alignment, .times = waves});

  PlanBuilder plan(graph, memory, relaxed, device, constants);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const ir::Node& node = graph.nodes[i];
    if (i > 0 && waves[i] != waves[i - 1]) plan.Barrier();
    const absl::Status status = std::visit(
        [&](const auto& kind) { return PlanNode(kind, DispatchBuilder(plan, node)); }, node.kind);
    NNSL_RETURN_IF_ERROR(Annotate(status, node.name()));
  }
  return std::move(plan).Finish();
}

}  // namespace nnsl::vulkan
