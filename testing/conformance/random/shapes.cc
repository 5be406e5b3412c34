#include "testing/conformance/random/shapes.h"

#include <algorithm>

namespace nnsl::conformance {
namespace {

constexpr int kMostElements = 4000;
constexpr int64_t kMostWork = 1'500'000;  // The reference must stay quick.
constexpr int kLongestSide = 40;

}  // namespace

Shape AnyShape(Dice& dice, int lowest_rank, int highest_rank) {
  Shape shape;
  const int rank = dice.Between(lowest_rank, highest_rank);
  for (int axis = 0; axis < rank; ++axis) shape.push_back(dice.Between(1, rank > 4 ? 3 : 6));
  if (dice.Chance(0.6)) {
    int32_t& extent = shape[dice.Chance(0.6) ? rank - 1 : dice.Between(0, rank - 1)];
    extent = std::min<int>(AnyChannels(dice), kMostElements * extent / shape.count());
  }
  return shape;
}

std::array<Shape, 2> BroadcastPair(Dice& dice, int highest_rank) {
  const Shape full = AnyShape(dice, 1, highest_rank);
  const auto shrink = [&] {
    Shape part;
    for (int axis = dice.Chance(0.5) ? 0 : dice.Between(0, full.rank - 1); axis < full.rank;
         ++axis) {
      part.push_back(dice.Chance(0.4) ? 1 : full[axis]);
    }
    return part;
  };
  return {dice.Chance(0.75) ? full : shrink(), dice.Chance(0.35) ? full : shrink()};
}

int AnyAxis(Dice& dice, int rank) { return dice.Between(-rank, rank - 1); }

int AnyChannels(Dice& dice) {
  return dice.Pick({dice.Between(1, 4), dice.Between(1, 20), dice.Between(1, 70),
                    dice.Between(1, 150), 8 * dice.Between(1, 8),
                    16 * dice.Between(1, 9) + dice.Between(-1, 1)});
}

Shape AnyImage(Dice& dice, int channels, int64_t work_per_pixel) {
  // However cheap the arithmetic, each element must be made, copied and compared.
  const int64_t pixels = kMostWork / std::max<int64_t>(work_per_pixel, 40 * int64_t{channels});
  const int batches = pixels >= 32 && dice.Chance(0.3) ? dice.Between(2, 3) : 1;
  const auto side = [&](int64_t room) {
    const int longest = std::min<int64_t>(dice.Pick({9, 20, kLongestSide}), room);
    return dice.Between(dice.Chance(0.15) ? 1 : (longest + 2) / 3, longest);
  };
  const int first = std::max(side(pixels / batches / 3), 1);
  const int second = std::max(side(pixels / batches / first), 1);
  return dice.Chance(0.5) ? Shape{batches, first, second, channels}
                          : Shape{batches, second, first, channels};
}

Shape InLayout(const Shape& image, bool nchw) {
  return nchw ? Shape{image[0], image[3], image[1], image[2]} : image;
}

Window AnyWindow(Dice& dice, bool may_dilate) {
  const auto any_axis = [&] {
    return WindowAxis{.size = dice.Pick({1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 5, 7}),
                      .stride = dice.Pick({1, 1, 1, 1, 2, 2, 3}),
                      .dilation = may_dilate && dice.Chance(0.2) ? dice.Between(2, 3) : 1};
  };
  const WindowAxis height = any_axis();
  return {.height = height, .width = dice.Chance(0.75) ? height : any_axis()};
}

Window SquareWindow(int size, int stride) {
  return {.height = {size, stride}, .width = {size, stride}};
}

void ChoosePadding(Dice& dice, const Shape& image, Window& window) {
  const bool fits = window.height.span() <= image[1] && window.width.span() <= image[2];
  window.padding = dice.Pick<int32_t>({kExplicitPadding, ANEURALNETWORKS_PADDING_SAME,
                                       fits ? ANEURALNETWORKS_PADDING_VALID : kExplicitPadding});
  // Less than the span on each side, so that every position overlaps the image.
  const auto pad = [&](WindowAxis& axis, int extent) {
    axis.before = dice.Between(0, axis.span() / 2);
    axis.after = std::max(dice.Between(0, axis.span() / 2), axis.span() - extent - axis.before);
  };
  pad(window.height, image[1]);
  pad(window.width, image[2]);
}

}  // namespace nnsl::conformance
