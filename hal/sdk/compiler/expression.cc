#include "hal/sdk/compiler/expression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "hal/graph/type.h"

namespace nnsl::ir {
namespace {

float Logistic(float x) { return 1 / (1 + std::exp(-x)); }

float Truth(bool condition) { return condition ? 1 : 0; }

}  // namespace

float Evaluate(const Instruction& instruction, float a, float b, float c) {
  const float p = instruction.p;
  const float q = instruction.q;
  const float r = instruction.r;
  switch (instruction.opcode) {
    using enum Opcode;
      // clang-format off
    case kResult:
    case kLoad:        return a;
    case kConstant:    return p;
    case kClamp:       return std::min(std::max(a, p), q);
    case kQuantize:    return std::isnan(a) ? 0 : std::min(std::max(std::round(a / r), p), q) * r;
    case kRoundToHalf: return static_cast<Half>(a);
    case kTruncate:    return std::trunc(a);
    case kFloor:       return std::floor(a);
    case kRound:       return std::nearbyint(a);
    case kNegate:      return -a;
    case kAbs:         return std::abs(a);
    case kNot:         return Truth(a == 0);
    case kExp:         return std::exp(a);
    case kLog:         return std::log(a);
    case kSqrt:        return std::sqrt(a);
    case kRsqrt:       return 1 / std::sqrt(a);
    case kSin:         return std::sin(a);
    case kCos:         return std::cos(a);
    case kLogistic:    return Logistic(a);
    case kTanh:        return std::tanh(a);
    case kElu:         return a > 0 ? a : p * std::expm1(a);
    case kSwish:       return a * Logistic(a);
    case kHardSwish:   return a * std::min(std::max(a + 3, 0.F), 6.F) / 6;
    case kGelu:        return a * std::erfc(-a / std::numbers::sqrt2_v<float>) / 2;
    case kGeluTanh:    return a * Logistic(kGeluTanhScale * (a + kGeluTanhCubic * a * a * a));
    case kAdd:         return a + b;
    case kSubtract:    return a - b;
    case kMultiply:    return a * b;
    case kDivide:      return a / b;
    case kMaximum:     return std::max(a, b);
    case kMinimum:     return std::min(a, b);
    case kPower:       return std::pow(a, b);
    case kPrelu:       return a >= 0 ? a : a * b;
    case kEqual:       return Truth(a == b);
    case kNotEqual:    return Truth(a != b);
    case kLess:        return Truth(a < b);
    case kLessEqual:   return Truth(a <= b);
    case kAnd:         return Truth(a != 0 && b != 0);
    case kOr:          return Truth(a != 0 || b != 0);
    case kSelect:      return a != 0 ? b : c;
      // clang-format on
  }
  return 0;
}

float Evaluate(const Expression& expression, float x) {
  std::array<float, kMaxInstructions> values = {};
  float value = x;
  for (size_t i = 0; i < expression.code.size(); ++i) {
    const Instruction& instruction = expression.code[i];
    const float a = ArgumentCount(instruction.opcode) == 0 ? x : values[instruction.a];
    value = values[i] = Evaluate(instruction, a, values[instruction.b], values[instruction.c]);
  }
  return value;
}

}  // namespace nnsl::ir
