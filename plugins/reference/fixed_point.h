// The 16-bit arithmetic of Android's quantized LSTMs. Their cell state is judged to the last bit,
// so every rounding here is part of the result.
//
// A number "with n integer bits" is an int16 that counts in units of 2^(n - 15).
#ifndef NNSL_PLUGINS_REFERENCE_FIXED_POINT_H_
#define NNSL_PLUGINS_REFERENCE_FIXED_POINT_H_

#include <cstdint>

namespace nnsl::reference {

// The nearest that a number with no integer bits comes to 1.
inline constexpr int32_t kFixedOne = 32767;

int32_t SaturateTo16Bits(int64_t x);

// x / 2^shift, with ties away from zero.
int64_t RoundingShift(int64_t x, int shift);

// The product, whose integer bits are the sum of the factors'. Ties go up.
int32_t FixedProduct(int32_t a, int32_t b);

// Both give a number with no integer bits.
int32_t FixedSigmoid(int32_t x, int integer_bits);
int32_t FixedTanh(int32_t x, int integer_bits);

// A real factor, as mantissa * 2^(exponent - 31).
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;

  static Multiplier Of(double factor);
  // 1 / sqrt(x), for a positive x.
  static Multiplier InverseRoot(int64_t x);

  // Rounds after the mantissa and again after the exponent. Saturates to 32 bits.
  int32_t operator()(int64_t x) const;
};

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_FIXED_POINT_H_
