// Worked examples of every operation, derived from its specification. The definitions are tested on
// their types and shapes, and the reference kernels on their values.
#ifndef NNSL_HAL_OPS_EXAMPLES_EXAMPLE_H_
#define NNSL_HAL_OPS_EXAMPLES_EXAMPLE_H_

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <vector>

#include "hal/graph/shape.h"
#include "hal/graph/type.h"
#include "hal/ops/extension.h"

namespace nnsl::examples {

using Elements = std::initializer_list<double>;

// An operand and its stored numbers. A plain int, double or bool is a scalar.
struct Value {
  Value(int value)
      : Value(Type::kInt32Scalar, {}, {static_cast<double>(value)}) {}      // NOLINT(*-explicit-*)
  Value(double value) : Value(Type::kFloat32Scalar, {}, {value}) {}         // NOLINT(*-explicit-*)
  Value(bool value) : Value(Type::kBoolScalar, {}, {value ? 1.0 : 0.0}) {}  // NOLINT(*-explicit-*)
  Value(Type type, const Shape& shape, Elements elements, float scale = 0, int32_t zero_point = 0);

  Type type;
  Shape shape;
  std::vector<double> elements;  // Any that are missing are 0.
  float scale;
  int32_t zero_point;
  std::vector<float> channel_scales;
  uint32_t channel_axis = 0;
  bool omitted = false;
};
using Values = std::vector<Value>;

Value F32(const Shape& shape, Elements elements = {});
Value I32(const Shape& shape, Elements elements = {}, float scale = 0);
Value I64(const Shape& shape, Elements elements = {});
Value Bool(const Shape& shape, Elements elements = {});
Value U8(const Shape& shape, Elements elements, float scale, int32_t zero_point = 0);
Value S8(const Shape& shape, Elements elements, float scale, int32_t zero_point = 0);
Value PerChannel(const Shape& shape, Elements elements, uint32_t axis, std::vector<float> scales);
Value List(Elements elements);  // Of int32, with rank 1.
Value None(Type type = Type::kFloat32);

struct Example {
  int32_t code;
  Values inputs;
  Values outputs;

  // For a test's message.
  friend std::ostream& operator<<(std::ostream& stream, const Example& example);
};
using Examples = std::vector<Example>;

// Those of the lists below, and the twin of each in float16 or int8 where the operation has one.
const Examples& AllExamples();

Examples BinaryExamples();
Examples UnaryExamples();
Examples ReductionExamples();
Examples FunctionExamples();
Examples ProductExamples();
Examples LayerExamples();
Examples MovementExamples();
Examples RecurrentExamples();
Examples DetectionExamples();

}  // namespace nnsl::examples

#endif  // NNSL_HAL_OPS_EXAMPLES_EXAMPLE_H_
