// ir::Elementwise in float32.
#version 450

#include "expression.glsl"

void main() {
  Span span;
  if (ClaimQuad(span)) Finish(span, vec4(0));
}
