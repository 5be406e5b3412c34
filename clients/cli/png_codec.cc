#include <png.h>

#include <array>
#include <csetjmp>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "clients/cli/picture_codecs.h"

namespace nnsl::cli {
namespace {

void ReadBytes(png_structp png, png_bytep bytes, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (rest.size() < count) png_error(png, "it is cut short");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
}

void RecordError(png_structp png, png_const_charp message) {
  *static_cast<std::string*>(png_get_error_ptr(png)) = message;
  png_longjmp(png, 1);
}

void IgnoreWarning(png_structp /*png*/, png_const_charp /*message*/) {}

// libpng leaves this function by longjmp, so nothing in it may have a destructor.
bool Read(png_structp png, png_infop info, StoredPicture& stored) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_read_info(png, info);
  Picture& picture = stored.picture;
  picture.width = png_get_image_width(png, info);
  picture.height = png_get_image_height(png, info);
  if (picture.width * picture.height > kMostPixels) png_error(png, kTooManyPixels);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const size_t row_size = picture.width * Picture::kChannels;
  picture.samples.resize(picture.height * row_size);
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t y = 0; y < picture.height; ++y) {
      png_read_row(png, &picture.samples[y * row_size], nullptr);
    }
  }
  png_read_end(png, info);
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) stored.exif.assign(exif, exif + exif_size);
  return true;
}

// PASCAL VOC's colours: a class's bits are dealt to red, green and blue, from their top bits down.
std::array<uint8_t, 256 * 3> ClassColours() {
  std::array<uint8_t, 256 * 3> colours{};
  for (int index = 0; index < 256; ++index) {
    for (int bit = 0; bit < 8; ++bit) {
      colours[index * 3 + bit % 3] |= (index >> bit & 1) << (7 - bit / 3);
    }
  }
  return colours;
}

}  // namespace

absl::StatusOr<StoredPicture> DecodePng(std::string_view file) {
  std::string error;
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &error, RecordError, IgnoreWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  if (info == nullptr) return absl::ResourceExhaustedError("out of memory");
  png_set_read_fn(png, &file, ReadBytes);
  StoredPicture stored;
  if (Read(png, info, stored)) return stored;
  return absl::InvalidArgumentError(absl::StrCat("cannot decode the PNG picture: ", error));
}

absl::StatusOr<std::string> EncodePng(const Mask& mask) {
  const std::array colours = ClassColours();
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(mask.width),
                  .height = static_cast<png_uint_32>(mask.height),
                  .format = mask.holds_classes ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_GRAY,
                  .colormap_entries = 256};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, /*convert_to_8_bit=*/0,
                                mask.pixels.data(), /*row_stride=*/0, colours.data()) == 0) {
    return absl::InternalError(absl::StrCat("cannot encode the PNG picture: ", image.message));
  }
  file.resize(size);
  return file;
}

}  // namespace nnsl::cli
