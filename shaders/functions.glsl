// Functions that GLSL lacks, or that Vulkan lets a device compute less exactly than NNAPI needs.
#ifndef NNSL_SHADERS_FUNCTIONS_GLSL_
#define NNSL_SHADERS_FUNCTIONS_GLSL_

const float kInfinity = uintBitsToFloat(0x7f800000);
const float kNan = uintBitsToFloat(0x7fc00000);
const float kLog2E = 1.44269504;

// x * 2^n for a whole n, in two steps so that it overflows and underflows as arithmetic does.
vec4 TimesPowerOfTwo(vec4 x, vec4 n) {
  const ivec4 whole = ivec4(clamp(n, -252, 254));
  const ivec4 part = whole >> 1;
  precise const vec4 result =
      x * intBitsToFloat((part + 127) << 23) * intBitsToFloat((whole - part + 127) << 23);
  return result;
}

// The error of exp grows with its argument. With x = n ln 2 + r, the argument stays small. ln 2 is
// split so that its product with n is exact.
vec4 Exp(vec4 x) {
  const vec4 limited = clamp(x, -110, 90);
  const vec4 n = roundEven(limited * kLog2E);
  precise const vec4 r = limited - n * 0.693359375 + n * 2.12194440e-4;
  return mix(TimesPowerOfTwo(exp(r), n), x, isnan(x));
}

// log is undefined where x is not positive.
vec4 Log(vec4 x) {
  const vec4 special = mix(vec4(kNan), vec4(-kInfinity), equal(x, vec4(0)));
  return mix(special, log(x), greaterThan(x, vec4(0)));
}

// sin(x + phase * pi). GLSL's own may be off by 2^-11. This is the Taylor series of what is left
// after n pi, with pi in three parts.
vec4 Sin(vec4 x, float phase) {
  const vec4 n = roundEven(x * 0.318309886 + phase);
  const vec4 m = n - phase;
  precise const vec4 r = x - m * 3.140625 - m * 9.67502594e-4 - m * 1.50995799e-7;
  const vec4 s = r * r;
  const vec4 tail = 1 / 120.0 + s * (-1 / 5040.0 + s * (1 / 362880.0 - s / 39916800.0));
  return (r + r * s * (-1 / 6.0 + s * tail)) * (1 - 4 * fract(n * 0.5));
}

// The error of a division is up to 2.5 units in the last place, and a floor may follow. One step of
// Newton's method makes whole quotients exact.
vec4 Divide(vec4 a, vec4 b) {
  precise const vec4 estimate = a / b;
  precise const vec4 refined = estimate + fma(-estimate, b, a) / b;
  return mix(estimate, refined, lessThan(abs(refined), vec4(kInfinity)));
}

// |a|^b. With a = m 2^e and m near 1, the exponent is b e + b log2(m). The first term, which can be
// large, is exact once b is split in two, and its whole part needs no rounding at all.
vec4 PowerOfMagnitude(vec4 a, vec4 b) {
  const ivec4 bits = floatBitsToInt(abs(a));
  const ivec4 e = (bits - floatBitsToInt(0.70710678)) >> 23;
  const vec4 m = intBitsToFloat(bits - (e << 23));
  // log2(m) = 2 / ln 2 * atanh(t), which keeps its relative precision near m = 1.
  const vec4 t = (m - 1) / (m + 1);
  const vec4 s = t * t;
  const vec4 log2_m = t * (2.88539008 + s * (0.961796694 + s * (0.577078016 +
                                        s * (0.412198583 + s * 0.320598898))));
  const vec4 b_high = intBitsToFloat(floatBitsToInt(b) & ~0xfff);
  precise const vec4 exact = b_high * e;
  precise const vec4 rest = (b - b_high) * e + b * log2_m;
  const vec4 n = roundEven(exact + rest);
  precise const vec4 fraction = (exact - n) + rest;
  return TimesPowerOfTwo(exp2(clamp(fraction, -1, 1)), n);
}

// As C's pow, where GLSL's is undefined unless the base is positive.
vec4 Power(vec4 a, vec4 b) {
  vec4 result = PowerOfMagnitude(a, b);
  const vec4 extreme = mix(vec4(0), vec4(kInfinity), equal(isinf(a), greaterThan(b, vec4(0))));
  result = mix(result, extreme, notEqual(equal(a, vec4(0)), isinf(a)));
  const vec4 sign_of_power = mix(vec4(kNan), 1 - 4 * fract(b * 0.5), equal(b, floor(b)));
  result = mix(result, result * sign_of_power, lessThan(a, vec4(0)));
  result = mix(result, a, isnan(a));
  return mix(result, vec4(1), equal(b, vec4(0)));
}

// Where exp is inexact this is flat, so the device's own will do.
vec4 Logistic(vec4 x) { return 1 / (1 + exp(min(-x, 87))); }

// Some devices' tanh overflows to NaN. Near zero the formula cancels, and the series takes over.
vec4 Tanh(vec4 x) {
  const vec4 s = x * x;
  const vec4 series = x + x * s * (-1 / 3.0 + s * (2 / 15.0 - s * (17 / 315.0)));
  return mix(2 * Logistic(2 * x) - 1, series, lessThan(s, vec4(0.04)));
}

// The normal distribution, from Abramowitz and Stegun's formula 7.1.26 (error under 1.5e-7).
vec4 NormalDistribution(vec4 x) {
  const vec4 z = abs(x) * 0.707106781;
  const vec4 t = 1 / (1 + 0.3275911 * z);
  const vec4 series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 +
                                         t * (-1.453152027 + t * 1.061405429))));
  const vec4 tail = 0.5 * series * exp(-z * z);
  return mix(1 - tail, tail, lessThan(x, vec4(0)));
}

#endif  // NNSL_SHADERS_FUNCTIONS_GLSL_
