#include "hal/ops/fixed_point.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

namespace nnsl {
namespace {

TEST(FixedPoint, SigmoidAndTanhFollowTheRealFunctions) {
  constexpr double kTolerance = 0x1p-11;  // The division keeps only 13 fraction bits.
  for (int integer_bits = 0; integer_bits <= 6; ++integer_bits) {
    for (int32_t x = -32768; x <= 32767; ++x) {
      const double real = std::ldexp(x, integer_bits - 15);
      ASSERT_NEAR(std::ldexp(FixedSigmoid(x, integer_bits), -15), 1 / (1 + std::exp(-real)),
                  kTolerance)
          << real;
      ASSERT_NEAR(std::ldexp(FixedTanh(x, integer_bits), -15), std::tanh(real), kTolerance) << real;
    }
  }
}

TEST(FixedPoint, MultiplierRoundsAndSaturates) {
  EXPECT_EQ(Multiplier::Of(0.3)(1000), 300);
  EXPECT_EQ(Multiplier::Of(0.25)(-6), -2);
  EXPECT_EQ(Multiplier::Of(1e-30)(INT32_MAX), 0);
  EXPECT_GT(Multiplier::Of(1e30)(1000), kFixedOne);
  EXPECT_EQ(Multiplier::InverseRoot(1'000'000)(5000), 5);
}

TEST(FixedPoint, MultiplierIsExactOverTheWholeRange) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    const int64_t mantissa = std::uniform_int_distribution<int64_t>(1 << 30, INT32_MAX)(random);
    const int exponent = std::uniform_int_distribution(-40, 30)(random);
    const Multiplier multiplier = Multiplier::Of(std::ldexp(mantissa, exponent - 31));
    const auto any = static_cast<int32_t>(random());
    for (const int32_t x : {any, any >> round % 32, INT32_MIN, INT32_MAX}) {
      const int64_t raised = SaturateTo32Bits(int64_t{x} << std::max(exponent, 0));
      const int64_t product = (raised * mantissa + (1 << 30)) >> 31;
      ASSERT_EQ(multiplier(x), RoundingShift(product, std::max(-exponent, 0)))
          << x << " * " << mantissa << " * 2^" << exponent - 31;
    }
  }
}

}  // namespace
}  // namespace nnsl
