// What picture.cc needs of libpng and libjpeg.
#ifndef NNSL_CLIENTS_CLI_PICTURE_CODECS_H_
#define NNSL_CLIENTS_CLI_PICTURE_CODECS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/picture.h"

namespace nnsl::cli {

inline constexpr size_t kMostPixels = size_t{1} << 28;
inline constexpr const char* kTooManyPixels = "it has more than 2^28 pixels";

struct StoredPicture {
  Picture picture;   // In the file's orientation.
  std::string exif;  // From the TIFF header on, or empty.
};

absl::StatusOr<StoredPicture> DecodePng(std::string_view file);
absl::StatusOr<StoredPicture> DecodeJpeg(std::string_view file);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_PICTURE_CODECS_H_
