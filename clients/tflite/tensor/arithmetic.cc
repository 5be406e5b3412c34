#include "clients/tflite/tensor/arithmetic.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

Arguments Followed(Arguments tensors, const Arguments& options) {
  tensors.insert(tensors.end(), options.begin(), options.end());
  return tensors;
}

// Reshapes two tensors so that they broadcast as before, with no more axes than NNAPI takes.
void LowerRanks(Tensor& a, Tensor& b, const Shape& result) {
  const Shape raised[] = {a.shape().RaisedTo(result.rank()), b.shape().RaisedTo(result.rank())};
  Shape merged[2];
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    if (result[axis] == 1) continue;
    const auto stretches_alike = [&](int side) {
      return !merged[side].empty() && (merged[side].back() == 1) == (raised[side][axis] == 1);
    };
    const bool joins = stretches_alike(0) && stretches_alike(1);
    for (const int side : {0, 1}) {
      if (!joins) merged[side].push_back(1);
      merged[side].back() *= raised[side][axis];
    }
  }
  const bool fits = merged[0].rank() <= kNnapiMaxRank;
  a = fits ? Reshape(a, merged[0]) : Flatten(BroadcastTo(a, result));
  b = fits ? Reshape(b, merged[1]) : Flatten(BroadcastTo(b, result));
}

// The operation of NNAPI's that is `function` on float32 or int32, if there is one.
std::optional<OperationCode> NnapiEquivalent(NnslFunction function, bool is_float) {
  switch (function) {
    case NNSL_FUNCTION_ADD:
      return ANEURALNETWORKS_ADD;
    case NNSL_FUNCTION_SUBTRACT:
      return ANEURALNETWORKS_SUB;
    case NNSL_FUNCTION_MULTIPLY:
      return ANEURALNETWORKS_MUL;
    case NNSL_FUNCTION_MINIMUM:
      return ANEURALNETWORKS_MINIMUM;
    case NNSL_FUNCTION_MAXIMUM:
      return ANEURALNETWORKS_MAXIMUM;
    default:
      break;
  }
  if (function == (is_float ? NNSL_FUNCTION_DIVIDE : NNSL_FUNCTION_FLOOR_DIVIDE)) {
    return ANEURALNETWORKS_DIV;
  }
  return std::nullopt;
}

// Replaces both int64 tensors by int32 ones, if both are known to fit.
bool NarrowBoth(Tensor& a, Tensor& b) {
  const Tensor narrow_a = TryNarrow(a);
  const Tensor narrow_b = narrow_a ? TryNarrow(b) : Tensor();
  if (!narrow_b) return false;
  a = narrow_a;
  b = narrow_b;
  return true;
}

Tensor AddReduction(OperationCode code, Tensor x, const Integers& axes, bool keep_axes,
                    const Shape& shape) {
  const Argument keep = code == ANEURALNETWORKS_MEAN ? Argument(keep_axes ? 1 : 0) : keep_axes;
  return x.graph().Add(code, {x, x.graph().Ints(axes), keep}, {x.format(), shape});
}

// What a reduction combines its elements with, if booleans are taken as 0 and 1.
NnslFunction FunctionOf(OperationCode code) {
  switch (code) {
    case ANEURALNETWORKS_REDUCE_MAX:
      return NNSL_FUNCTION_MAXIMUM;
    case ANEURALNETWORKS_REDUCE_MIN:
      return NNSL_FUNCTION_MINIMUM;
    case ANEURALNETWORKS_REDUCE_PROD:
    case ANEURALNETWORKS_REDUCE_ALL:
      return NNSL_FUNCTION_MULTIPLY;
    default:
      return NNSL_FUNCTION_ADD;
  }
}

Tensor ReduceIntegers(OperationCode code, Tensor x, const Integers& axes, bool keep_axes,
                      const Shape& shape) {
  const bool is_mean = code == ANEURALNETWORKS_MEAN;
  Tensor terms = x;
  if (code == ANEURALNETWORKS_REDUCE_MAX || code == ANEURALNETWORKS_REDUCE_MIN) {
    if (const Tensor narrow = TryNarrow(x)) terms = narrow;
  } else if (is_mean || IsChecked(x)) {
    terms = Cast(x, Element::kInt64);  // Only that reports an overflow.
  }
  const Tensor total =
      x.graph().Add(NNSL_REDUCE, {terms, x.graph().Ints(axes), keep_axes, FunctionOf(code)},
                    {terms.format(), shape});
  return Cast(is_mean ? total / NumberLike(total, x.count() / shape.count()) : total, x.element());
}

// The result keeps the axis.
Tensor ReduceAxis(OperationCode code, Tensor x, int64_t axis) {
  const Shape& shape = x.shape();
  const Shape folded{shape.Product(0, axis), shape[axis], shape.Product(axis + 1, x.rank())};
  return Reshape(AddReduction(code, Reshape(x, folded), {1}, true, folded.With(1, 1)),
                 shape.With(axis, 1));
}

}  // namespace

Tensor Unary(Opcode code, Tensor x, const Format& format, const Arguments& options) {
  const Tensor flat = x.rank() > kNnapiMaxRank ? Flatten(x) : x;
  return Reshape(x.graph().Add(code, Followed({flat}, options), {format, flat.shape()}), x.shape());
}

