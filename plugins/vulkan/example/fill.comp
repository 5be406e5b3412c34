// The application's own shader: it stands for a camera's or a renderer's work.
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Image { uint words[]; };
layout(push_constant) uniform Pattern { uint pattern; };

void main() {
  if (gl_GlobalInvocationID.x < words.length()) words[gl_GlobalInvocationID.x] = pattern;
}
