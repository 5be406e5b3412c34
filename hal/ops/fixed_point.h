// The 16-bit arithmetic of Android's quantized LSTMs. Their cell state is judged to the last bit,
// so every rounding here is part of the result.
//
// A number "with n integer bits" is an int16 that counts in units of 2^(n - 15).
#ifndef NNSL_HAL_OPS_FIXED_POINT_H_
#define NNSL_HAL_OPS_FIXED_POINT_H_

#include <algorithm>
#include <cstdint>

namespace nnsl {

// The nearest that a number with no integer bits comes to 1.
inline constexpr int32_t kFixedOne = 32767;

inline int32_t SaturateTo16Bits(int64_t x) {
  return static_cast<int32_t>(std::clamp<int64_t>(x, INT16_MIN, INT16_MAX));
}

inline int32_t SaturateTo32Bits(int64_t x) {
  return static_cast<int32_t>(std::clamp<int64_t>(x, INT32_MIN, INT32_MAX));
}

// x / 2^shift, with ties away from zero.
inline int64_t RoundingShift(int64_t x, int shift) {
  return shift == 0 ? x : (x + (int64_t{1} << (shift - 1)) + (x >> 63)) >> shift;
}

// The product, whose integer bits are the sum of the factors'. Ties go up.
inline int32_t FixedProduct(int32_t a, int32_t b) {
  return SaturateTo16Bits((int64_t{a} * b + (1 << 14)) >> 15);
}

// Both give a number with no integer bits.
int32_t FixedSigmoid(int32_t x, int integer_bits);
int32_t FixedTanh(int32_t x, int integer_bits);

// A real factor that is not negative, as mantissa * 2^(exponent - 31) with a mantissa up to 2^31.
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;

  static Multiplier Of(double factor);
  // 1 / sqrt(x), for a positive x.
  static Multiplier InverseRoot(int64_t x);

  // Rounds after the mantissa and again after the exponent. Saturates to 32 bits.
  int32_t operator()(int64_t x) const {
    int64_t raised = SaturateTo32Bits(x);
    if (exponent > 0) raised = SaturateTo32Bits(raised << exponent);
    const int64_t product = (raised * mantissa + (int64_t{1} << 30)) >> 31;
    return static_cast<int32_t>(RoundingShift(product, std::clamp(-exponent, 0, 62)));
  }
};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_FIXED_POINT_H_
