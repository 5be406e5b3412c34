// Nodes that combine the elements along some axes. See shaders/lines.glsl.
#include <algorithm>
#include <bit>

#include "plugins/vulkan/compiler/nodes.h"

namespace nnsl::vulkan {
namespace {

using shader::Variant;

// Lines that lie side by side in a workgroup, so that their quads fill a 128-byte transaction.
constexpr int64_t kAdjacentLines = 8;

// The input as [outer, extent, inner].
struct Lines {
  int64_t outer;
  int64_t extent;
  int64_t inner;

  Lines(const ir::Axes& axes, const Shape& shape)
      : outer(axes.Outer(shape)), extent(axes.Extent(shape)), inner(axes.Inner(shape)) {}

  bool aligned() const { return (inner == 1 ? extent : inner) % 4 == 0; }

  void Describe(DispatchBuilder& dispatch) const {
    dispatch.Set(shader::kOuter, outer);
    dispatch.Set(shader::kExtent, extent);
    dispatch.Set(shader::kInner, inner);
  }
};

// `keeps_shape` is false if each line gives one element. Each is read `passes` times.
absl::Status LaunchLines(DispatchBuilder& dispatch, Variant variant, const ir::Axes& axes,
                         bool keeps_shape, int passes) {
  const Lines lines(axes, dispatch.input().shape);
  const int64_t quads = CeilDivide(lines.inner, 4);
  const int64_t count = lines.outer * quads;
  const int64_t steps = lines.inner == 1 ? CeilDivide(lines.extent, 4) : lines.extent;

  // Share a line among more threads while each still has a few steps. Where lines are not
  // contiguous, do so only until the device is busy, and keep neighbouring lines together.
  const int64_t threads = dispatch.device().max_threads;
  const int64_t most = threads / std::min<int64_t>(kAdjacentLines, std::bit_ceil<uint64_t>(quads));
  const int64_t enough = threads * dispatch.device().cores;
  int64_t slices = 1;
  while (slices < most && slices * 4 <= steps && (lines.inner == 1 || count * slices < enough)) {
    slices *= 2;
  }

  lines.Describe(dispatch);
  dispatch.Set(shader::kSlices, slices);
  dispatch.Read(0, lines.aligned());
  dispatch.Write(keeps_shape ? lines.aligned() : lines.inner % 4 == 0);
  const int64_t lines_per_group =
      std::min<int64_t>(threads / slices, std::bit_ceil<uint64_t>(count));
  return dispatch.LaunchGroups(variant, CeilDivide(count, lines_per_group),
                               lines_per_group * slices,
                               CeilDivide(steps, slices) * passes * DispatchBuilder::kWorkPerQuad);
}

absl::Status PlanLocalNormalization(const ir::Normalize& normalize, DispatchBuilder& dispatch) {
  const Lines lines(normalize.axes, dispatch.input().shape);
  const int64_t radius = std::min<int64_t>(normalize.radius, lines.extent - 1);
  const int64_t count = dispatch.output().shape.count();
  lines.Describe(dispatch);
  dispatch.Set(shader::kRadius, radius);
  dispatch.Read(0, lines.inner % 4 == 0);
  dispatch.Write(count % 4 == 0);
  return dispatch.LaunchThreads(Variant::kLocalNormalize, CeilDivide(count, 4), 2 * radius + 1);
}

}  // namespace

absl::Status PlanNode(const ir::Reduce& reduce, DispatchBuilder dispatch) {
  dispatch.Set(shader::kKind, reduce.kind);
  return LaunchLines(dispatch, GivesPosition(reduce) ? Variant::kArgReduce : Variant::kReduce,
                     reduce.axes, /*keeps_shape=*/false, /*passes=*/1);
}

absl::Status PlanNode(const ir::Softmax& softmax, DispatchBuilder dispatch) {
  dispatch.Set(shader::kBeta, softmax.beta);
  dispatch.Set(shader::kLogarithm, softmax.logarithm);
  return LaunchLines(dispatch, Variant::kSoftmax, softmax.axes, /*keeps_shape=*/true, /*passes=*/3);
}

absl::Status PlanNode(const ir::Normalize& normalize, DispatchBuilder dispatch) {
  dispatch.Set(shader::kKind, normalize.kind);
  dispatch.Set(shader::kAlpha, normalize.alpha);
  dispatch.Set(shader::kBeta, normalize.beta);
  dispatch.Set(shader::kEpsilon, normalize.epsilon);
  if (normalize.kind == ir::Normalize::kLocal) return PlanLocalNormalization(normalize, dispatch);
  return LaunchLines(dispatch, Variant::kNormalize, normalize.axes, /*keeps_shape=*/true,
                     /*passes=*/3);
}

}  // namespace nnsl::vulkan
