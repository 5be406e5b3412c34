#include "clients/cli/picture.h"

#include <algorithm>
#include <utility>

#include "clients/cli/picture_codecs.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG";
constexpr std::string_view kJpegMagic = "\xff\xd8\xff";
constexpr uint32_t kUpright = 1;

// The Orientation tag of the first TIFF directory. Damaged data counts as none, as in viewers.
uint32_t ReadOrientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr size_t kEntrySize = 12;  // A tag, a type, a count and, from byte 8, a value.
  const bool big_endian = exif.starts_with("MM");
  const auto read = [&](size_t offset, size_t size) {
    uint32_t value = 0;
    if (offset + size > exif.size()) return value;
    for (size_t i = 0; i < size; ++i) {
      value = value << 8 | static_cast<uint8_t>(exif[offset + (big_endian ? i : size - 1 - i)]);
    }
    return value;
  };
  const size_t directory = read(4, 4);
  for (size_t index = 0; index < read(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kEntrySize;
    if (read(entry, 2) == kOrientationTag) return read(entry + 8, 2);
  }
  return kUpright;
}

// Orientations 2 to 4 mirror the stored picture, and 5 to 8 also swap its axes.
Picture TurnUpright(Picture stored, uint32_t orientation) {
  if (orientation <= kUpright || orientation > 8) return stored;
  const bool swap_axes = orientation >= 5;
  const bool mirror_columns =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirror_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture upright{stored.width, stored.height, std::vector<uint8_t>(stored.samples.size())};
  if (swap_axes) std::swap(upright.width, upright.height);
  for (size_t y = 0; y < upright.height; ++y) {
    for (size_t x = 0; x < upright.width; ++x) {
      size_t row = swap_axes ? x : y;
      size_t column = swap_axes ? y : x;
      if (mirror_rows) row = stored.height - 1 - row;
      if (mirror_columns) column = stored.width - 1 - column;
      std::copy_n(&stored.samples[(row * stored.width + column) * Picture::kChannels],
                  Picture::kChannels,
                  &upright.samples[(y * upright.width + x) * Picture::kChannels]);
    }
  }
  return upright;
}

}  // namespace

bool IsPicture(std::string_view file) {
  return file.starts_with(kPngMagic) || file.starts_with(kJpegMagic);
}

absl::StatusOr<Picture> DecodePicture(std::string_view file) {
  NNSL_ASSIGN_OR_RETURN(StoredPicture stored,
                        file.starts_with(kPngMagic) ? DecodePng(file) : DecodeJpeg(file));
  return TurnUpright(std::move(stored.picture), ReadOrientation(stored.exif));
}

}  // namespace nnsl::cli
