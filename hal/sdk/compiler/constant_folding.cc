#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "hal/sdk/compiler/passes.h"
#include "hal/sdk/compiler/rules.h"
#include "hal/sdk/compiler/walk.h"

namespace nnsl::ir {
namespace {

// Broadcasts and tilings stay in the graph when their result would dwarf what the model holds.
constexpr int64_t kLargestExpansion = 1 << 16;
constexpr int64_t kBlock = 256;

// Unlike the compiler's conversion, this one vectorises. Shifted into place, the exponent and
// fraction are a float32 that is 2^112 too small, unless they mean infinity or NaN.
float WidenHalf(uint16_t half) {
  const uint32_t magnitude = (half & 0x7FFFU) << 13;
  const auto scaled = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const uint32_t special = magnitude >= 0x0F800000U ? 0x7F800000U : 0;
  return std::bit_cast<float>(scaled | special | (half & 0x8000U) << 16);
}

template <typename Element, typename Convert>
void ReadAs(const Tensor& tensor, const Copy& walk, int64_t first, int64_t count, float* values,
            const Convert& convert) {
  const int64_t step = walk.strides[walk.extents.rank - 1];
  WalkRuns(walk, first, count, [&](int64_t done, int64_t source, int64_t length) {
    const Element* from = tensor.as<Element>() + source;
    if (step == 0) {
      std::fill_n(values + done, length, convert(*from));
    } else {
      std::transform(from, from + length, values + done, convert);
    }
  });
}

// The real values of elements [first, first + count) of a constant that is broadcast to `shape`.
void Read(const Tensor& tensor, const Shape& shape, int64_t first, int64_t count, float* values) {
  const Copy walk = MakeBroadcast(tensor.shape, shape);
  const auto dequantize = [scale = tensor.scale, zero = tensor.zero_point](int32_t q) {
    return static_cast<float>(q - zero) * scale;
  };
  switch (tensor.type) {
    case Type::kFloat32:
      return ReadAs<float>(tensor, walk, first, count, values, [](float x) { return x; });
    case Type::kFloat16:
      return ReadAs<uint16_t>(tensor, walk, first, count, values,
                              [](uint16_t x) { return WidenHalf(x); });
    case Type::kInt32:
      return ReadAs<int32_t>(tensor, walk, first, count, values, dequantize);
    case Type::kInt16:
      return ReadAs<int16_t>(tensor, walk, first, count, values, dequantize);
    case Type::kUint16:
      return ReadAs<uint16_t>(tensor, walk, first, count, values, dequantize);
    case Type::kInt8:
      return ReadAs<int8_t>(tensor, walk, first, count, values, dequantize);
    case Type::kBool:
      return ReadAs<uint8_t>(tensor, walk, first, count, values,
                             [](uint8_t x) { return x != 0 ? 1.F : 0.F; });
    default:
      return ReadAs<uint8_t>(tensor, walk, first, count, values, dequantize);
  }
}

void ComputeElementwise(const Graph& graph, const Node& node, float* output) {
  const Shape& shape = graph.output(node).shape;
  const std::vector<Instruction>& code = node.expression.code;
  std::vector<float> values(code.size() * kBlock);
  for (int64_t first = 0; first < shape.count(); first += kBlock) {
    const int64_t count = std::min(kBlock, shape.count() - first);
    for (size_t i = 0; i < code.size(); ++i) {
      float* result = i + 1 == code.size() ? output + first : &values[i * kBlock];
      if (code[i].opcode == Opcode::kLoad) {
        Read(graph.input(node, code[i].input), shape, first, count, result);
        continue;
      }
      for (int64_t j = 0; j < count; ++j) {
        result[j] = Evaluate(code[i], values[code[i].a * kBlock + j],
                             values[code[i].b * kBlock + j], values[code[i].c * kBlock + j]);
      }
    }
  }
}

void ComputeCopy(const Copy& copy, const Tensor& input, std::byte* output) {
  const int64_t size = ElementBytes(input.type);
  const int64_t step = copy.strides[copy.extents.rank - 1];
  WalkRuns(copy, 0, copy.extents.count(), [&](int64_t done, int64_t source, int64_t length) {
    for (int64_t i = 0; i < length; ++i) {
      std::memcpy(output + (done + i) * size, input.as<std::byte>() + (source + i * step) * size,
                  size);
    }
  });
}

bool IsUniform(const Tensor& tensor) {
  const size_t size = ElementBytes(tensor.type);
  return std::memcmp(tensor.data, tensor.as<std::byte>() + size, tensor.bytes() - size) == 0;
}

}  // namespace

std::vector<float> RealValues(const Tensor& constant) {
  std::vector<float> values(constant.shape.count());
  Read(constant, constant.shape, 0, constant.shape.count(), values.data());
  return values;
}

bool FoldConstants(Editor& editor, const Node& node) {
  Graph& graph = editor.graph();
  int64_t largest = kLargestExpansion;
  for (const TensorId input : node.inputs) {
    if (!graph.tensors[input].is_constant()) return false;
    largest = std::max(largest, graph.tensors[input].shape.count());
  }
  Tensor& output = graph.tensors[node.output()];
  if (editor.IsOutput(node.output()) || output.shape.count() > largest) return false;

  if (node.is<Reshape>()) {
    output.data = graph.input(node).data;
    output.storage = graph.input(node).storage;
    output.mapped = graph.input(node).mapped;
    return true;
  }
  const bool computable = node.is<Elementwise>() && output.type == Type::kFloat32;
  if (!computable && !node.is<Copy>()) return false;
  const std::shared_ptr<std::byte[]> storage(new std::byte[output.bytes()]);
  if (computable) {
    ComputeElementwise(graph, node, reinterpret_cast<float*>(storage.get()));
  } else {
    ComputeCopy(*node.as<Copy>(), graph.input(node), storage.get());
  }
  output.data = storage.get();
  output.storage = storage;
  for (const TensorId input : node.inputs) graph.tensors[input].Unload();
  return true;
}

bool InlineUniformConstants(Editor& editor, const Node& node) {
  const auto is_constant = [&](TensorId id) { return editor.tensor(id).is_constant(); };
  if (!node.is<Elementwise>() || node.expression.integer ||
      std::ranges::none_of(node.inputs, is_constant)) {
    return false;
  }
  Node inlined = {.kind = node.kind, .outputs = node.outputs, .expression = node.expression};
  for (Instruction& instruction : inlined.expression.code) {
    if (instruction.opcode != Opcode::kLoad) continue;
    const TensorId id = node.inputs[instruction.input];
    const Tensor& input = editor.tensor(id);
    if (input.is_constant() && IsUniform(input)) {
      instruction = {.opcode = Opcode::kConstant};
      Read(input, input.shape, 0, 1, &instruction.p);
    } else {
      instruction.input = static_cast<int>(inlined.inputs.size());
      inlined.inputs.push_back(id);
    }
  }
  if (inlined.inputs.size() == node.inputs.size()) return false;
  editor.Emit(std::move(inlined));
  return true;
}

}  // namespace nnsl::ir
