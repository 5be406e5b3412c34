// Rectangles of pixels that may reach beyond their image, as Winograd's transforms see them.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_

#include <array>
#include <cstdint>

#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/simd/winograd.h"

namespace nnsl::cpu {

// Where a tile begins, which may be in the padding.
struct Corner {
  int64_t image;
  int64_t y;
  int64_t x;
};

// The tiles of one size in one tensor.
class Tiles {
 public:
  // `outside` stands in for each pixel beyond an image.
  Tiles(const Image& image, const void* data, int64_t pixel_bytes, int64_t height, int64_t width,
        const void* outside)
      : image_(image),
        data_(reinterpret_cast<uintptr_t>(data)),
        pixel_bytes_(pixel_bytes),
        height_(height),
        width_(width),
        outside_(reinterpret_cast<uintptr_t>(outside)) {
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x)
        inner_[y * width + x] = (y * image.width + x) * pixel_bytes;
    }
  }

  Range RowsInside(Corner at) const { return Clip({at.y, at.y + height_}, image_.height); }
  Range ColumnsInside(Corner at) const { return Clip({at.x, at.x + width_}, image_.width); }

  // From `first_byte` of each pixel on. It is valid until the next call.
  simd::Pixels At(Corner at, int64_t first_byte = 0) {
    const Range rows = RowsInside(at);
    const Range columns = ColumnsInside(at);
    const uintptr_t origin = Address(at);
    if (rows.size() == height_ && columns.size() == width_)
      return {origin + first_byte, inner_.data()};
    std::fill_n(edge_.begin(), height_ * width_, outside_);
    for (int64_t y = rows.begin - at.y; y < rows.end - at.y; ++y) {
      for (int64_t x = columns.begin - at.x; x < columns.end - at.x; ++x)
        edge_[y * width_ + x] = origin + inner_[y * width_ + x];
    }
    return {static_cast<uintptr_t>(first_byte), edge_.data()};
  }

  // Fetches some bytes of each pixel, from column `skipped` of the tile on, into the second cache.
  void Prefetch(Corner at, int64_t skipped, Range bytes) const {
    constexpr int64_t kLineBytes = 64;
    const Range rows = RowsInside(at);
    const Range columns = Clip({at.x + skipped, at.x + width_}, image_.width);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* pixel = reinterpret_cast<const std::byte*>(Address({at.image, y, x}));
        for (int64_t i = bytes.begin; i < bytes.end; i += kLineBytes)
          __builtin_prefetch(pixel + i, 0, 2);
      }
    }
  }

 private:
  uintptr_t Address(Corner at) const {
    return data_ + ((at.image * image_.height + at.y) * image_.width + at.x) * pixel_bytes_;
  }

  Image image_;
  uintptr_t data_;
  int64_t pixel_bytes_;
  int64_t height_;
  int64_t width_;
  uintptr_t outside_;
  std::array<uintptr_t, simd::kMostPositions> inner_;
  std::array<uintptr_t, simd::kMostPositions> edge_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_
