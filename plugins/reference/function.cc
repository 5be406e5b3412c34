// Kernels of the extension that combine elements by an NnslFunction, or pick slices for one.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "hal/ops/extension.h"
#include "hal/ops/reduction.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

// Wide enough for the product of two int64.
using Wide = __int128;

double OfReals(NnslFunction function, double a, double b) {
  switch (function) {
    case NNSL_FUNCTION_ADD:
      return a + b;
    case NNSL_FUNCTION_SUBTRACT:
      return a - b;
    case NNSL_FUNCTION_MULTIPLY:
      return a * b;
    case NNSL_FUNCTION_DIVIDE:
      return a / b;
    case NNSL_FUNCTION_FLOOR_DIVIDE:
      return std::floor(static_cast<float>(a / b));
    case NNSL_FUNCTION_FLOOR_MODULO: {
      const double remainder = std::fmod(a, b);
      return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    }
    case NNSL_FUNCTION_MINIMUM:
      return std::min(a, b);
    case NNSL_FUNCTION_MAXIMUM:
      return std::max(a, b);
    case NNSL_FUNCTION_COMPARE:
      return a < b ? -1 : a > b ? 1 : 0;
    case NNSL_FUNCTION_ATAN2:
      return std::atan2(a, b);
    default:
      return b;
  }
}

