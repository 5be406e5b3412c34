#include "plugins/vulkan/compiler/plan.h"

#include <algorithm>
#include <span>
#include <utility>
#include <variant>

#include "hal/sdk/compiler/editor.h"
#include "hal/sdk/compiler/memory_plan.h"
#include "hal/sdk/compiler/passes.h"
#include "plugins/vulkan/compiler/builder.h"
#include "plugins/vulkan/compiler/nodes.h"

namespace nnsl::vulkan {
namespace {

// The loads of an epilogue take the input slots that the node itself leaves free.
bool AcceptsEpilogue(const ir::Graph& graph, const ir::Node& node) {
  const auto* reduce = node.as<ir::Reduce>();
  const bool gives_integers =
      reduce != nullptr && (GivesPosition(*reduce) || graph.input(node).type == Type::kInt32);
  if (node.expression.integer || gives_integers) return false;
  const bool has_scales = node.has_filter() && !graph.input(node, 1).channel_scales.empty();
  const int own = node.has_filter() || node.is<ir::MatMul>() ? 3 + has_scales : 1;
  const auto loads =
      std::ranges::count(node.expression.code, ir::Opcode::kLoad, &ir::Instruction::opcode);
  return own + loads <= shader::kInputCount;
}

// Cooperative matrices round their factors to float16. A temporary that is only ever a left factor
// may as well be stored so: it is then rounded once, and half as many bytes are fetched.
void NarrowLeftFactors(ir::Graph& graph) {
  const ir::Usage usage(graph);
  std::vector<int> uses_as_factor(graph.tensors.size());
  for (const ir::Node& node : graph.nodes) {
    if (node.is<ir::Dense>() || node.is<ir::Convolution>()) ++uses_as_factor[node.inputs[0]];
  }
  for (const ir::Node& node : graph.nodes) {
    ir::Tensor& output = graph.tensors[node.output()];
    if (output.type == Type::kFloat32 && !node.only_moves() && !node.expression.integer &&
        uses_as_factor[node.output()] == usage.Readers(node.output())) {
      output.type = Type::kFloat16;
    }
  }
}

// The tensors that pass from a Dense node to a Depthwise node within one dispatch.
std::vector<ir::TensorId> FindPairs(const ir::Graph& graph, bool relaxed,
                                    const Capabilities& device) {
  const ir::Usage usage(graph);
  std::vector<ir::TensorId> links;
  for (const ir::Node& node : graph.nodes) {
    if (!node.is<ir::Depthwise>()) continue;
    const ir::TensorId link = node.inputs[0];
    if (usage.Writer(link) < 0 || usage.Readers(link) != 1) continue;
    const ir::Node& writer = graph.nodes[usage.Writer(link)];
    if (writer.is<ir::Dense>() && GainsByPairing(graph, writer, node, relaxed, device)) {
      links.push_back(link);
    }
  }
  std::ranges::sort(links);
  return links;
}

// Sorts the nodes into waves, and returns the wave of each. A node is in the first wave after all
// that it reads from, so the nodes of one wave need no barrier between them, and every barrier
// between two waves is needed. The two nodes of a pair share a wave.
std::vector<uint32_t> SortIntoWaves(ir::Graph& graph, std::span<const ir::TensorId> links) {
  const ir::Usage usage(graph);
  std::vector<uint32_t> ready(graph.tensors.size());  // The first wave that may read each tensor.
  std::vector<std::pair<uint32_t, size_t>> order;
  for (const ir::Node& node : graph.nodes) {
    uint32_t wave = 0;
    for (const ir::TensorId input : node.inputs) wave = std::max(wave, ready[input]);
    const bool in_place =
        node.is<ir::Reshape>() || std::ranges::binary_search(links, node.output());
    ready[node.output()] = in_place ? wave : wave + 1;
    if (node.is<ir::Depthwise>() && std::ranges::binary_search(links, node.inputs[0])) {
      order[usage.Writer(node.inputs[0])].first = wave;
    }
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
  if (relaxed && device.half_matrix) NarrowLeftFactors(graph);
  const std::vector<ir::TensorId> links = FindPairs(graph, relaxed, device);
  const std::vector<uint32_t> waves = SortIntoWaves(graph, links);
  const ir::MemoryPlan memory =
      ir::PlanMemory(graph, {.alignment = device.alignment, .times = waves, .unplaced = links});

  const ir::Usage usage(graph);
  PlanBuilder plan(graph, memory, relaxed, device, constants);
  const auto plan_node = [&](const ir::Node& node) {
    if (std::ranges::binary_search(links, node.output())) return absl::OkStatus();
    if (node.is<ir::Depthwise>() && std::ranges::binary_search(links, node.inputs[0])) {
      return PlanPair({plan, graph.nodes[usage.Writer(node.inputs[0])]}, node);
    }
    return std::visit([&](const auto& kind) { return PlanNode(kind, DispatchBuilder(plan, node)); },
                      node.kind);
  };
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (i > 0 && waves[i] != waves[i - 1]) plan.Barrier();
    NNSL_RETURN_IF_ERROR(Annotate(plan_node(graph.nodes[i]), graph.nodes[i].name()));
  }
  return std::move(plan).Finish();
}

}  // namespace nnsl::vulkan
