// The 16-bit arithmetic of Android's quantized LSTMs. Their cell state is judged to the last bit,
// so every rounding here is part of the result.
//
// A number "with n integer bits" is an int16 that counts in units of 2^(n - 15).
#ifndef NNSL_HAL_OPS_FIXED_POINT_H_
#define NNSL_HAL_OPS_FIXED_POINT_H_

#include <algorithm>
#include <concepts>
#include <cstdint>

namespace nnsl {

// The nearest that a number with no integer bits comes to 1.
inline constexpr int32_t kFixedOne = 32767;

template <std::signed_integral Integer>
int32_t SaturateTo16Bits(Integer x) {
  return static_cast<int32_t>(std::clamp<Integer>(x, INT16_MIN, INT16_MAX));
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

// A real factor that is not negative.
class Multiplier {
 public:
  Multiplier() = default;
  static Multiplier Of(double factor);
  // 1 / sqrt(x), for a positive x.
  static Multiplier InverseRoot(int64_t x);

  // A positive exponent is applied first, and saturates. Ties go up after the mantissa, and away
  // from zero after a negative exponent. It is in terms that even SSE2 has, so that loops over it
  // vectorise: the one wide product is unsigned, of x + 2^31.
  int32_t operator()(int32_t x) const {
    const int32_t raised = x > most_ ? INT32_MAX : x < ~most_ ? INT32_MIN : x << left_;
    const uint64_t wide = uint64_t{static_cast<uint32_t>(raised) ^ kSignBit} * mantissa_;
    const uint32_t product = static_cast<uint32_t>((wide + kSignBit / 2) >> 31) - mantissa_;
    const uint32_t sign = static_cast<int32_t>(product) >> 31;
    const uint32_t magnitude = ((product ^ sign) - sign + half_) >> right_;
    return static_cast<int32_t>((magnitude ^ sign) - sign);
  }

 private:
  static constexpr uint32_t kSignBit = uint32_t{1} << 31;

  // mantissa * 2^(exponent - 31), with a mantissa of up to 2^31.
  Multiplier(int64_t mantissa, int exponent);

  uint32_t mantissa_ = 0;
  int left_ = 0;
  int32_t most_ = INT32_MAX;  // That can be shifted left.
  int right_ = 0;
  uint32_t half_ = 0;
};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_FIXED_POINT_H_
