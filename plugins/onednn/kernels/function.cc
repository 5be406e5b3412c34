// The functions of two tensors that may fail, or that expressions lack. The units are the
// output's elements.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "plugins/onednn/kernels/broadcast.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/simd/functions.h"

namespace nnsl::cpu {
namespace {

template <typename Number>
bool SignsDiffer(Number remainder, Number divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

// False if the result does not exist or does not fit.
template <NnslFunction kFunction, typename Integer>
bool OfIntegers(Integer a, Integer b, Integer& result) {
  if constexpr (kFunction == NNSL_FUNCTION_ADD) return !__builtin_add_overflow(a, b, &result);
  if constexpr (kFunction == NNSL_FUNCTION_SUBTRACT) return !__builtin_sub_overflow(a, b, &result);
  if constexpr (kFunction == NNSL_FUNCTION_MULTIPLY) return !__builtin_mul_overflow(a, b, &result);
  if constexpr (kFunction >= NNSL_FUNCTION_DIVIDE && kFunction <= NNSL_FUNCTION_FLOOR_MODULO) {
    result = 0;
    if (b == 0) return false;
    if (b == -1)
      return kFunction == NNSL_FUNCTION_FLOOR_MODULO || !__builtin_sub_overflow(0, a, &result);
    const bool rounds_up = kFunction != NNSL_FUNCTION_DIVIDE && SignsDiffer(a % b, b);
    result = kFunction == NNSL_FUNCTION_FLOOR_MODULO ? a % b + (rounds_up ? b : 0)
                                                     : a / b - (rounds_up ? 1 : 0);
  } else if constexpr (kFunction == NNSL_FUNCTION_XOR) {
    result = a ^ b;
  } else {
    result = a >> std::clamp<Integer>(b, 0, std::numeric_limits<Integer>::digits);
  }
  return true;
}

template <NnslFunction kFunction>
float OfFloats(float a, float b) {
  if constexpr (kFunction == NNSL_FUNCTION_ADD) return a + b;
  if constexpr (kFunction == NNSL_FUNCTION_SUBTRACT) return a - b;
  if constexpr (kFunction == NNSL_FUNCTION_MULTIPLY) return a * b;
  if constexpr (kFunction == NNSL_FUNCTION_DIVIDE) return a / b;
  if constexpr (kFunction == NNSL_FUNCTION_FLOOR_DIVIDE) return std::floor(a / b);
  if constexpr (kFunction == NNSL_FUNCTION_ATAN2) return std::atan2(a, b);
  const float remainder = std::fmod(a, b);
  return SignsDiffer(remainder, b) ? remainder + b : remainder;
}

template <typename Number, NnslFunction kFunction>
bool ApplyOneByOne(const Number* a, const Number* b, int64_t count, Number* to) {
  bool fits = true;
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (kFunction == NNSL_FUNCTION_MINIMUM) {
      to[i] = std::min(a[i], b[i]);
    } else if constexpr (kFunction == NNSL_FUNCTION_MAXIMUM) {
      to[i] = std::max(a[i], b[i]);
    } else if constexpr (kFunction == NNSL_FUNCTION_COMPARE) {
      to[i] = static_cast<Number>((a[i] > b[i]) - (a[i] < b[i]));
    } else if constexpr (kFunction == NNSL_FUNCTION_REPLACE) {
      to[i] = b[i];
    } else if constexpr (std::is_integral_v<Number>) {
      fits &= OfIntegers<kFunction>(a[i], b[i], to[i]);
    } else {
      to[i] = OfFloats<kFunction>(a[i], b[i]);
    }
  }
  return fits;
}

template <typename Number, NnslFunction kFunction>
bool ApplyToSpan(const Number* a, const Number* b, int64_t count, Number* to) {
  constexpr bool kHasVectors =
      std::is_same_v<Number, float>
          ? kFunction == NNSL_FUNCTION_FLOOR_MODULO || kFunction == NNSL_FUNCTION_ATAN2
          : std::is_same_v<Number, int32_t> &&
                (kFunction <= NNSL_FUNCTION_FLOOR_MODULO || kFunction >= NNSL_FUNCTION_XOR);
  if constexpr (kHasVectors) {
    bool fits = true;
    simd::ApplyMostly(
        count,
        [&](size_t i) { return simd::ApplyFunction(kFunction, a + i, b + i, count - i, to + i); },
        [&](size_t i, int64_t some) {
          fits &= ApplyOneByOne<Number, kFunction>(a + i, b + i, some, to + i);
        });
    return fits;
  } else {
    return ApplyOneByOne<Number, kFunction>(a, b, count, to);
  }
}

template <typename Number>
class Function final : public Kernel {
 public:
  explicit Function(const KernelSource& source)
      : apply_(Find(source.node.as<ir::Function>()->function,
                    std::make_integer_sequence<int, NNSL_FUNCTION_SHIFT_RIGHT + 1>())),
        a_(source.input(0), source.output().shape),
        b_(source.input(1), source.output().shape) {
    traits_ = {.name = "function",
               .units = source.output().shape.count(),
               .unit_multiple = kVectorBytes,
               .access = {Access::kWhole, Access::kWhole},
               .cycles = 4.0 * static_cast<double>(source.output().shape.count()),
               .failure = "an integer is divided by zero, or a result does not fit"};
    ReserveScratch(2 * kBlockBytes);
  }

  bool Run(const Task& task) const override {
    constexpr int64_t kElements = kBlockBytes / sizeof(Number);
    for (int64_t first = task.units.begin; first < task.units.end; first += kElements) {
      const Range block = {first, std::min(first + kElements, task.units.end)};
      const auto fetch = [&](const BroadcastInput& input, int position) {
        return reinterpret_cast<const Number*>(input.Fetch(
            task.Input<void>(position), block, task.Scratch<std::byte>(position * kBlockBytes)));
      };
      if (!apply_(fetch(a_, 0), fetch(b_, 1), block.size(), task.Output<Number>() + first))
        return false;
    }
    return true;
  }

 private:
  using Apply = bool (*)(const Number*, const Number*, int64_t, Number*);
  static constexpr int64_t kBlockBytes = 4096;

  template <int... kFunctions>
  static Apply Find(NnslFunction function, std::integer_sequence<int, kFunctions...>) {
    return std::array<Apply, sizeof...(kFunctions)>{
        ApplyToSpan<Number, static_cast<NnslFunction>(kFunctions)>...}[function];
  }

  Apply apply_;
  BroadcastInput a_;
  BroadcastInput b_;
};

}  // namespace

KernelPointer MakeFunction(const KernelSource& source) {
  if (source.output().type == Type::kInt64) return std::make_unique<Function<int64_t>>(source);
  if (source.output().type == Type::kInt32) return std::make_unique<Function<int32_t>>(source);
  return std::make_unique<Function<float>>(source);
}

}  // namespace nnsl::cpu
