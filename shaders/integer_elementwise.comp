// ir::Elementwise in int32.
#version 450

#include "expression.glsl"

// Rounds down. It divides magnitudes, which is defined for every pair but those with a zero b.
ivec4 FloorDivide(ivec4 a, ivec4 b) {
  const uvec4 dividend = uvec4(abs(a));
  const uvec4 divisor = max(uvec4(abs(b)), 1);
  const ivec4 down = ivec4(dividend / divisor);
  const ivec4 up = down + ivec4(notEqual(dividend % divisor, uvec4(0)));
  return mix(mix(down, -up, lessThan(a ^ b, ivec4(0))), ivec4(0), equal(b, ivec4(0)));
}

ivec4 ApplyToIntegers(uint opcode, ivec4 a, ivec4 b, ivec4 c) {
  const ivec4 zero = ivec4(0);
  switch (opcode) {
    case kNegateOpcode: return -a;
    case kAbsOpcode: return abs(a);
    case kNotOpcode: return ivec4(equal(a, zero));
    case kAddOpcode: return a + b;
    case kSubtractOpcode: return a - b;
    case kMultiplyOpcode: return a * b;
    case kDivideOpcode: return FloorDivide(a, b);
    case kMaximumOpcode: return max(a, b);
    case kMinimumOpcode: return min(a, b);
    case kEqualOpcode: return ivec4(equal(a, b));
    case kNotEqualOpcode: return ivec4(notEqual(a, b));
    case kLessOpcode: return ivec4(lessThan(a, b));
    case kLessEqualOpcode: return ivec4(lessThanEqual(a, b));
    case kAndOpcode: return ivec4(notEqual(a, zero)) & ivec4(notEqual(b, zero));
    case kOrOpcode: return ivec4(notEqual(a | b, zero));
    case kSelectOpcode:
    default: return mix(c, b, notEqual(a, zero));
  }
}

void main() {
  Span span;
  if (!ClaimQuad(span)) return;
  ivec4 values[kTableSize];
  ivec4 value = ivec4(0);
  [[unroll]] for (uint i = 0; i < kInstructionCount; ++i) {
    const Instruction instruction = InstructionAt(i);
    if (instruction.opcode == kLoadOpcode) {
      const Tensor tensor = TensorAt(instruction.a);
      value = LoadIntegers(tensor, Broadcast(instruction, Lanes(span)));
      if (tensor.format == kBool) value = min(value, 1);
    } else {
      value = ApplyToIntegers(instruction.opcode, values[instruction.a], values[instruction.b],
                              values[instruction.c]);
    }
    values[i] = value;
  }
  if (kTensorFormat[kOutputSlot] == kInt32) {
    StoreBits(span, uvec4(value));
  } else {
    StoreReals(span, vec4(value));
  }
}
