// Builds one random case, operation by operation. Shapes come from the operations' definitions.
//
// The real numbers in every tensor stay within a few units of zero. That keeps sums well
// conditioned, and lets a quantized result be given a range without being computed first.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_CASE_BUILDER_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_CASE_BUILDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/graph/shape.h"
#include "testing/conformance/case.h"
#include "testing/conformance/random/dice.h"

namespace nnsl::conformance {

using Id = uint32_t;  // Of an operand.
using Ids = std::vector<Id>;

struct Range {
  double low = 0;
  double high = 0;
};

struct Format {
  Type type = Type::kFloat32;
  float scale = 0;
  int32_t zero_point = 0;

  // The format of that type whose real numbers span the range, and 0.
  static Format Spanning(Type type, Range range);
};

enum class Role {
  kInput,
  kWeights,  // Constant, unless the case has run-time weights.
  kConstant,
};

// Choices that hold for a whole case.
struct Style {
  Type type = Type::kFloat32;  // Of the tensors that flow through it.
  bool relaxed = false;
  bool per_channel = false;  // For the filters of quantized convolutions.
  bool run_time_weights = false;
  bool extreme = false;  // 8-bit tensors hold only the ends of their ranges.

  static Style Choose(Dice& dice, Type type);
};

class CaseBuilder {
 public:
  CaseBuilder(Dice& dice, Style style) : dice_(dice), style_(style) {}

  Dice& dice() const { return dice_; }
  const Style& style() const { return style_; }
  Type type() const { return style_.type; }
  bool quantized() const { return IsQuantized(type()); }

  Case& test() { return test_; }
  CaseOperand& operand(Id id) { return test_.main.operands[id]; }
  Shape shape(Id id) const;
  Format format(Id id) const;

  // A range for a typical activation, and a format of the case's type for one.
  Range AnyRange() const;
  Format AnyFormat() const { return Format::Spanning(type(), AnyRange()); }

  // Parameters. Real has the precision of the case's type. Ints is sometimes a model input.
  Id Int(int32_t value) { return Scalar(Type::kInt32Scalar, value); }
  Id Bool(bool value) { return Scalar(Type::kBoolScalar, value ? 1 : 0); }
  Id Real(double value);
  Id Ints(std::span<const int32_t> values) {
    return Ints({static_cast<int>(values.size())}, values);
  }
  Id Ints(const Shape& shape, std::span<const int32_t> values);
  Id Omitted(Format format);

  // A tensor with these real numbers.
  Id Tensor(Format format, const Shape& shape, std::vector<double> values,
            Role role = Role::kInput);
  // A tensor with random real numbers.
  Id Random(Format format, const Shape& shape, Range range, Role role = Role::kInput);
  // Likewise, of the case's type.
  Id Input(const Shape& shape, Range range, Role role = Role::kInput) {
    return Random(Format::Spanning(type(), range), shape, range, role);
  }
  Id Input(const Shape& shape, Role role = Role::kInput) { return Input(shape, AnyRange(), role); }

  // Weights of zero mean and this root mean square, which use the whole range of a quantized type.
  Id Weights(Type type, const Shape& shape, double magnitude, int channel_axis = 0);

  // The root mean square of an operand's real numbers: an estimate, if it has no data.
  double Magnitude(Id id) const;

  // Says that `terms` products of these operands are added up. If those are many, it rounds their
  // floats to 7 bits, which makes the sum exact in float32 in whatever order a driver takes it.
  void WillSum(int64_t terms, const Ids& factors);

  // Adds an operation, and returns its outputs. By default there is one, in the format of input 0.
  Id Apply(int32_t code, const Ids& inputs) { return Apply(code, inputs, format(inputs[0])); }
  Id Apply(int32_t code, const Ids& inputs, Format output) {
    return ApplyMany(code, inputs, {output})[0];
  }
  Ids ApplyMany(int32_t code, const Ids& inputs, const std::vector<Format>& outputs);

  // For IF and WHILE: a reference to what `body` has built, and an operation of known outputs.
  Id Reference(CaseBuilder body);
  Id Declare(Format format, const Shape& shape, Lifetime lifetime);
  void Connect(int32_t code, const Ids& inputs, const Ids& outputs);

  // Makes the operand the next output of the model.
  void Expose(Id id);
  // The results that no operation reads.
  Ids Unread() const;

  // Exposes what is unread. It fails if an operation was invalid, which is a fault of the kit.
  absl::StatusOr<Case> Finish() &&;

 private:
  Id Scalar(Type type, double value);
  Lifetime LifetimeFor(Role role) const;
  absl::Status Infer(std::span<Shape> shapes) const;

  Dice& dice_;
  Style style_;
  Case test_;
  absl::Status status_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_CASE_BUILDER_H_
