// Pictures in memory, and the PNG and JPEG files that hold them.
#ifndef NNSL_CLIENTS_CLI_PICTURE_H_
#define NNSL_CLIENTS_CLI_PICTURE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace nnsl::cli {

// Rows from the top, of 8-bit red, green, blue and alpha.
struct Picture {
  static constexpr size_t kChannels = 4;

  size_t width = 0;
  size_t height = 0;
  std::vector<uint8_t> samples;
};

// One byte a pixel: a grey level, or a class that gets a colour of its own.
struct Mask {
  size_t width = 0;
  size_t height = 0;
  bool holds_classes = false;
  std::vector<uint8_t> pixels;
};

bool IsPicture(std::string_view file);

// Decodes a PNG or JPEG file of up to 2^28 pixels, and turns it upright as its EXIF data says.
absl::StatusOr<Picture> DecodePicture(std::string_view file);

// A grey PNG file, or one with a palette whose indices are the classes.
absl::StatusOr<std::string> EncodePng(const Mask& mask);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_PICTURE_H_
