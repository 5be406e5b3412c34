// The graph that compiling plugins work on. Where NNAPI has a hundred operations with many
// signatures, it has few kinds of node: shapes are static, parameters are decoded, images are
// [batch, height, width, channels], and no node's output is empty.
#ifndef NNSL_HAL_SDK_COMPILER_IR_H_
#define NNSL_HAL_SDK_COMPILER_IR_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "hal/graph/shape.h"
#include "hal/graph/type.h"
#include "hal/sdk/compiler/expression.h"
#include "hal/sdk/compiler/kinds.h"

namespace nnsl::ir {

using TensorId = int32_t;  // An index into Graph::tensors.

struct Tensor {
  // kFloat32, kFloat16, kInt32, kBool, kUint8 or kInt8; more where Capabilities allow. Symmetric
  // and per-channel weights are kInt8 with a zero point of 0.
  Type type = Type::kFloat32;
  Shape shape;
  float scale = 1;  // 1 and 0 for a type that is not quantized.
  int32_t zero_point = 0;
  // Only on a filter, where they replace `scale`: one for each output channel.
  std::span<const float> channel_scales;

  const void* data = nullptr;           // A constant's elements, or null.
  std::shared_ptr<const void> storage;  // Owns `data` if the compiler made it.
  const void* mapped = nullptr;         // Equal to `data` as long as that shows part of a file.

  bool is_constant() const { return data != nullptr; }
  // For a constant that has been packed: a file's pages leave the process until they are next read.
  void Unload() const;
  size_t bytes() const { return shape.count() * ElementBytes(type); }
  // Whether equal bits mean equal values in both.
  bool SameEncoding(const Tensor& other) const {
    return type == other.type && scale == other.scale && zero_point == other.zero_point;
  }
  float ScaleOf(int channel) const {
    return channel_scales.empty() ? scale : channel_scales[channel];
  }
  template <typename Element>
  const Element* as() const {
    return static_cast<const Element*>(data);
  }
};

struct Node {
  AnyKind kind;
  std::vector<TensorId> inputs;   // The kind's own, and then any that only the expression loads.
  std::vector<TensorId> outputs;  // One, unless the kind says otherwise.
  // For any kind but Elementwise this is an epilogue, applied to the result before it is stored.
  // It is empty until Fuse fills it.
  Expression expression;
  std::vector<uint32_t> operations;  // The numbers of the client's operations that it stands for.

  TensorId output() const { return outputs.front(); }
  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  // "dense", "convolution" and so on.
  std::string_view name() const;
  // Whether it is one of the kinds that only move elements.
  bool only_moves() const;
  // Whether it is one of the four kinds that take an input, a filter and a bias.
  bool has_filter() const;
};

struct Graph {
  std::vector<Tensor> tensors;    // Some may be unused.
  std::vector<Node> nodes;        // Each comes after those that write its inputs.
  std::vector<TensorId> inputs;   // In the order of a request's buffers.
  std::vector<TensorId> outputs;  // See Lower for when there is one more than in a request.
  // Room that Rewrite uses again, since a large graph's would be new pages.
  std::vector<Node> spare;

  const Tensor& input(const Node& node, int position = 0) const {
    return tensors[node.inputs[position]];
  }
  const Tensor& output(const Node& node) const { return tensors[node.output()]; }

  // These invalidate references to tensors.
  TensorId Add(Tensor tensor);
  // A constant that owns a copy of `elements`.
  template <typename Element>
  TensorId AddConstant(Type type, const Shape& shape, std::vector<Element> elements) {
    const auto owned = std::make_shared<std::vector<Element>>(std::move(elements));
    return Add({.type = type, .shape = shape, .data = owned->data(), .storage = owned});
  }
  // A temporary with the type and quantization of `model`.
  TensorId AddLike(TensorId model, const Shape& shape);
};

// An Elementwise node that converts one tensor to another's type.
Node MakeConversion(TensorId from, TensorId to);

// A Copy over these axes, with those merged that can be.
Copy MakeCopy(std::span<const int32_t> extents, std::span<const int64_t> strides, int64_t offset);

// The Copy that leaves every element where it is.
Copy MakeIdentity(const Shape& shape);
// Of some matrices that are [rows, columns].
Copy MakeTransposition(int64_t matrices, int64_t rows, int64_t columns);

// The distance between neighbours along each axis of a dense tensor, in elements.
std::array<int64_t, kMaxRank> DenseStrides(const Shape& shape);

// The same, for each axis of `output`, when `input` is broadcast to it: 0 where it repeats.
std::array<int64_t, kMaxRank> BroadcastStrides(const Shape& input, const Shape& output);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_IR_H_
