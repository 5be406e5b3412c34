#include "clients/cli/picture_tensor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

using Pixel = std::array<float, Picture::kChannels>;

// How a tensor holds one picture.
struct Grid {
  size_t height_axis;  // The width's follows it.
  size_t height;
  size_t width;
  size_t channels;
  bool channels_first;

  size_t pixels() const { return height * width; }
  size_t Index(size_t pixel, size_t channel) const {
    return channels_first ? channel * pixels() + pixel : pixel * channels + channel;
  }
};

bool IsChannelCount(size_t count) { return count == 1 || count == 3 || count == 4; }

// Takes [height, width], [height, width, channels] and [channels, height, width], each with or
// without a batch of 1 before it.
std::optional<Grid> FindGrid(const Tensor& tensor, bool channels_first) {
  const std::span<const int32_t> shape = ShapeOf(tensor);
  const size_t first = shape.size() > 2 && shape[0] == 1 ? 1 : 0;
  const std::vector<size_t> extents(shape.begin() + first, shape.end());
  if (tensor.length == 0) return std::nullopt;
  if (extents.size() == 2) return Grid{first, extents[0], extents[1], 1, false};
  if (extents.size() != 3) return std::nullopt;
  if (channels_first) return Grid{first + 1, extents[1], extents[2], extents[0], true};
  return Grid{first, extents[0], extents[1], extents[2], false};
}

// An extent that the model leaves open counts no channels, whatever it is now.
bool SeemsChannelsFirst(const Tensor& input) {
  if (input.rank < 3) return false;
  const int32_t first = input.dynamic_shape[input.rank - 3];
  const int32_t last = input.dynamic_shape[input.rank - 1];
  return IsChannelCount(first) && (!IsChannelCount(last) || (last == 1 && first > 1));
}

absl::StatusOr<Grid> FindInputGrid(const Tensor& input) {
  const std::optional<Grid> grid = FindGrid(input, SeemsChannelsFirst(input));
  // A lone row is a vector of features, unless the model leaves its height open.
  if (grid && IsChannelCount(grid->channels) &&
      (grid->height > 1 || (input.rank > 2 && input.dynamic_shape[grid->height_axis] < 0))) {
    return *grid;
  }
  return absl::InvalidArgumentError(absl::StrCat("the model's input is ", FormatType(input),
                                                 ", which is not a picture; give a .npy file"));
}

// The source positions that make up one position of the result.
struct Taps {
  size_t first;
  std::vector<float> weights;
};

// A triangle filter between pixel centres. It widens when shrinking, so every source pixel counts.
std::vector<Taps> MakeFilter(size_t from, size_t to) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double radius = std::max(step, 1.0);
  std::vector<Taps> filter(to);
  for (size_t position = 0; position < to; ++position) {
    const double centre = (position + 0.5) * step - 0.5;
    Taps& taps = filter[position];
    taps.first = static_cast<size_t>(std::max(std::ceil(centre - radius), 0.0));
    float total = 0;
    for (size_t source = taps.first; source < from && source < centre + radius; ++source) {
      total += taps.weights.emplace_back(1 - std::abs(source - centre) / radius);
    }
    for (float& weight : taps.weights) weight /= total;
  }
  return filter;
}

std::vector<Pixel> Resize(const Picture& picture, size_t height, size_t width) {
  const std::vector<Taps> columns = MakeFilter(picture.width, width);
  std::vector<Pixel> resized;
  resized.reserve(height * width);
  std::vector<float> row(picture.width * Picture::kChannels);
  for (const Taps& rows : MakeFilter(picture.height, height)) {
    std::ranges::fill(row, 0);
    const uint8_t* sample = &picture.samples[rows.first * row.size()];
    for (const float weight : rows.weights) {
      for (float& sum : row) sum += weight * *sample++;
    }
    for (const Taps& taps : columns) {
      Pixel& pixel = resized.emplace_back();
      const float* source = &row[taps.first * Picture::kChannels];
      for (const float weight : taps.weights) {
        for (float& sum : pixel) sum += weight * *source++;
      }
    }
  }
  return resized;
}

