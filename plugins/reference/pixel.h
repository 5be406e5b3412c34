// Reading and writing images pixel by pixel, in either layout.
#ifndef NNSL_PLUGINS_REFERENCE_PIXEL_H_
#define NNSL_PLUGINS_REFERENCE_PIXEL_H_

#include <algorithm>
#include <cstdint>

#include "hal/ops/image.h"
#include "hal/ops/resize.h"
#include "plugins/reference/index.h"
#include "plugins/reference/tensor.h"

namespace nnsl::reference {

// One channel of one image of a batch.
class Plane {
 public:
  Plane(const Input& tensor, const Image& image, int64_t batch, int64_t channel)
      : tensor_(tensor), image_(image), batch_(batch), channel_(channel) {}

  double operator()(int64_t y, int64_t x) const {
    return tensor_[image_.Offset(batch_, y, x, channel_)];
  }

  // Interpolates between four pixels.
  double operator()(const ResizeAxis::Blend& y, const ResizeAxis::Blend& x) const {
    const auto row = [&](int64_t at) {
      return (*this)(at, x.low) * (1.0 - x.fraction) + (*this)(at, x.high) * x.fraction;
    };
    return row(y.low) * (1.0 - y.fraction) + row(y.high) * y.fraction;
  }

 private:
  const Input& tensor_;
  const Image& image_;
  int64_t batch_;
  int64_t channel_;
};

// Sets each element of the output to value(batch, y, x, channel).
template <typename Value>
void Paint(const Output& output, const Image& image, const Value& value) {
  ForEachIndex(
      {image.batches, image.height, image.width, image.depth}, [&](int64_t, const Index& at) {
        output.Set(image.Offset(at[0], at[1], at[2], at[3]), value(at[0], at[1], at[2], at[3]));
      });
}

// The pixels [begin, end) along one axis.
struct Range {
  int64_t begin;
  int64_t end;
  int64_t size() const { return end - begin; }
};

// Folds the pixels of a rectangle: total = combine(total, pixel).
template <typename Combine>
double Fold(const Plane& plane, Range rows, Range columns, double total, const Combine& combine) {
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    for (int64_t x = columns.begin; x < columns.end; ++x) total = combine(total, plane(y, x));
  }
  return total;
}

// For a rectangle that is not empty.
inline double Greatest(const Plane& plane, Range rows, Range columns) {
  return Fold(plane, rows, columns, plane(rows.begin, columns.begin), std::ranges::max);
}

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_PIXEL_H_
