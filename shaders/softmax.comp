// ir::Softmax.
#version 450

#include "expression.glsl"
#include "lines.glsl"

// beta * x, less its maximum. Subtracting before multiplying keeps close values apart.
vec4 Exponents(Span span, vec4 peak) {
  return abs(kBeta) * (sign(kBeta) * LoadReals(TensorAt(0), Lanes(span)) - peak);
}

void main() {
  const Line line = ClaimLine();
  const vec4 peak = Reduce(kMaximumReduce, line, sign(kBeta));
  vec4 total = vec4(0);
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    total += Masked(span, exp(Exponents(span, peak)), 0);
  }
  total = Combine(kSumReduce, line, total);
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    const vec4 exponents = Exponents(span, peak);
    Finish(span, kLogarithm ? exponents - log(total) : exp(exponents) / total);
  }
}