Wide FloorDivide(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

// Nothing, for a division by zero.
std::optional<Wide> OfIntegers(NnslFunction function, Wide a, Wide b, int bits) {
  if (b == 0 && function >= NNSL_FUNCTION_DIVIDE && function <= NNSL_FUNCTION_FLOOR_MODULO) {
    return std::nullopt;
  }
  switch (function) {
    case NNSL_FUNCTION_ADD:
      return a + b;
    case NNSL_FUNCTION_SUBTRACT:
      return a - b;
    case NNSL_FUNCTION_MULTIPLY:
      return a * b;
    case NNSL_FUNCTION_DIVIDE:
      return a / b;
    case NNSL_FUNCTION_FLOOR_DIVIDE:
      return FloorDivide(a, b);
    case NNSL_FUNCTION_FLOOR_MODULO:
      return a - b * FloorDivide(a, b);
    case NNSL_FUNCTION_MINIMUM:
      return std::min(a, b);
    case NNSL_FUNCTION_MAXIMUM:
      return std::max(a, b);
    case NNSL_FUNCTION_COMPARE:
      return a < b ? -1 : a > b ? 1 : 0;
    case NNSL_FUNCTION_XOR:
      return a ^ b;
    case NNSL_FUNCTION_SHIFT_RIGHT:
      return a >> std::clamp<Wide>(b, 0, bits - 1);
    default:
      return b;
  }
}

// output[to] = function(a[i], b[j]).
absl::Status Apply(NnslFunction function, const Input& a, int64_t i, const Input& b, int64_t j,
                   const Output& output, int64_t to) {
  if (!output.is_integer()) {
    output.Set(to, OfReals(function, a[i], b[j]));
    return absl::OkStatus();
  }
  const int64_t x = a.Integer(i);
  const int64_t y = b.Integer(j);
  const std::optional<Wide> result = OfIntegers(function, x, y, 8 * ElementBytes(output.type()));
  if (!result) return OpFailed(x, " is divided by zero");
  output.SetInteger(to, static_cast<int64_t>(*result));
  if (output.Integer(to) == *result) return absl::OkStatus();
  return OpFailed("the result for ", x, " and ", y, " does not fit ", output.type());
}

absl::Status Binary(const FunctionParams& params, const Call& call) {
  const Input a = call.input(0);
  const Input b = call.input(1);
  const Output output = call.output();
  absl::Status status;
  ForEachBroadcast(a.shape(), b.shape(), params.output, [&](int64_t i, int64_t j, int64_t to) {
    if (status.ok()) status = Apply(params.function, a, i, b, j, output, to);
  });
  return status;
}

absl::Status Cumsum(const CumsumParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  const AxisView& view = params.input;
  const int64_t step = params.reversed ? -view.inner : view.inner;
  absl::Status status;
  ForEachLane(view, [&](int64_t, int64_t first) {
    int64_t at = params.reversed ? first + (view.extent - 1) * view.inner : first;
    if (params.exclusive) {
      output.Set(at, 0);
    } else {
      output.Copy(at, input, at);
    }
    for (int32_t i = 1; i < view.extent && status.ok(); ++i, at += step) {
      const int64_t term = params.exclusive ? at : at + step;
      status = Apply(NNSL_FUNCTION_ADD, output, at, input, term, output, at + step);
    }
  });
  return status;
}

absl::Status ReduceIntegers(const IntegerReductionParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  const bool wraps = output.type() == Type::kInt32;
  std::vector<bool> is_begun(output.count());
  absl::Status status;
  ForEachIndex(input.shape(), [&](int64_t from, const Index& index) {
    const int64_t to = BroadcastOffset(params.kept, index, params.kept.rank);
    if (!is_begun[to]) {
      output.Copy(to, input, from);
      is_begun[to] = true;
    } else if (const absl::Status step =
                   Apply(params.function, output, to, input, from, output, to);
               !wraps) {
      status.Update(step);
    }
  });
  return status;
}

// The offset in input 0 of the slice that a row of input 1 names.
absl::StatusOr<int64_t> FindSlice(const SlicesParams& params, const Call& call, int64_t row) {
  const Shape data = call.input(0).shape();
  const Input coordinates = call.input(1);
  Index index = {};
  for (int axis = 0; axis < params.length; ++axis) {
    index[axis] = static_cast<int32_t>(coordinates.Integer(row * params.length + axis));
    if (index[axis] < 0 || index[axis] >= data[axis]) {
      return BadData("coordinate ", index[axis], " is outside axis ", axis, " of shape ", data);
    }
  }
  return Offset(data, index);
}

absl::Status GatherSlices(const SlicesParams& params, const Call& call) {
  for (int64_t row = 0; row < params.count; ++row) {
    NNSL_ASSIGN_OR_RETURN(const int64_t first, FindSlice(params, call, row));
    call.output().Copy(row * params.slice, call.input(0), first, params.slice);
  }
  return absl::OkStatus();
}

absl::Status ScatterSlices(const SlicesParams& params, const Call& call) {
  const Input updates = call.input(2);
  const Output output = call.output();
  output.Copy(0, call.input(0), 0, output.count());
  for (int64_t row = 0; row < params.count; ++row) {
    NNSL_ASSIGN_OR_RETURN(const int64_t first, FindSlice(params, call, row));
    if (params.function == NNSL_FUNCTION_REPLACE) {
      output.Copy(first, updates, row * params.slice, params.slice);
      continue;
    }
    for (int64_t i = 0; i < params.slice; ++i) {
      NNSL_RETURN_IF_ERROR(Apply(params.function, output, first + i, updates,
                                 row * params.slice + i, output, first + i));
    }
  }
  return absl::OkStatus();
}

constexpr Kernel kFunctionKernels[] = {
    {ExtensionCode(NNSL_BINARY), Decoded<DecodeFunction, Binary>},
    {ExtensionCode(NNSL_CUMSUM), Decoded<DecodeCumsum, Cumsum>},
    {ExtensionCode(NNSL_REDUCE), Decoded<DecodeIntegerReduction, ReduceIntegers>},
    {ExtensionCode(NNSL_GATHER_ND), Decoded<DecodeGatherNd, GatherSlices>},
    {ExtensionCode(NNSL_SCATTER_ND), Decoded<DecodeScatterNd, ScatterSlices>},
};

}  // namespace

std::span<const Kernel> FunctionKernels() { return kFunctionKernels; }

}  // namespace nnsl::reference
