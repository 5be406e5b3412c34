// ir::Normalize, of the kinds that take whole lines.
#version 450

#include "expression.glsl"
#include "lines.glsl"

void main() {
  const Line line = ClaimLine();
  const Tensor tensor = TensorAt(0);
  const bool standard = kKind == kStandardNormalize;
  const vec4 mean = standard ? Reduce(kSumReduce, line, 1) / kExtent : vec4(0);
  vec4 squares = vec4(0);
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    const vec4 deviation = Masked(span, LoadReals(tensor, Lanes(span)) - mean, 0);
    squares += deviation * deviation;
  }
  squares = Combine(kSumReduce, line, squares);
  const vec4 factor = standard ? kAlpha * inversesqrt(squares / kExtent + kEpsilon)
                               : 1 / max(sqrt(squares), kEpsilon);
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    Finish(span, (LoadReals(tensor, Lanes(span)) - mean) * factor + (standard ? kBeta : 0));
  }
}
