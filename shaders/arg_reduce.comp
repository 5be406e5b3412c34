// ir::Reduce, of the kinds that give a position.
#version 450

#include "lines.glsl"

// Unsigned keys, of which the wanted element has the least. Unlike floats they are exact for int32.
uvec4 LoadKeys(Span span) {
  const Tensor tensor = TensorAt(0);
  ivec4 ordered;
  if (tensor.format == kFloat32 || tensor.format == kFloat16) {
    const ivec4 bits = floatBitsToInt(LoadUnscaled(tensor, Lanes(span)));
    ordered = mix(bits, -(bits & 0x7fffffff), lessThan(bits, ivec4(0)));
  } else {
    ordered = LoadIntegers(tensor, Lanes(span));
  }
  return uvec4(ordered) ^ (kKind == kArgMaximumReduce ? 0x7fffffffu : 0x80000000u);
}

void main() {
  const Line line = ClaimLine();
  const uvec4 none = uvec4(~0u);
  uvec4 least = none;
  uvec4 position = none;
  // A spare lane repeats the last element under a later position, so it never wins.
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const uvec4 keys = LoadKeys(StepOf(line, step));
    const uvec4 here = kContiguous ? 4 * step + kLane : uvec4(step);
    position = step == line.slice ? here : mix(position, here, lessThan(keys, least));
    least = min(least, keys);
  }
  const bvec4 winner = equal(least, Combine(kKind, line, least));
  position = Combine(kKind, line, mix(none, position, winner));
  if (Leads(line)) StoreBits(line.reduced, position);
}
