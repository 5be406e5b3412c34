#include "clients/cli/inputs.h"

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cli/files.h"
#include "clients/cli/npy.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

std::span<const int32_t> WithoutLeadingOnes(std::span<const int32_t> shape) {
  return {std::ranges::find_if(shape, [](int32_t extent) { return extent != 1; }), shape.end()};
}

// An array has the input's shape, but for extents that the model leaves open and a batch of 1.
absl::StatusOr<Shape> ShapeForArray(const Shape& given, const Tensor& input) {
  const std::span declared(input.dynamic_shape, input.rank);
  const auto fits = [](int32_t extent, int32_t wanted) { return wanted < 0 || extent == wanted; };
  const std::span<const int32_t> kept = WithoutLeadingOnes(given);
  Shape shape(declared.size() - std::min(declared.size(), kept.size()), 1);
  shape.insert(shape.end(), kept.begin(), kept.end());
  if (std::ranges::equal(shape, declared, fits)) return shape;
  return absl::InvalidArgumentError(absl::StrCat("its shape is ", FormatShape(given),
                                                 ", but the input '", FormatName(input),
                                                 "' has the shape ", FormatShape(declared)));
}

// Floats lie in [-1, 1], and quantized or 8-bit integers anywhere. Others may be indices: all 0.
void FillAtRandom(const Tensor& input, std::mt19937& random) {
  if (IsFloat(input.type)) {
    for (size_t index = 0, count = ElementCount(input); index < count; ++index) {
      SetValue(input, index, static_cast<int32_t>(random()) * 0x1p-31);
    }
    return;
  }
  const bool any_byte =
      IsReal(input) || input.type == NNSL_ELEMENT_INT8 || input.type == NNSL_ELEMENT_UINT8;
  for (uint8_t& byte : ElementsOf<uint8_t>(input)) byte = any_byte ? random() : 0;
}

}  // namespace

absl::StatusOr<Inputs> Inputs::Read(const std::vector<std::string>& paths, Scaling scaling) {
  Inputs inputs;
  inputs.scaling_ = std::move(scaling);
  for (const std::string& path : paths) {
    NNSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
    if (IsNpy(bytes)) {
      inputs.files_.push_back({path, std::move(bytes)});
    } else if (IsPicture(bytes)) {
      absl::StatusOr<Picture> picture = DecodePicture(bytes);
      NNSL_RETURN_IF_ERROR(InFile(path, picture.status()));
      inputs.files_.push_back({path, *std::move(picture)});
    } else {
      return InFile(path, absl::InvalidArgumentError("not a .npy, PNG or JPEG file"));
    }
  }
  const auto is_picture = [](const File& file) {
    return std::holds_alternative<Picture>(file.contents);
  };
  if (inputs.scaling_ != Scaling() && std::ranges::none_of(inputs.files_, is_picture)) {
    return absl::InvalidArgumentError("--mean, --std and --bgr need a PNG or JPEG file as --input");
  }
  return inputs;
}

absl::Status Inputs::Resize(Session& session) const {
  if (!files_.empty() && files_.size() != session.input_count()) {
    return absl::InvalidArgumentError(absl::StrCat("the model has ", session.input_count(),
                                                   " input(s), but --input names ", files_.size()));
  }
  for (size_t index = 0; index < files_.size(); ++index) {
    const Tensor& input = session.input(index);
    const absl::StatusOr<Shape> shape = ShapeFor(files_[index], input);
    NNSL_RETURN_IF_ERROR(InFile(files_[index].path, shape.status()));
    if (!std::ranges::equal(*shape, ShapeOf(input))) session.ResizeInput(index, *shape);
  }
  return absl::OkStatus();
}

absl::Status Inputs::Fill(const Session& session) const {
  std::mt19937 random(1);
  for (size_t index = 0; index < session.input_count(); ++index) {
    if (files_.empty()) {
      FillAtRandom(session.input(index), random);
    } else {
      const File& file = files_[index];
      NNSL_RETURN_IF_ERROR(InFile(file.path, CopyToTensor(file, session.input(index))));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> Inputs::ShapeFor(const File& file, const Tensor& input) {
  if (const auto* picture = std::get_if<Picture>(&file.contents)) {
    return ShapeForPicture(*picture, input);
  }
  NNSL_ASSIGN_OR_RETURN(const NpyArray array, ParseNpy(std::get<std::string>(file.contents)));
  return ShapeForArray(array.shape, input);
}

absl::Status Inputs::CopyToTensor(const File& file, const Tensor& input) const {
  if (const auto* picture = std::get_if<Picture>(&file.contents)) {
    return cli::CopyToTensor(*picture, scaling_, input);
  }
  NNSL_ASSIGN_OR_RETURN(const NpyArray array, ParseNpy(std::get<std::string>(file.contents)));
  return cli::CopyToTensor(array, input);
}

}  // namespace nnsl::cli
