// Turns a picture into a model's input, and an output into a mask.
#ifndef NNSL_CLIENTS_CLI_PICTURE_TENSOR_H_
#define NNSL_CLIENTS_CLI_PICTURE_TENSOR_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/picture.h"
#include "clients/cli/tensor.h"

namespace nnsl::cli {

// A sample s in [0, 255] stands for (s - mean) / deviation. Each list has one number, or one for
// each channel. If both are empty, the samples span [-1, 1] in a float or 16-bit quantized input,
// all the values of an 8-bit one, and [0, 255] in any other.
struct Scaling {
  std::vector<double> mean;
  std::vector<double> deviation;
  bool bgr = false;  // Blue comes first, and red third.

  friend bool operator==(const Scaling&, const Scaling&) = default;
};

// The input's shape, with the picture's size for any height and width that the model leaves open.
absl::StatusOr<Shape> ShapeForPicture(const Picture& picture, const Tensor& input);

// Stretches the picture over the input, which has 1 (grey), 3 or 4 (with alpha) channels that come
// first or last. Shrinking is antialiased.
absl::Status CopyToTensor(const Picture& picture, const Scaling& scaling, const Tensor& input);

bool IsPictureWithChannelsFirst(const Tensor& input);

// Draws the output that has the most pixels. One channel of real numbers is a probability, one of
// integers is a class, and several channels are the scores of classes.
absl::StatusOr<Mask> MakeMask(std::span<const Tensor> outputs, bool channels_first);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_PICTURE_TENSOR_H_
