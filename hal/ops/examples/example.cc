#include "hal/ops/examples/example.h"

#include <algorithm>
#include <utility>

#include "hal/ops/definition.h"
#include "hal/ops/operation.h"

namespace nnsl::examples {
namespace {

void ToFloat16(Value& value) {
  if (value.type == Type::kFloat32) value.type = Type::kFloat16;
  if (value.type == Type::kFloat32Scalar) value.type = Type::kFloat16Scalar;
}

void ToInt8(Value& value) {
  if (value.type != Type::kUint8) return;
  value.type = Type::kInt8;
  value.zero_point -= 128;
  value.elements.resize(value.shape.count());
  for (double& element : value.elements) element -= 128;
}

void AddTwin(Example example, Type from, Type to, void (*convert)(Value&), Examples& all) {
  if (std::ranges::count(FindDefinition(example.code)->types, to, &MainType::type) == 0) return;
  if (std::ranges::count(example.inputs, from, &Value::type) == 0) return;
  // These depend on how a number is stored, and not only on what it stands for.
  for (const int32_t code : {int32_t{ANEURALNETWORKS_CAST}, int32_t{ANEURALNETWORKS_PAD_V2},
                             ExtensionCode(NNSL_CAST), ExtensionCode(NNSL_BITCAST)}) {
    if (example.code == code) return;
  }
  std::ranges::for_each(example.inputs, convert);
  std::ranges::for_each(example.outputs, convert);
  all.push_back(std::move(example));
}

Examples Collect() {
  Examples all;
  for (const auto list :
       {BinaryExamples, UnaryExamples, ReductionExamples, FunctionExamples, ProductExamples,
        LayerExamples, MovementExamples, RecurrentExamples, DetectionExamples}) {
    for (const Example& example : list()) {
      all.push_back(example);
      AddTwin(example, Type::kFloat32, Type::kFloat16, ToFloat16, all);
      AddTwin(example, Type::kUint8, Type::kInt8, ToInt8, all);
    }
  }
  return all;
}

}  // namespace

Value::Value(Type type, const Shape& shape, Elements elements, float scale, int32_t zero_point)
    : type(type), shape(shape), elements(elements), scale(scale), zero_point(zero_point) {}

Value F32(const Shape& shape, Elements elements) { return {Type::kFloat32, shape, elements}; }
Value I64(const Shape& shape, Elements elements) { return {Type::kInt64, shape, elements}; }
Value Bool(const Shape& shape, Elements elements) { return {Type::kBool, shape, elements}; }
Value List(Elements elements) { return I32({static_cast<int32_t>(elements.size())}, elements); }

Value I32(const Shape& shape, Elements elements, float scale) {
  return {Type::kInt32, shape, elements, scale};
}

Value U8(const Shape& shape, Elements elements, float scale, int32_t zero_point) {
  return {Type::kUint8, shape, elements, scale, zero_point};
}

Value S8(const Shape& shape, Elements elements, float scale, int32_t zero_point) {
  return {Type::kInt8, shape, elements, scale, zero_point};
}

Value PerChannel(const Shape& shape, Elements elements, uint32_t axis, std::vector<float> scales) {
  Value value(Type::kInt8PerChannel, shape, elements);
  value.channel_axis = axis;
  value.channel_scales = std::move(scales);
  return value;
}

Value None(Type type) {
  Value value(type, IsTensor(type) ? Shape::UnknownRank() : Shape(), {});
  value.omitted = true;
  return value;
}

std::ostream& operator<<(std::ostream& stream, const Example& example) {
  stream << OperationName(example.code) << " of";
  for (const Value& input : example.inputs) {
    stream << ' ' << NameOf(input.type);
    if (input.omitted) {
      stream << "(omitted)";
    } else if (input.shape.rank == 0 && !input.elements.empty()) {
      stream << '=' << input.elements[0];
    } else {
      stream << input.shape.ToString();
    }
  }
  return stream;
}

const Examples& AllExamples() {
  static const Examples kAll = Collect();
  return kAll;
}

}  // namespace nnsl::examples
