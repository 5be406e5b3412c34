// ir::Reduce, of the kinds that give a value.
#version 450

#include "expression.glsl"
#include "lines.glsl"

uvec4 ReduceIntegers(Line line) {
  const uvec4 neutral = uvec4(kKind == kMaximumReduce   ? 0x80000000u
                              : kKind == kMinimumReduce ? 0x7fffffffu
                              : kKind == kProductReduce ? 1u
                                                        : 0u);
  uvec4 result = neutral;
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    const uvec4 values = LoadBits(TensorAt(0), Lanes(span));
    result = Fold(kKind, result, mix(neutral, values, lessThan(kLane, uvec4(span.count))));
  }
  return Combine(kKind, line, result);
}

void main() {
  const Line line = ClaimLine();
  if (TensorAt(0).format == kInt32) {
    const uvec4 result = ReduceIntegers(line);
    if (Leads(line)) StoreBits(line.reduced, result);
    return;
  }
  const vec4 result = Reduce(kKind, line, 1);
  if (Leads(line)) Finish(line.reduced, kKind == kMeanReduce ? result / kExtent : result);
}