Tensor Binary(Opcode code, Tensor a, Tensor b, const Format& format, const Arguments& options) {
  Require(a.element() == b.element(), "the operands ", a.type(), " and ", b.type(),
          " differ in type");
  const Shape shape = Broadcast(a.shape(), b.shape());
  if (shape.count() == 0) return a.graph().Zeros({format, shape});
  if (shape.rank() > kNnapiMaxRank) LowerRanks(a, b, shape);
  const TensorType type{format, Broadcast(a.shape(), b.shape())};
  return Reshape(a.graph().Add(code, Followed({a, b}, options), type), shape);
}

bool IsChecked(Tensor x) {
  return x.element() == Element::kInt64 || (x.element() == Element::kInt32 && x->is_static);
}

// NNAPI's DIV would give 0 for such an integer, where it should be an error.
bool MayBeZero(Tensor divisor) {
  return !divisor->is_static || std::ranges::count(BoundsOf(divisor), 0) > 0;
}

Tensor Apply(NnslFunction function, Tensor a, Tensor b) {
  const bool chooses = function == NNSL_FUNCTION_MINIMUM || function == NNSL_FUNCTION_MAXIMUM;
  if (chooses && NarrowBoth(a, b)) return Cast(Apply(function, a, b), Element::kInt64);
  const std::optional<OperationCode> code = NnapiEquivalent(function, a.format().is_float());
  if (!code || (IsChecked(a) && IsChecked(b)) ||
      (function == NNSL_FUNCTION_FLOOR_DIVIDE && MayBeZero(b))) {
    return Binary(NNSL_BINARY, a, b, a.format(), {function});
  }
  return Binary(*code, a, b, a.format(),
                chooses ? Arguments() : Arguments{ANEURALNETWORKS_FUSED_NONE});
}

Tensor NumberLike(Tensor like, int64_t value) {
  Graph& graph = like.graph();
  if (like.element() == Element::kInt64) return graph.Literal<int64_t>({kInt64, {}}, {&value, 1});
  return like.element() == Element::kInt32 ? graph.Int(value) : graph.Float(value);
}

Tensor NeutralValue(NnslFunction function, Tensor like) {
  if (function == NNSL_FUNCTION_ADD) return NumberLike(like, 0);
  if (function == NNSL_FUNCTION_MULTIPLY) return NumberLike(like, 1);
  const bool is_lowest = function == NNSL_FUNCTION_MAXIMUM;
  if (like.format() == kInt32) return NumberLike(like, is_lowest ? INT32_MIN : INT32_MAX);
  if (like.format() == kInt64) return NumberLike(like, is_lowest ? INT64_MIN : INT64_MAX);
  return like.graph().Float((is_lowest ? -1.0f : 1.0f) * std::numeric_limits<float>::max());
}

Tensor Clamp(Tensor x, int64_t low, int64_t high) {
  return Minimum(Maximum(x, NumberLike(x, low)), NumberLike(x, high));
}

Tensor Compare(OperationCode code, Tensor a, Tensor b) {
  if (!(a.format().is_quant8() && b.format().is_quant8()) && a.format() != kBool) {
    a = ToNumber(a);
    b = ToNumber(b);
  }
  if (a.element() == Element::kInt64 && !NarrowBoth(a, b)) {
    a = Cast(Apply(NNSL_FUNCTION_COMPARE, a, b), Element::kInt32);
    b = a.graph().Int(0);
  }
  return Binary(code, a, b, kBool);
}

Tensor Select(Tensor condition, Tensor if_true, Tensor if_false) {
  const Format& format = if_true.format();
  const Shape shape = Broadcast(condition.shape(), Broadcast(if_true.shape(), if_false.shape()));
  if (NarrowBoth(if_true, if_false)) {
    return Cast(Select(condition, if_true, if_false), Element::kInt64);
  }
  if (format.is_float() || format.is_byte() || format == kInt32) {
    return condition.graph().Add(
        ANEURALNETWORKS_SELECT,
        {BroadcastTo(condition, shape), BroadcastTo(if_true, shape), BroadcastTo(if_false, shape)},
        {format, shape});
  }
  return FromBytes(Select(ExpandAxis(condition, -1), AsBytes(if_true), AsBytes(if_false)), format);
}

Tensor Reduce(OperationCode code, Tensor x, const Integers& axes, bool keep_axes) {
  if (axes.empty() || x.rank() == 0) return x;
  std::vector<bool> is_reduced(x.rank());
  for (const int64_t axis : axes) is_reduced[x.shape().Axis(axis)] = true;
  Integers distinct;
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (is_reduced[axis]) distinct.push_back(axis);
    if (!is_reduced[axis] || keep_axes) shape.push_back(is_reduced[axis] ? 1 : x.extent(axis));
  }
  if (shape.count() == 0) return x.graph().Zeros({x.format(), shape});
  if (x.count() == 0) {
    const bool is_undefined = code == ANEURALNETWORKS_MEAN && x.format().is_float();
    const Tensor value = is_undefined ? x.graph().Float(std::numeric_limits<float>::quiet_NaN())
                                      : NeutralValue(FunctionOf(code), ToNumber(x));
    return BroadcastTo(Convert(value, x.format()), shape);
  }

  if (x.format().is_wide_integer()) return ReduceIntegers(code, x, distinct, keep_axes, shape);
  if (x.rank() <= kNnapiMaxRank) return AddReduction(code, x, distinct, keep_axes, shape);
  // Between the steps, a quantized mean would be rounded.
  Tensor result = code == ANEURALNETWORKS_MEAN ? ToFloat(x) : x;
  for (const int64_t axis : distinct) result = ReduceAxis(code, result, axis);
  return Convert(Reshape(result, shape), x.format());
}

}  // namespace nnsl::tflite
