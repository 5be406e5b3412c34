#include "testing/conformance/random/case_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hal/graph/status.h"
#include "hal/ops/operation.h"
#include "testing/conformance/hal_graph.h"

namespace nnsl::conformance {
namespace {

// Up to here, a float32 sum of full-precision terms is well within the tolerance in any order.
constexpr int64_t kLongestInexactSum = 64;
constexpr double kTypicalMagnitude = 1.5;

std::vector<uint32_t> DimensionsOf(const Shape& shape) {
  std::vector<uint32_t> dimensions;
  for (const int32_t extent : shape) dimensions.push_back(std::max(extent, 0));
  return dimensions;
}

double RootMeanSquare(std::span<const double> values, double centre) {
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return std::sqrt(sum / static_cast<double>(values.size()));
}

}  // namespace

Format Format::Spanning(Type type, Range range) {
  if (!IsQuantized(type)) return {type};
  const TypeInfo& info = InfoOf(type);
  if (type == Type::kInt8Symmetric || type == Type::kInt16) {
    return {type, static_cast<float>(std::max(-range.low, range.high) / info.highest)};
  }
  const double low = std::min(range.low, 0.0);
  const double scale = (std::max(range.high, 0.0) - low) / (info.highest - info.lowest);
  return {type, static_cast<float>(scale),
          static_cast<int32_t>(std::round(info.lowest - low / scale))};
}

Style Style::Choose(Dice& dice, Type type) {
  return {.type = type,
          .relaxed = type == Type::kFloat32 && dice.Chance(0.1),
          .per_channel = dice.Chance(type == Type::kInt8 ? 0.6 : 0.25),
          .run_time_weights = dice.Chance(0.2),
          .extreme = dice.Chance(0.15)};
}

Shape CaseBuilder::shape(Id id) const { return ShapeOf(test_.main.operands[id]); }

Format CaseBuilder::format(Id id) const {
  const CaseOperand& operand = test_.main.operands[id];
  return {operand.type, operand.scale, operand.zero_point};
}

Range CaseBuilder::AnyRange() const {
  if (InfoOf(type()).encoding == Encoding::kInteger) return {-50, 50};
  if (!quantized()) return {-3, 3};
  return {dice_.Chance(0.2) ? 0 : -dice_.Real(2, 6), dice_.Real(2, 7)};
}

Id CaseBuilder::Declare(Format format, const Shape& shape, Lifetime lifetime) {
  const Id id = test_.main.operands.size();
  test_.main.operands.push_back(
      {format.type, DimensionsOf(shape), format.scale, format.zero_point, lifetime});
  if (lifetime == Lifetime::kInput) test_.main.inputs.push_back(id);
  return id;
}

Id CaseBuilder::Scalar(Type type, double value) {
  return Tensor({type}, {}, {value}, Role::kConstant);
}

Id CaseBuilder::Real(double value) {
  return Scalar(type() == Type::kFloat16 ? Type::kFloat16Scalar : Type::kFloat32Scalar, value);
}

Id CaseBuilder::Ints(const Shape& shape, std::span<const int32_t> values) {
  return Tensor({Type::kInt32}, shape, {values.begin(), values.end()}, Role::kWeights);
}

Id CaseBuilder::Omitted(Format format) {
  return Declare(format, {}, style_.run_time_weights ? Lifetime::kInput : Lifetime::kOmitted);
}

Lifetime CaseBuilder::LifetimeFor(Role role) const {
  if (role == Role::kConstant) return Lifetime::kConstant;
  if (role == Role::kInput || style_.run_time_weights) return Lifetime::kInput;
  return dice_.Chance(0.2) ? Lifetime::kConstantInMemory : Lifetime::kConstant;
}

Id CaseBuilder::Tensor(Format format, const Shape& shape, std::vector<double> values, Role role) {
  if (IsQuantized(format.type)) {
    for (double& value : values) value = value / format.scale + format.zero_point;
  } else if (style_.relaxed && IsFloat(format.type)) {
    // So a driver that narrows them still sees the same order, ties and integer parts.
    values = Decode(Type::kFloat16, Encode(Type::kFloat16, values));
  }
  const Id id = Declare(format, shape, LifetimeFor(role));
  operand(id).data = Encode(format.type, values);
  return id;
}

Id CaseBuilder::Random(Format format, const Shape& shape, Range range, Role role) {
  if (format.type == Type::kBool) range = {0, 1};
  const bool ends_only = style_.extreme && IsQuantized(format.type);
  std::vector<double> values(shape.count());
  for (double& value : values) {
    value = ends_only ? dice_.Pick({range.low, range.high}) : dice_.Real(range.low, range.high);
  }
  return Tensor(format, shape, std::move(values), role);
}

Id CaseBuilder::Weights(Type type, const Shape& shape, double magnitude, int channel_axis) {
  if (IsFloat(type)) {
    const double limit = std::sqrt(3) * magnitude;
    return Random({type}, shape, {-limit, limit}, Role::kWeights);
  }
  const TypeInfo& info = InfoOf(type);
  const bool asymmetric = type == Type::kUint8 || (type == Type::kInt8 && dice_.Chance(0.3));
  const int zero = asymmetric ? dice_.Between(info.lowest + 48, info.highest - 48) : 0;
  // The shorter side of the zero point is chosen the more often, which centres the mean on it.
  const double chance_above =
      static_cast<double>(zero - info.lowest) / (info.highest - info.lowest);
  std::vector<double> stored(shape.count());
  for (double& value : stored) {
    const int end = dice_.Chance(chance_above) ? info.highest : info.lowest;
    value = style_.extreme ? end : dice_.Real(zero, end);
  }
  const auto scale = static_cast<float>(magnitude / std::max(RootMeanSquare(stored, zero), 32.0));
  const bool per_channel = type == Type::kInt8PerChannel;
  const Id id = Declare({type, per_channel ? 0 : scale, zero}, shape, LifetimeFor(Role::kWeights));
  CaseOperand& weights = operand(id);
  weights.data = Encode(type, stored);
  if (per_channel) {
    weights.channel_axis = channel_axis;
    for (int channel = 0; channel < shape[channel_axis]; ++channel) {
      weights.channel_scales.push_back(scale * static_cast<float>(dice_.Real(0.3, 1.5)));
    }
  }
  return id;
}

double CaseBuilder::Magnitude(Id id) const {
  const CaseOperand& operand = test_.main.operands[id];
  if (operand.data.empty()) return kTypicalMagnitude;
  const double stored = RootMeanSquare(Decode(operand.type, operand.data), operand.zero_point);
  return std::max(stored * (IsQuantized(operand.type) ? operand.scale : 1), 1.0);
}

void CaseBuilder::WillSum(int64_t terms, const Ids& factors) {
  if (terms <= kLongestInexactSum) return;
  for (const Id id : factors) {
    CaseOperand& factor = operand(id);
    if (!IsFloat(factor.type)) continue;
    std::vector<double> values = Decode(factor.type, factor.data);
    double largest = 0x1p-10;
    for (const double value : values) largest = std::max(largest, std::abs(value));
    const double step = std::ldexp(1, std::ilogb(largest) - 5);
    for (double& value : values) value = std::round(value / step) * step;
    factor.data = Encode(factor.type, values);
  }
}

absl::Status CaseBuilder::Infer(std::span<Shape> shapes) const {
  const HalGraph graph(test_.main, style_.relaxed);
  const Operation latest = graph.view().operation(graph.view().operation_count() - 1);
  NNSL_RETURN_IF_ERROR(Validate(latest));
  return InferShapes(latest, shapes);
}

Ids CaseBuilder::ApplyMany(int32_t code, const Ids& inputs, const std::vector<Format>& outputs) {
  Ids results;
  for (const Format& format : outputs) results.push_back(Declare(format, {}, Lifetime::kTemporary));
  Connect(code, inputs, results);
  // After a failure, the rest of a recipe needs some shape to go on with.
  std::vector<Shape> shapes(results.size());
  status_.Update(Infer(shapes));
  for (size_t i = 0; i < results.size(); ++i) {
    operand(results[i]).dimensions = DimensionsOf(status_.ok() ? shapes[i] : Shape{1, 1, 1, 1});
  }
  return results;
}

void CaseBuilder::Connect(int32_t code, const Ids& inputs, const Ids& outputs) {
  test_.main.operations.push_back({code, inputs, outputs});
}

Id CaseBuilder::Reference(CaseBuilder body) {
  const Id id = Scalar(Type::kInt32Scalar, static_cast<double>(test_.referenced.size()));
  operand(id).type = Type::kModel;
  operand(id).lifetime = Lifetime::kSubgraph;
  absl::StatusOr<Case> built = std::move(body).Finish();
  status_.Update(built.status());
  if (built.ok()) test_.referenced.push_back(std::move(built->main));
  return id;
}

void CaseBuilder::Expose(Id id) {
  if (operand(id).lifetime != Lifetime::kTemporary) return;
  operand(id).lifetime = Lifetime::kOutput;
  test_.main.outputs.push_back(id);
}

Ids CaseBuilder::Unread() const {
  Ids unread;
  for (const CaseOperation& operation : test_.main.operations) {
    for (const Id input : operation.inputs) std::erase(unread, input);
    unread.insert(unread.end(), operation.outputs.begin(), operation.outputs.end());
  }
  return unread;
}

absl::StatusOr<Case> CaseBuilder::Finish() && {
  NNSL_RETURN_IF_ERROR(status_);
  for (const Id id : Unread()) Expose(id);
  if (test_.main.inputs.empty()) {  // A model needs one.
    const Id first = test_.main.operations.front().inputs.front();
    operand(first).lifetime = Lifetime::kInput;
    test_.main.inputs = {first};
  }
  test_.relaxed = style_.relaxed;
  test_.exact_integers = test_.main.operations.size() == 1;
  return std::move(test_);
}

}  // namespace nnsl::conformance
