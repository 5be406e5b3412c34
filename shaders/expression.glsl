// Evaluates an ir::Expression that is held in specialization constants. It reads as an interpreter,
// but the driver unrolls the loop and folds the switch, which leaves straight-line code.
#ifndef NNSL_SHADERS_EXPRESSION_GLSL_
#define NNSL_SHADERS_EXPRESSION_GLSL_

#include "functions.glsl"
#include "tensor.glsl"

struct Instruction {
  uint opcode;
  uint a;
  uint b;
  uint c;
};

Instruction InstructionAt(uint position) {
  const uvec4 bytes = (uvec4(kInstruction[position]) >> (8 * kLane)) & 0xff;
  return Instruction(bytes.x, bytes.y, bytes.z, bytes.w);
}

// Where a load finds its values for these elements of the output.
uvec4 Broadcast(Instruction load, uvec4 output_indices) {
  uvec4 indices = uvec4(0);
  uint stride = 1;
  [[unroll]] for (uint run = 0; run < kMaxRuns; ++run) {
    const uint extent = kRunExtent[load.b + run];
    if (extent != 0) {
      indices += output_indices / kRunPeriod[load.b + run] % extent * stride;
      stride *= extent;
    }
  }
  return indices;
}

vec4 Apply(uint opcode, vec4 a, vec4 b, vec4 c, float p, float q, float r) {
  const vec4 zero = vec4(0);
  switch (opcode) {
    case kClampOpcode: return min(max(a, p), q);
    case kQuantizeOpcode: return min(max(RoundAway(a / r), p), q) * r;
    case kRoundToHalfOpcode: return UnpackHalves(PackHalves(a));
    case kTruncateOpcode: return trunc(a);
    case kFloorOpcode: return floor(a);
    case kRoundOpcode: return roundEven(a);
    case kNegateOpcode: return -a;
    case kAbsOpcode: return abs(a);
    case kNotOpcode: return vec4(equal(a, zero));
    case kExpOpcode: return Exp(a);
    case kLogOpcode: return Log(a);
    case kSqrtOpcode: return sqrt(a);
    case kRsqrtOpcode: return inversesqrt(a);
    case kSinOpcode: return Sin(a, 0);
    case kCosOpcode: return Sin(a, 0.5);
    case kLogisticOpcode: return Logistic(a);
    case kTanhOpcode: return Tanh(a);
    case kEluOpcode: return mix(p * (exp(a) - 1), a, greaterThan(a, zero));
    case kSwishOpcode: return a * Logistic(a);
    case kHardSwishOpcode: return a * clamp(a + 3, 0, 6) / 6;
    case kGeluOpcode: return a * NormalDistribution(a);
    case kGeluTanhOpcode: return a * Logistic(1.59576912 * (a + 0.044715 * a * a * a));
    case kAddOpcode: return a + b;
    case kSubtractOpcode: return a - b;
    case kMultiplyOpcode: return a * b;
    case kDivideOpcode: return Divide(a, b);
    case kMaximumOpcode: return max(a, b);
    case kMinimumOpcode: return min(a, b);
    case kPowerOpcode: return Power(a, b);
    case kPreluOpcode: return mix(a * b, a, greaterThanEqual(a, zero));
    case kEqualOpcode: return vec4(equal(a, b));
    case kNotEqualOpcode: return vec4(notEqual(a, b));
    case kLessOpcode: return vec4(lessThan(a, b));
    case kLessEqualOpcode: return vec4(lessThanEqual(a, b));
    case kAndOpcode: return mix(zero, vec4(notEqual(b, zero)), notEqual(a, zero));
    case kOrOpcode: return mix(vec4(notEqual(b, zero)), vec4(1), notEqual(a, zero));
    case kSelectOpcode: return mix(c, b, notEqual(a, zero));
    case kConstantOpcode:
    default: return vec4(p);
  }
}

// Applies instructions [first, last) to what was computed for a span of the output.
vec4 Evaluate(uint first, uint last, Span span, vec4 result) {
  vec4 values[kTableSize];
  vec4 value = result;
  [[unroll]] for (uint i = first; i < last; ++i) {
    const Instruction instruction = InstructionAt(i);
    if (instruction.opcode == kResultOpcode) {
      value = result;
    } else if (instruction.opcode == kLoadOpcode) {
      value = LoadReals(TensorAt(instruction.a), Broadcast(instruction, Lanes(span)));
    } else {
      value = Apply(instruction.opcode, values[instruction.a], values[instruction.b],
                    values[instruction.c], kParameterP[i], kParameterQ[i], kParameterR[i]);
    }
    values[i - first] = value;
  }
  return value;
}

// Applies the node's expression, and stores that.
void Finish(Span span, vec4 result) {
  StoreReals(span, Evaluate(kFirstInstruction, kInstructionCount, span, result));
}

#endif  // NNSL_SHADERS_EXPRESSION_GLSL_
