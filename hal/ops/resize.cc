#include "hal/ops/resize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

absl::StatusOr<int32_t> DecodeExtent(const Arguments& arguments, std::string_view size,
                                     std::string_view scale, int32_t input) {
  if (arguments.Has(size)) return arguments.IntAtLeast(size, 1);
  const float scaled = std::floor(static_cast<float>(input) * arguments.Real(scale));
  if (scaled >= 1) return ToExtent(static_cast<int64_t>(std::min(scaled, 0x1p31F)));
  return BadData(scale, " ", arguments.Real(scale), " leaves no pixel of ", input);
}

ResizeAxis MakeAxis(int32_t input, int32_t output, bool align_corners, bool half_pixel_centers) {
  const int32_t corners = align_corners && output > 1 ? 1 : 0;
  return {input, static_cast<float>(input - corners) / static_cast<float>(output - corners),
          align_corners, half_pixel_centers};
}

int32_t ClampIndex(float index, int32_t extent) {
  return static_cast<int32_t>(std::clamp<double>(index, 0, extent - 1));
}

constexpr std::array kBySize = {kImageInput, Int("width"), Int("height")};
constexpr std::array kByScale = {kImageInput, Real("width_scale").Since(kLevel3),
                                 Real("height_scale")};
constexpr std::array kModes = {Defaulted(Flag("align_corners")).Since(kLevel4),
                               Defaulted(Flag("half_pixel_centers")).Since(kLevel4)};
constexpr auto kBilinearBySize = Join(kBySize, std::array{Defaulted(kLayout)}, kModes);
constexpr auto kBilinearByScale = Join(kByScale, std::array{Defaulted(kLayout)}, kModes);
constexpr auto kNearestBySize = Join(kBySize, std::array{kLayout.Omittable()}, kModes);
constexpr auto kNearestByScale = Join(kByScale, std::array{kLayout.Omittable()}, kModes);

constexpr Definition kResizeDefinitions[] = {
    {.id = NNSL_NNAPI_ID(RESIZE_BILINEAR),
     .since = kLevel1,
     .types = kRealsWithLateUint8,
     .signature = {kBilinearBySize, kOutputLikeMain},
     .alternative = {kBilinearByScale, kOutputLikeMain},
     .infer = InferFrom<DecodeResize>},
    {.id = NNSL_NNAPI_ID(RESIZE_NEAREST_NEIGHBOR),
     .since = kLevel3,
     .types = kReals,
     .signature = {kNearestBySize, kOutputLikeMain},
     .alternative = {kNearestByScale, kOutputLikeMain},
     .infer = InferFrom<DecodeResize>},
};

}  // namespace

ResizeAxis::Blend ResizeAxis::Bilinear(int32_t output) const {
  const float shift = half_pixel_centers ? 0.5F : 0;
  const float source = (static_cast<float>(output) + shift) * scale - shift;
  const float below = std::floor(source);
  return {ClampIndex(below, input_extent), ClampIndex(std::ceil(source), input_extent),
          source - below};
}

int32_t ResizeAxis::Nearest(int32_t output) const {
  const float source = (static_cast<float>(output) + (half_pixel_centers ? 0.5F : 0)) * scale;
  return ClampIndex(align_corners ? std::round(source) : std::floor(source), input_extent);
}

absl::StatusOr<ResizeParams> DecodeResize(Operation operation) {
  const Arguments arguments(operation);
  const bool align = arguments.Flag("align_corners");
  const bool half_pixel = arguments.Flag("half_pixel_centers");
  if (align && half_pixel) return BadData("align_corners and half_pixel_centers are both set");
  const Image input = DecodeImage(operation);
  if (input.height == 0 || input.width == 0) return BadData("the input has no pixels");
  Image output = input;
  NNSL_ASSIGN_OR_RETURN(output.height,
                        DecodeExtent(arguments, "height", "height_scale", input.height));
  NNSL_ASSIGN_OR_RETURN(output.width, DecodeExtent(arguments, "width", "width_scale", input.width));
  return ResizeParams{input, output, MakeAxis(input.height, output.height, align, half_pixel),
                      MakeAxis(input.width, output.width, align, half_pixel)};
}

std::span<const Definition> ResizeDefinitions() { return kResizeDefinitions; }

}  // namespace nnsl
