#include "hal/ops/fixed_point.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

namespace nnsl {
namespace {

constexpr int kFractionBits = 15;

int32_t Constant(double real, int integer_bits = 0) {
  return static_cast<int32_t>(std::lround(std::ldexp(real, kFractionBits - integer_bits)));
}

// The same number with fewer integer bits.
int32_t DropIntegerBits(int32_t x, int bits) { return SaturateTo16Bits(int64_t{x} << bits); }

int32_t Halve(int32_t x, int times = 1) { return static_cast<int32_t>(RoundingShift(x, times)); }

// exp(x) for x in [-1/4, 0), by four terms of the series around -1/8.
int32_t ExpOfQuarter(int32_t x) {
  const int32_t centre = Constant(std::exp(-0.125));
  const int32_t d = x + Constant(0.125);
  const int32_t d2 = FixedProduct(d, d);
  const int32_t d3 = FixedProduct(d2, d);
  const int32_t d4 = FixedProduct(d2, d2);
  const int32_t tail = Halve(FixedProduct(Halve(d4, 2) + d3, Constant(1.0 / 3)) + d2);
  return SaturateTo16Bits(centre + FixedProduct(centre, d + tail));
}

// exp(-x) for x > 0: the remainder after whole quarters, times a factor for each bit of their
// count.
int32_t ExpOfNegative(int32_t x, int integer_bits) {
  static const auto kFactors = [] {
    std::array<int32_t, kFractionBits + 1> factors;
    for (int bit = 0; bit <= kFractionBits; ++bit) {
      factors[bit] = Constant(std::exp(-std::ldexp(0.25, bit)));
    }
    return factors;
  }();
  const int32_t quarter = 1 << (kFractionBits - 2 - integer_bits);
  const int32_t quarters = (x - 1) / quarter;
  int32_t result = ExpOfQuarter(DropIntegerBits(quarters * quarter - x, integer_bits));
  for (int bit = 0; quarters >> bit != 0; ++bit) {
    if ((quarters >> bit & 1) != 0) result = FixedProduct(result, kFactors[bit]);
  }
  return result;
}

// 2 / (1 + x) for x in [0, 1), with two integer bits, by three steps of Newton's method.
int32_t TwoOverOnePlus(int32_t x) {
  const int32_t divisor = Halve(x + kFixedOne);
  int32_t estimate = Constant(48.0 / 17, 2) + FixedProduct(divisor, Constant(-32.0 / 17, 2));
  for (int step = 0; step < 3; ++step) {
    const int32_t error = Constant(1, 2) - FixedProduct(divisor, estimate);
    estimate += DropIntegerBits(FixedProduct(estimate, error), 2);
  }
  return estimate;
}

}  // namespace

int32_t FixedSigmoid(int32_t x, int integer_bits) {
  if (x == 0) return Constant(0.5);
  const int32_t positive =
      DropIntegerBits(TwoOverOnePlus(ExpOfNegative(std::abs(x), integer_bits)), 1);
  return x > 0 ? positive : kFixedOne - positive;
}

// tanh(x) = 2 / (1 + exp(-2x)) - 1, and one more integer bit doubles x.
int32_t FixedTanh(int32_t x, int integer_bits) {
  if (x == 0) return 0;
  const int32_t quotient = TwoOverOnePlus(ExpOfNegative(std::abs(x), integer_bits + 1));
  const int32_t positive = DropIntegerBits(quotient - Constant(1, 2), 2);
  return x > 0 ? positive : -positive;
}

// A smaller exponent than -31 leaves nothing of any product.
Multiplier::Multiplier(int64_t mantissa, int exponent)
    : mantissa_(exponent < -31 ? 0 : mantissa),
      left_(std::max(exponent, 0)),
      most_(INT32_MAX >> left_),
      right_(std::clamp(-exponent, 0, 31)),
      half_((uint32_t{1} << right_) / 2) {}

Multiplier Multiplier::Of(double factor) {
  constexpr double kLargest = 0x1p30;  // Anything but 0 saturates long before.
  int exponent = 0;
  const double fraction = std::frexp(factor < kLargest ? factor : kLargest, &exponent);
  return {std::llround(std::ldexp(fraction, 31)), exponent};
}

// Android leaves this mantissa between 1/8 and 1/4 or so, which moves the first rounding.
Multiplier Multiplier::InverseRoot(int64_t x) {
  const int shift = std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(x))) - 6, 0) / 2;
  return {std::llround(std::ldexp(1 / std::sqrt(static_cast<double>(x)), 31 + shift)), -shift};
}

}  // namespace nnsl
