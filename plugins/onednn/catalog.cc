#include "plugins/onednn/catalog.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/kernels/window.h"

namespace nnsl::cpu {
namespace {

using ir::Node;

// A byte kernel converts its scaled sums to int32 before it saturates them.
bool ScaledSumsFit(const ir::Graph& graph, const Node& node) {
  const ir::Tensor& filter = graph.input(node, 1);
  const int channels = graph.output(node).shape.back();
  const double products = 255.0 * 255.0 * static_cast<double>(filter.shape.count()) / channels;
  const double step = double{graph.input(node).scale} / graph.output(node).scale;
  const auto* biases = graph.input(node, 2).as<int32_t>();
  for (int channel = 0; channel < channels; ++channel) {
    const double largest = products + std::abs(static_cast<double>(biases[channel]));
    if (std::min(largest, 0x1p31) * step * filter.ScaleOf(channel) > 0x1p30) return false;
  }
  return true;
}

// A kernel's offsets within a window are 32 bits, and its copy of the padding should be modest.
bool WindowIsModest(const ir::Window& window, const Shape& input, const Shape& output) {
  const int64_t width = std::max<int64_t>(input[2], Cover(window.x, {0, output[2]}).size());
  const double rows = static_cast<double>(window.y.span()) + window.y.stride;
  const auto all_rows = static_cast<double>(Cover(window.y, {0, output[1]}).size());
  const double line = static_cast<double>(width) * input[3];
  const double limit = std::max(16 * static_cast<double>(input.Product(1, 4)), 0x1p24);
  return line * rows < std::min(limit, 0x1p28) && line * all_rows < limit;
}

KernelPointer MakeFastestDense(const KernelSource& source) {
  KernelPointer in_place = MakeMatrixVector(source);
  return in_place != nullptr ? std::move(in_place) : MakeDense(source);
}

KernelPointer MakeFastestConvolution(const KernelSource& source) {
  KernelPointer winograd = MakeWinograd(source);
  return winograd != nullptr ? std::move(winograd) : MakeConvolution(source);
}

// An overload for each kind of node.
struct Chooser {
  using enum Takes;
  using Choice = KernelChoice;

  Choice operator()(const ir::Dense&) const { return IfPacked(MakeFastestDense); }
  Choice operator()(const ir::Convolution&) const { return IfPacked(MakeFastestConvolution); }
  Choice operator()(const ir::Depthwise&) const {
    return IfPacked(input().type == Type::kFloat32 ? MakeFloatDepthwise : MakeByteDepthwise);
  }
  Choice operator()(const ir::MatMul&) const {
    const MatMulMethod method = MethodOf(graph, node);
    if (method == MatMulMethod::kPacked) return {MakePackedMatMul, kInt8};
    return {method == MatMulMethod::kSmall ? MakeSmallProduct : MakePrimitive};
  }
  Choice operator()(const ir::Reduce& reduce) const {
    if (reduce.kind >= ir::Reduce::kArgMaximum) return {MakeExtremes, kInt8};
    if (input().type == Type::kInt32 || input().type == Type::kInt64)
      return {MakeIntegerReduce, kAnyType};
    return {MakeReduce, kInt8};
  }
  Choice operator()(const ir::Resize& resize) const {
    if (resize.kind == ir::Resize::kNearest) return {MakeResize, kAnyType};
    return {MakeResize, ResizesNarrowPixels(graph, node) ? kWide : kInt8};
  }
  Choice operator()(const ir::Regions& regions) const {
    return {MakeRegions, regions.kind == ir::Regions::kMean ? kWide : kUint8};
  }
  Choice operator()(const ir::Scatter&) const {
    return {MakeScatter, node.only_moves() ? kAnyType : kWide};
  }

  Choice operator()(const ir::AdjustBoxes&) const { return {MakeAdjustBoxes}; }
  Choice operator()(const ir::Attention&) const { return {MakeAttention}; }
  Choice operator()(const ir::Concatenate&) const { return {nullptr, kAnyType}; }
  Choice operator()(const ir::Copy&) const { return {MakeCopy, kAnyType}; }
  Choice operator()(const ir::Detect&) const { return {MakeDetect}; }
  Choice operator()(const ir::Draw&) const { return {MakeDraw}; }
  Choice operator()(const ir::DynamicQuantization&) const { return {MakeDynamicQuantization}; }
  Choice operator()(const ir::Elementwise&) const { return {MakeElementwise, kAnyType}; }
  Choice operator()(const ir::FixedPointLstm&) const { return {MakeFixedPointLstm, kUint8}; }
  Choice operator()(const ir::Function&) const { return {MakeFunction, kUint8}; }
  Choice operator()(const ir::Gather&) const { return {MakeGather, kAnyType}; }
  Choice operator()(const ir::Hashtable&) const { return {MakeHashtable}; }
  Choice operator()(const ir::Keypoints&) const { return {MakeKeypoints, kUint8}; }
  Choice operator()(const ir::Lstm&) const { return {MakeLstm, kUint8}; }
  Choice operator()(const ir::Normalize&) const { return {MakeNormalization}; }
  Choice operator()(const ir::Pad&) const { return {MakePad, kAnyType}; }
  Choice operator()(const ir::Pool&) const { return {MakePool, kInt8}; }
  Choice operator()(const ir::Propose&) const { return {MakePropose}; }
  Choice operator()(const ir::Reshape&) const { return {nullptr, kAnyType}; }
  Choice operator()(const ir::Retype&) const { return {MakeRetype, kUint8}; }
  Choice operator()(const ir::RunningSum&) const { return {MakeRunningSum}; }
  Choice operator()(const ir::SelectBoxes&) const { return {MakeSelectBoxes, kUint8}; }
  Choice operator()(const ir::Softmax&) const { return {MakeNormalization}; }
  Choice operator()(const ir::Suppress&) const { return {MakeSuppress}; }
  Choice operator()(const ir::TopK&) const { return {MakeTopK, kInt8}; }
  Choice operator()(const ir::TransposedConvolution&) const { return {MakePrimitive}; }

  const ir::Tensor& input() const { return graph.input(node); }
  Choice IfPacked(decltype(Choice::make) make) const {
    return HasPackedKernel(graph, node) ? Choice{make, kUint8} : Choice{MakePrimitive};
  }

  const ir::Graph& graph;
  const Node& node;
};

}  // namespace

KernelChoice ChooseKernel(const ir::Graph& graph, const Node& node) {
  return std::visit(Chooser{graph, node}, node.kind);
}

bool HasPackedKernel(const ir::Graph& graph, const Node& node) {
  if (!node.has_filter() || node.is<ir::TransposedConvolution>() ||
      !graph.input(node, 1).is_constant() || !graph.input(node, 2).is_constant()) {
    return false;
  }
  const auto* convolution = node.as<ir::Convolution>();
  if (convolution != nullptr &&
      (convolution->groups > 1 ||
       !WindowIsModest(convolution->window, graph.input(node).shape, graph.output(node).shape))) {
    return false;
  }
  // A node gets an epilogue only once it has passed, and its output's scale is then another.
  return graph.input(node, 2).type == Type::kFloat32 || !node.expression.code.empty() ||
         ScaledSumsFit(graph, node);
}

}  // namespace nnsl::cpu
