#include <csetjmp>
#include <cstdio>  // jpeglib.h uses FILE and does not include it.

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "clients/cli/picture_codecs.h"

namespace nnsl::cli {
namespace {

struct ErrorHandler : jpeg_error_mgr {
  std::jmp_buf landing;
  char message[JMSG_LENGTH_MAX];
};

void RecordError(j_common_ptr decoder) {
  auto& handler = *static_cast<ErrorHandler*>(decoder->err);
  handler.format_message(decoder, handler.message);
  std::longjmp(handler.landing, 1);
}

// After these warnings libjpeg would make up the pixels that it lacks. The others are harmless.
void FailIfPixelsAreLost(j_common_ptr decoder, int /*level*/) {
  const int code = decoder->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    RecordError(decoder);
  }
}

std::string_view FindExif(const jpeg_decompress_struct& decoder) {
  constexpr std::string_view kTag("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker != nullptr;
       marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kTag)) return data.substr(kTag.size());
  }
  return {};
}

// Adobe's files, which are nearly all of those in CMYK, store 255 for no ink.
void ConvertInksToColours(Picture& picture) {
  for (size_t at = 0; at < picture.samples.size(); at += Picture::kChannels) {
    uint8_t* pixel = &picture.samples[at];
    for (int ink = 0; ink < 3; ++ink) pixel[ink] = (pixel[ink] * pixel[3] + 127) / 255;
    pixel[3] = 255;
  }
}

// Returns why it failed, or null. libjpeg leaves this function by longjmp, so nothing in it may
// have a destructor.
const char* Read(std::string_view file, jpeg_decompress_struct& decoder, ErrorHandler& handler,
                 StoredPicture& stored) {
  if (setjmp(handler.landing) != 0) return handler.message;
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  Picture& picture = stored.picture;
  picture.width = decoder.image_width;
  picture.height = decoder.image_height;
  if (picture.width * picture.height > kMostPixels) return kTooManyPixels;
  stored.exif = FindExif(decoder);

  const bool inks = decoder.out_color_space == JCS_CMYK;
  if (!inks) decoder.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&decoder);
  const size_t row_size = picture.width * Picture::kChannels;
  picture.samples.resize(picture.height * row_size);
  while (decoder.output_scanline < decoder.output_height) {
    JSAMPROW row = &picture.samples[decoder.output_scanline * row_size];
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  if (inks) ConvertInksToColours(picture);
  return nullptr;
}

}  // namespace

absl::StatusOr<StoredPicture> DecodeJpeg(std::string_view file) {
  ErrorHandler handler{};
  jpeg_decompress_struct decoder{.err = jpeg_std_error(&handler)};
  handler.error_exit = RecordError;
  handler.emit_message = FailIfPixelsAreLost;
  const absl::Cleanup destroy = [&] { jpeg_destroy_decompress(&decoder); };
  StoredPicture stored;
  if (const char* error = Read(file, decoder, handler, stored)) {
    return absl::InvalidArgumentError(absl::StrCat("cannot decode the JPEG picture: ", error));
  }
  return stored;
}

}  // namespace nnsl::cli
