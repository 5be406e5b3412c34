// Nodes in which each element of the output stands alone: arithmetic, and moves.
#include <algorithm>

#include "plugins/vulkan/compiler/nodes.h"

namespace nnsl::vulkan {
namespace {

using shader::Variant;

// Gives each thread one quad of the output.
absl::Status LaunchQuads(DispatchBuilder& dispatch, Variant variant) {
  const int64_t count = dispatch.output().shape.count();
  dispatch.Write(count % 4 == 0);
  return dispatch.LaunchThreads(variant, CeilDivide(count, 4), 2);
}

}  // namespace

absl::Status PlanNode(const ir::Elementwise&, DispatchBuilder dispatch) {
  const bool integer = dispatch.node().expression.integer;
  return LaunchQuads(dispatch, integer ? Variant::kIntegerElementwise : Variant::kElementwise);
}

absl::Status PlanNode(const ir::Copy& copy, DispatchBuilder dispatch) {
  const int last = copy.extents.rank - 1;
  bool aligned = copy.offset % 4 == 0 && copy.extents[last] % 4 == 0 && copy.strides[last] == 1;
  for (int axis = 0; axis <= last; ++axis) {
    dispatch.Set(shader::kAxisExtent[last - axis], copy.extents[axis]);
    dispatch.Set(shader::kAxisStride[last - axis], copy.strides[axis]);
    if (axis != last && copy.strides[axis] % 4 != 0) aligned = false;
  }
  dispatch.Set(shader::kRank, copy.extents.rank);
  dispatch.Set(shader::kOffset, copy.offset);
  dispatch.Read(0, aligned);
  return LaunchQuads(dispatch, Variant::kCopy);
}

absl::Status PlanNode(const ir::Pad& pad, DispatchBuilder dispatch) {
  const Shape& from = dispatch.input().shape;
  const Shape& to = dispatch.output().shape;
  const int last = to.rank - 1;
  for (int axis = 0; axis <= last; ++axis) {
    dispatch.Set(shader::kAxisExtent[last - axis], to[axis]);
    dispatch.Set(shader::kAxisInputExtent[last - axis], from[axis]);
    dispatch.Set(shader::kAxisBefore[last - axis], pad.before[axis]);
  }
  dispatch.Set(shader::kRank, to.rank);
  dispatch.Set(shader::kKind, pad.kind);
  dispatch.Set(shader::kFillBits, pad.bits);
  // A mirrored quad would be read backwards.
  dispatch.Read(0, last >= 0 && from[last] % 4 == 0 && to[last] % 4 == 0 &&
                       pad.before[last] % 4 == 0 &&
                       (pad.kind == ir::Pad::kConstant || from[last] == to[last]));
  return LaunchQuads(dispatch, Variant::kPad);
}

absl::Status PlanNode(const ir::Concatenate& concatenate, const DispatchBuilder& blank) {
  const auto width_of = [&](const ir::Tensor& tensor) {
    return tensor.shape.Product(concatenate.axis, tensor.shape.rank);
  };
  const int total = static_cast<int>(blank.node().inputs.size());
  bool aligned = true;
  for (int i = 0; i < total; ++i) aligned = aligned && width_of(blank.input(i)) % 4 == 0;
  const int64_t rows = blank.output().shape.Product(0, concatenate.axis);

  constexpr int kPerDispatch = shader::kInputCount;
  int64_t offset = 0;
  for (int first = 0; first < total; first += kPerDispatch) {
    DispatchBuilder dispatch = blank;
    if (first > 0) dispatch.Barrier();  // The two can share a word of the output.
    const int count = std::min(kPerDispatch, total - first);
    int64_t width = 0;
    for (int i = 0; i < count; ++i) {
      dispatch.Read(first + i, aligned);
      dispatch.Set(shader::kAxisExtent[i], width_of(blank.input(first + i)));
      width += width_of(blank.input(first + i));
    }
    dispatch.Set(shader::kRank, count);
    dispatch.Set(shader::kOuter, rows);
    dispatch.Set(shader::kExtent, width);
    dispatch.Set(shader::kOffset, offset);
    dispatch.Set(shader::kOutputRowStride, width_of(blank.output()));
    dispatch.Write(aligned);
    NNSL_RETURN_IF_ERROR(
        dispatch.LaunchThreads(Variant::kConcatenate, rows * CeilDivide(width, 4), 1));
    offset += width;
  }
  return absl::OkStatus();
}

absl::Status PlanNode(const ir::Gather& gather, DispatchBuilder dispatch) {
  const Shape& table = dispatch.input().shape;
  const int rank = gather.axes.last - gather.axes.first;
  for (int i = 0; i < rank; ++i) dispatch.Set(shader::kAxisExtent[i], table[gather.axes.first + i]);
  const int64_t inner = gather.axes.Inner(table);
  dispatch.Set(shader::kRank, rank);
  dispatch.Set(shader::kInner, inner);
  dispatch.Set(shader::kPositions,
               dispatch.output().shape.count() / (gather.axes.Outer(table) * inner));
  dispatch.Read(0, inner % 4 == 0);
  dispatch.Read(1, false);
  dispatch.BindFaultWord();
  return LaunchQuads(dispatch, Variant::kGather);
}

}  // namespace nnsl::vulkan
