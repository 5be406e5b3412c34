// For shaders that combine the elements along the extent of [outer, extent, inner].
//
// kSlices threads share a Line, each taking every kSlices-th step along it. A step is a quad that
// is contiguous in memory: four elements of one line when inner is 1, and otherwise one element of
// each of four lines. Neighbouring threads always read neighbouring quads.
#ifndef NNSL_SHADERS_LINES_GLSL_
#define NNSL_SHADERS_LINES_GLSL_

#include "functions.glsl"
#include "tensor.glsl"

const bool kContiguous = kInner == 1;
const uint kSteps = kContiguous ? (kExtent + 3) / 4 : kExtent;
const uint kLinesPerGroup = kThreads / kSlices;

shared uvec4 partial_results[kThreads];

struct Line {
  uint first;    // The input element at which it begins.
  uint slice;    // This thread's.
  uint steps;    // 0 for a spare thread, which only keeps the others company at barriers.
  Span reduced;  // Its place in an output of [outer, inner].
};

Line ClaimLine() {
  const uint thread = gl_LocalInvocationIndex;
  const uint line = GroupIndex() * kLinesPerGroup +
                    (kContiguous ? thread / kSlices : thread % kLinesPerGroup);
  const uint quads = (kInner + 3) / 4;
  const uint outer = line / quads;
  const uint inner = line % quads * 4;
  return Line(outer * kExtent * kInner + inner,
              kContiguous ? thread % kSlices : thread / kLinesPerGroup,
              outer < kOuter ? kSteps : 0, Span(outer * kInner + inner, CountBelow(inner, kInner)));
}

// Whether this thread is the one to store what its line was reduced to.
bool Leads(Line line) { return line.slice == 0 && line.steps != 0; }

Span StepOf(Line line, uint step) {
  return kContiguous ? Span(line.first + 4 * step, CountBelow(4 * step, kExtent))
                     : Span(line.first + step * kInner, line.reduced.count);
}

// The values, with `spare` in the lanes that the span does not fill.
vec4 Masked(Span span, vec4 values, float spare) {
  return mix(vec4(spare), values, lessThan(kLane, uvec4(span.count)));
}

// One step of a reduction of the given ir::Reduce kind. The kArg kinds take the least of unsigned
// integers; the others work on int32 if that is the input's type, and else on the bits of floats.
uvec4 Fold(uint kind, uvec4 left, uvec4 right) {
  if (kind >= kArgMaximumReduce) return min(left, right);
  if (TensorAt(0).format == kInt32) {
    if (kind == kMaximumReduce) return uvec4(max(ivec4(left), ivec4(right)));
    if (kind == kMinimumReduce) return uvec4(min(ivec4(left), ivec4(right)));
    return kind == kProductReduce ? left * right : left + right;
  }
  const vec4 a = uintBitsToFloat(left);
  const vec4 b = uintBitsToFloat(right);
  if (kind == kMaximumReduce) return floatBitsToUint(max(a, b));
  if (kind == kMinimumReduce) return floatBitsToUint(min(a, b));
  return floatBitsToUint(kind == kProductReduce ? a * b : a + b);
}

// Folds what the line's threads found, and gives each the result. Every thread must call it.
uvec4 Combine(uint kind, Line line, uvec4 value) {
  if (kContiguous) {
    value = Fold(kind, value, value.zwxy);
    value = Fold(kind, value, value.yxwz);
  }
  if (kSlices == 1) return value;
  const uint thread = gl_LocalInvocationIndex;
  const uint spacing = kContiguous ? 1 : kLinesPerGroup;
  partial_results[thread] = value;
  barrier();
  for (uint reach = kSlices / 2; reach > 0; reach /= 2) {
    if (line.slice < reach) {
      value = Fold(kind, value, partial_results[thread + reach * spacing]);
      partial_results[thread] = value;
    }
    barrier();
  }
  value = partial_results[thread - line.slice * spacing];
  barrier();
  return value;
}

vec4 Combine(uint kind, Line line, vec4 value) {
  return uintBitsToFloat(Combine(kind, line, floatBitsToUint(value)));
}

// The sum, product, maximum or minimum of `factor` times the line's real values.
vec4 Reduce(uint kind, Line line, float factor) {
  const float neutral = kind == kMaximumReduce   ? -kInfinity
                        : kind == kMinimumReduce ? kInfinity
                        : kind == kProductReduce ? 1
                                                 : 0;
  uvec4 result = floatBitsToUint(vec4(neutral));
  for (uint step = line.slice; step < line.steps; step += kSlices) {
    const Span span = StepOf(line, step);
    const vec4 values = factor * LoadReals(TensorAt(0), Lanes(span));
    result = Fold(kind, result, floatBitsToUint(Masked(span, values, neutral)));
  }
  return uintBitsToFloat(Combine(kind, line, result));
}

#endif  // NNSL_SHADERS_LINES_GLSL_
