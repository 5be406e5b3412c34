// How a filter or a pool slides along one axis.
#ifndef NNSL_CLIENTS_TFLITE_LOWERINGS_WINDOW_H_
#define NNSL_CLIENTS_TFLITE_LOWERINGS_WINDOW_H_

#include <algorithm>
#include <cstdint>

#include "clients/tflite/error.h"
#include "clients/tflite/file/model_file.h"

namespace nnsl::tflite {

struct Window {
  Window(schema::Padding padding, int64_t input, int64_t taps, int64_t stride, int64_t dilation = 1)
      : stride(stride), dilation(dilation), span((taps - 1) * dilation + 1) {
    Require(taps > 0 && stride > 0 && dilation > 0, "the filter size ", taps, ", stride ", stride,
            " and dilation ", dilation, " must be positive");
    const bool is_same = padding == schema::Padding::SAME;
    Require(is_same || span <= input, "a filter that spans ", span, " does not fit an input of ",
            input);
    output = ((is_same ? input : input - span + 1) + stride - 1) / stride;
    const int64_t total = std::max<int64_t>((output - 1) * stride + span - input, 0);
    before = total / 2;
    after = total - before;
  }

  int64_t stride;
  int64_t dilation;
  int64_t span;    // From the first tap to the last.
  int64_t output;  // The number of positions.
  int64_t before;  // The padding on each side.
  int64_t after;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_LOWERINGS_WINDOW_H_