Scaling WithDefaults(Scaling scaling, const Tensor& input) {
  if (scaling.mean.empty() && scaling.deviation.empty()) {
    if (input.type == NNSL_ELEMENT_INT8 || input.type == NNSL_ELEMENT_UINT8) {
      const bool quantized = input.scale != 0;
      const int lowest = input.type == NNSL_ELEMENT_INT8 ? -128 : 0;
      scaling.mean = {static_cast<double>((quantized ? input.zero_point : 0) - lowest)};
      scaling.deviation = {quantized ? 1.0 / input.scale : 1.0};
    } else if (IsReal(input)) {
      scaling.mean = scaling.deviation = {127.5};
    }
  }
  if (scaling.mean.empty()) scaling.mean = {0};
  if (scaling.deviation.empty()) scaling.deviation = {1};
  return scaling;
}

absl::StatusOr<uint8_t> MaskPixel(const Tensor& output, const Grid& grid, size_t pixel) {
  const auto value = [&](size_t channel) { return GetValue(output, grid.Index(pixel, channel)); };
  if (grid.channels == 1 && IsReal(output)) {
    return std::lround(255 * std::fmin(std::fmax(value(0), 0), 1));
  }
  size_t best = 0;
  for (size_t channel = 1; channel < grid.channels; ++channel) {
    if (value(channel) > value(best)) best = channel;
  }
  const double label = grid.channels == 1 ? value(0) : static_cast<double>(best);
  if (label >= 0 && label <= 255) return static_cast<uint8_t>(label);
  return absl::OutOfRangeError(absl::StrCat("a mask holds classes 0 to 255, but not ", label));
}

}  // namespace

absl::StatusOr<Shape> ShapeForPicture(const Picture& picture, const Tensor& input) {
  NNSL_ASSIGN_OR_RETURN(const Grid grid, FindInputGrid(input));
  Shape shape(input.shape, input.shape + input.rank);
  const size_t axis = grid.height_axis;
  if (input.dynamic_shape[axis] < 0) shape[axis] = static_cast<int32_t>(picture.height);
  if (input.dynamic_shape[axis + 1] < 0) shape[axis + 1] = static_cast<int32_t>(picture.width);
  return shape;
}

absl::Status CopyToTensor(const Picture& picture, const Scaling& scaling, const Tensor& input) {
  NNSL_ASSIGN_OR_RETURN(const Grid grid, FindInputGrid(input));
  const auto [mean, deviation, bgr] = WithDefaults(scaling, input);
  for (const size_t count : {mean.size(), deviation.size()}) {
    if (count != 1 && count != grid.channels) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--mean and --std take one number, or one for each of the ", grid.channels, " channels"));
    }
  }
  const std::vector<Pixel> pixels = Resize(picture, grid.height, grid.width);
  for (size_t index = 0; index < pixels.size(); ++index) {
    Pixel pixel = pixels[index];
    if (grid.channels == 1) {
      pixel[0] = 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];  // ITU-R BT.601.
    } else if (bgr) {
      std::swap(pixel[0], pixel[2]);
    }
    for (size_t channel = 0; channel < grid.channels; ++channel) {
      SetValue(input, grid.Index(index, channel),
               (std::rint(pixel[channel]) - mean[channel % mean.size()]) /
                   deviation[channel % deviation.size()]);
    }
  }
  return absl::OkStatus();
}

bool IsPictureWithChannelsFirst(const Tensor& input) {
  const absl::StatusOr<Grid> grid = FindInputGrid(input);
  return grid.ok() && grid->channels_first;
}

absl::StatusOr<Mask> MakeMask(std::span<const Tensor> outputs, bool channels_first) {
  const Tensor* largest = nullptr;
  Grid grid{};
  for (const Tensor& output : outputs) {
    const std::optional<Grid> candidate = FindGrid(output, channels_first);
    if (candidate && candidate->height > 1 && candidate->width > 1 &&
        candidate->pixels() > grid.pixels()) {
      largest = &output;
      grid = *candidate;
    }
  }
  if (largest == nullptr) {
    return absl::InvalidArgumentError("no output has a height and a width, so there is no mask");
  }
  Mask mask{grid.width, grid.height, grid.channels > 1 || !IsReal(*largest)};
  mask.pixels.resize(grid.pixels());
  for (size_t pixel = 0; pixel < grid.pixels(); ++pixel) {
    NNSL_ASSIGN_OR_RETURN(mask.pixels[pixel], MaskPixel(*largest, grid, pixel));
  }
  return mask;
}

}  // namespace nnsl::cli
