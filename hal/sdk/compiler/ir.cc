#include "hal/sdk/compiler/ir.h"

#include "hal/graph/residence.h"

namespace nnsl::ir {

std::string_view Node::name() const {
  return std::visit([](const auto& held) { return held.kName; }, kind);
}

bool Node::only_moves() const {
  if (const auto* scatter = as<Scatter>()) return scatter->kind == Scatter::kReplace;
  return is<Reshape>() || is<Copy>() || is<Pad>() || is<Concatenate>() || is<Gather>();
}

bool Node::has_filter() const {
  return is<Dense>() || is<Convolution>() || is<Depthwise>() || is<TransposedConvolution>();
}

void Tensor::Unload() const {
  if (is_constant() && data == mapped) UnloadMapped(data, bytes());
}

TensorId Graph::Add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size()) - 1;
}

TensorId Graph::AddLike(TensorId model, const Shape& shape) {
  const Tensor& like = tensors[model];
  return Add({.type = like.type,
              .shape = shape,
              .scale = like.scale,
              .zero_point = like.zero_point,
              .channel_scales = like.channel_scales});
}

Node MakeConversion(TensorId from, TensorId to) {
  Node node = {.kind = Elementwise{}, .inputs = {from}, .outputs = {to}};
  node.expression.Load(0);
  return node;
}

Copy MakeCopy(std::span<const int32_t> extents, std::span<const int64_t> strides, int64_t offset) {
  Copy copy = {.offset = offset};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    const int last = copy.extents.rank - 1;
    if (last >= 0 && copy.strides[last] == strides[axis] * extents[axis] &&
        int64_t{copy.extents[last]} * extents[axis] <= INT32_MAX) {
      copy.extents[last] *= extents[axis];
    } else {
      copy.extents.push_back(extents[axis]);
    }
    copy.strides[copy.extents.rank - 1] = strides[axis];
  }
  if (copy.extents.rank == 0) {
    copy.extents = {1};
    copy.strides[0] = 1;
  }
  return copy;
}

Copy MakeIdentity(const Shape& shape) { return MakeCopy(shape, DenseStrides(shape), 0); }

Copy MakeTransposition(int64_t matrices, int64_t rows, int64_t columns) {
  const std::array extents = {static_cast<int32_t>(matrices), static_cast<int32_t>(columns),
                              static_cast<int32_t>(rows)};
  return MakeCopy(extents, std::array<int64_t, 3>{rows * columns, 1, columns}, 0);
}

std::array<int64_t, kMaxRank> DenseStrides(const Shape& shape) {
  std::array<int64_t, kMaxRank> strides = {};
  for (int axis = 0; axis < shape.rank; ++axis) strides[axis] = shape.Product(axis + 1, shape.rank);
  return strides;
}

std::array<int64_t, kMaxRank> BroadcastStrides(const Shape& input, const Shape& output) {
  const std::array<int64_t, kMaxRank> dense = DenseStrides(input);
  std::array<int64_t, kMaxRank> strides = {};
  for (int axis = 0; axis < input.rank; ++axis) {
    if (input[axis] != 1) strides[output.rank - input.rank + axis] = dense[axis];
  }
  return strides;
}

}  // namespace nnsl::ir
