// For shaders in which a thread computes a quad of channels, of kPixelsPerThread output pixels.
#ifndef NNSL_SHADERS_IMAGE_GLSL_
#define NNSL_SHADERS_IMAGE_GLSL_

#include "tensor.glsl"

struct Site {
  uint image;
  uint y;
  uint x;  // Of the first pixel.
  Span channels;
};

// False if this thread has nothing to do.
bool ClaimSite(out Site site) {
  const uint quads = (kOutputChannels + 3) / 4;
  const uint strips = (kOutputWidth + kPixelsPerThread - 1) / kPixelsPerThread;
  const uint channel = ThreadIndex() % quads * 4;
  const uint strip = ThreadIndex() / quads;
  const uint row = strip / strips;
  site = Site(row / kOutputHeight, row % kOutputHeight, strip % strips * kPixelsPerThread,
              Span(channel, CountBelow(channel, kOutputChannels)));
  return row < kElements / kOutputChannels / kOutputWidth;
}

// The index of an input pixel's first channel.
uint InputPixel(Site site, uint y, uint x) {
  return ((site.image * kInputHeight + y) * kInputWidth + x) * kInputChannels;
}

// Where the site's pixel number `pixel` goes.
Span OutputSpan(Site site, uint pixel) {
  const uint position = (site.image * kOutputHeight + site.y) * kOutputWidth + site.x + pixel;
  return Span(position * kOutputChannels + site.channels.first, site.channels.count);
}

#endif  // NNSL_SHADERS_IMAGE_GLSL_
