// Random shapes and windows. They favour the sizes at which vector kernels have tails.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_SHAPES_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_SHAPES_H_

#include <array>
#include <cstdint>

#include "hal/graph/shape.h"
#include "testing/conformance/random/dice.h"

namespace nnsl::conformance {

// Up to a few thousand elements. One axis may be as long as a channel count.
Shape AnyShape(Dice& dice, int lowest_rank, int highest_rank);

// Two shapes that broadcast to one of AnyShape's.
std::array<Shape, 2> BroadcastPair(Dice& dice, int highest_rank);

// An axis of that rank, written from the front or from the back.
int AnyAxis(Dice& dice, int rank);
inline int FromFront(int axis, int rank) { return axis < 0 ? axis + rank : axis; }

// From 1 to 150.
int AnyChannels(Dice& dice);

// NHWC, up to 40 by 40, and smaller as each pixel costs more multiply-adds.
Shape AnyImage(Dice& dice, int channels, int64_t work_per_pixel);

// An NHWC shape in the other layout, if `nchw`.
Shape InLayout(const Shape& image, bool nchw);

struct WindowAxis {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;  // Explicit padding.
  int after = 0;

  int span() const { return (size - 1) * dilation + 1; }
};

inline constexpr int32_t kExplicitPadding = 0;

struct Window {
  WindowAxis height;
  WindowAxis width;
  int32_t padding = ANEURALNETWORKS_PADDING_SAME;  // A PaddingCode, or kExplicitPadding.
  bool nchw = false;

  int area() const { return height.size * width.size; }
};

// Mostly 1x1 and 3x3, also 5x5, 7x7 and oblong, with strides and perhaps dilations.
Window AnyWindow(Dice& dice, bool may_dilate);

// A square window with SAME padding.
Window SquareWindow(int size, int stride = 1);

// Gives the window a random padding with which it fits that NHWC image.
void ChoosePadding(Dice& dice, const Shape& image, Window& window);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_SHAPES_H_
