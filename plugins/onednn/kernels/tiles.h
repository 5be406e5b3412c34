// Grids of pixels that may reach beyond their image, as Winograd's transforms see them.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_

#include <algorithm>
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

// One side of a tile. Its pixels lie as far apart as the taps of the filter do, so `spacing` tiles
// interleave to cover a stretch of the image.
struct Side {
  int64_t pixels;
  int64_t spacing;

  // The tiles that cover `extent` positions, where one of them begins, and where the next does.
  int64_t Count(int64_t extent) const {
    return extent / stretch() * spacing + std::min(spacing, extent % stretch());
  }
  int64_t Start(int64_t tile) const { return tile / spacing * stretch() + tile % spacing; }
  int64_t After(int64_t start) const {
    const bool ends_stretch = spacing == 1 || (start + 1) % spacing == 0;
    return start + 1 + (ends_stretch ? stretch() - spacing : 0);
  }

  // Which pixels of a tile that begins there lie within [0, extent).
  Range Inside(int64_t start, int64_t extent) const {
    if (spacing == 1) return Clip({-start, extent - start}, pixels);
    return Clip({CeilDivide(-start, spacing), CeilDivide(extent - start, spacing)}, pixels);
  }

  int64_t stretch() const { return pixels * spacing; }
};

// The tiles of one size in one tensor.
class Tiles {
 public:
  // `outside` stands in for each pixel beyond an image.
  Tiles(const Image& image, const void* data, int64_t pixel_bytes, Side down, Side across,
        const void* outside)
      : image_(image),
        data_(reinterpret_cast<uintptr_t>(data)),
        pixel_bytes_(pixel_bytes),
        down_(down),
        across_(across),
        outside_(reinterpret_cast<uintptr_t>(outside)) {
    for (int64_t y = 0; y < down.pixels; ++y) {
      for (int64_t x = 0; x < across.pixels; ++x)
        inner_[Position(y, x)] =
            (y * down.spacing * image.width + x * across.spacing) * pixel_bytes;
    }
  }

  // From `first_byte` of each pixel on. It is valid until the next call.
  simd::Pixels At(Corner at, int64_t first_byte = 0) {
    const Range rows = down_.Inside(at.y, image_.height);
    const Range columns = across_.Inside(at.x, image_.width);
    const uintptr_t origin = Address(at);
    if (rows.size() == down_.pixels && columns.size() == across_.pixels)
      return {origin + first_byte, inner_.data()};
    std::fill_n(edge_.begin(), down_.pixels * across_.pixels, outside_);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x)
        edge_[Position(y, x)] = origin + inner_[Position(y, x)];
    }
    return {static_cast<uintptr_t>(first_byte), edge_.data()};
  }

  // Fetches some bytes of each pixel, from column `skipped` of the tile on, into the second cache.
  void Prefetch(Corner at, int64_t skipped, Range bytes) const {
    constexpr int64_t kLineBytes = 64;
    const Range rows = down_.Inside(at.y, image_.height);
    const Range columns = across_.Inside(at.x, image_.width);
    const uintptr_t origin = Address(at);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = std::max(columns.begin, skipped); x < columns.end; ++x) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* pixel = reinterpret_cast<const std::byte*>(origin + inner_[Position(y, x)]);
        for (int64_t i = bytes.begin; i < bytes.end; i += kLineBytes)
          __builtin_prefetch(pixel + i, 0, 2);
      }
    }
  }

 private:
  int64_t Position(int64_t y, int64_t x) const { return y * across_.pixels + x; }

  uintptr_t Address(Corner at) const {
    return data_ + ((at.image * image_.height + at.y) * image_.width + at.x) * pixel_bytes_;
  }

  Image image_;
  uintptr_t data_;
  int64_t pixel_bytes_;
  Side down_;
  Side across_;
  uintptr_t outside_;
  std::array<uintptr_t, simd::kMostPositions> inner_;
  std::array<uintptr_t, simd::kMostPositions> edge_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_TILES_H_
