// Elementwise arithmetic as data: the body of an elementwise node, and the epilogue of any other.
#ifndef NNSL_HAL_SDK_COMPILER_EXPRESSION_H_
#define NNSL_HAL_SDK_COMPILER_EXPRESSION_H_

#include <cstdint>
#include <vector>

namespace nnsl::ir {

// Below, a, b and c are an instruction's arguments and p, q and r its parameters. Truth is 1 and
// falsehood 0; any argument but 0 counts as true.
enum class Opcode : int32_t {
  // No argument.
  kResult,    // What the node itself computed, before it is rounded to any type.
  kLoad,      // The node's input number `input`, broadcast to the output's shape, and dequantized.
  kConstant,  // p
  // One argument.
  kClamp,        // min(max(a, p), q)
  kQuantize,     // min(max(round(a / r), p), q) * r: a quantized tensor that was fused away.
  kRoundToHalf,  // The nearest float16.
  kTruncate,     // Towards zero.
  kFloor,
  kRound,  // To the nearest integer, and of two the even one.
  kNegate,
  kAbs,
  kNot,
  kExp,
  kLog,
  kSqrt,
  kRsqrt,
  kSin,
  kCos,
  kLogistic,
  kTanh,
  kElu,        // a > 0 ? a : p * (exp(a) - 1)
  kSwish,      // a * logistic(a)
  kHardSwish,  // a * min(max(a + 3, 0), 6) / 6
  kGelu,       // a * (1 + erf(a / sqrt(2))) / 2
  kGeluTanh,   // a * (1 + tanh(sqrt(2 / pi) * (a + 0.044715 * a^3))) / 2
  // Two arguments.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  // Among integers it rounds down, and a zero divisor gives 0.
  kMaximum,
  kMinimum,
  kPower,  // As std::pow, so a negative base with a whole exponent is fine.
  kPrelu,  // a >= 0 ? a : a * b
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kAnd,
  kOr,
  // Three arguments.
  kSelect,  // a ? b : c
};

// Since (1 + tanh(y)) / 2 is logistic(2y), kGeluTanh is a * logistic(scale * (a + cubic * a^3)).
inline constexpr float kGeluTanhScale = 1.5957691216F;
inline constexpr float kGeluTanhCubic = 0.044715F;

constexpr int ArgumentCount(Opcode opcode) {
  if (opcode < Opcode::kClamp) return 0;
  if (opcode < Opcode::kAdd) return 1;
  return opcode < Opcode::kSelect ? 2 : 3;
}

struct Instruction {
  Opcode opcode;
  int a = 0;  // Each argument is the position of an earlier instruction.
  int b = 0;
  int c = 0;
  int input = 0;
  float p = 0;
  float q = 0;
  float r = 0;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

// Fusion keeps expressions within these limits, so that a back end can use fixed tables.
inline constexpr int kMaxInstructions = 16;
inline constexpr int kMaxLoads = 4;

// Straight-line code, whose value is that of its last instruction. Storing the value converts it to
// the output's type: quantized and integer types round to nearest and saturate, and bool is != 0.
struct Expression {
  std::vector<Instruction> code;
  // Whether values are wrapping int32 instead of float32. If so, the only opcodes are kLoad,
  // kNegate, kAbs, kNot, kSelect and those with two arguments other than kPower and kPrelu.
  bool integer = false;

  // Appends an instruction and returns its position.
  int Emit(const Instruction& instruction) {
    code.push_back(instruction);
    return static_cast<int>(code.size()) - 1;
  }
  int Load(int input) { return Emit({.opcode = Opcode::kLoad, .input = input}); }

  // Whether it only loads one input, so that storing the value converts that input's type.
  bool is_conversion() const { return code.size() == 1 && code[0].opcode == Opcode::kLoad; }
};

// The value of a float32 instruction that has arguments. This is what each opcode means.
float Evaluate(const Instruction& instruction, float a, float b = 0, float c = 0);

// The value of a float32 expression in which kResult and every kLoad are `x`.
float Evaluate(const Expression& expression, float x);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_EXPRESSION_H_
