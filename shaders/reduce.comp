// ir::Reduce, of the kinds that give a value.
#version 450

#include "expression.glsl"
#include "lines.glsl"

void main() {
  const Line line = ClaimLine();
  const vec4 result = Reduce(kKind, line, 1);
  if (Leads(line)) Finish(line.reduced, kKind == kMeanReduce ? result / kExtent : result);
}
