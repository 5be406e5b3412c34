// An input of an elementwise node, as the output's elements see it.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_BROADCAST_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_BROADCAST_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hal/sdk/compiler/walk.h"
#include "plugins/onednn/kernel.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {

class BroadcastInput {
 public:
  BroadcastInput() = default;
  BroadcastInput(const ir::Tensor& input, const Shape& output)
      : bytes_(ElementBytes(input.type)),
        is_whole_(input.shape.count() == output.count()),
        rows_(ir::MakeBroadcast(input.shape, output)) {
    if (rows_.strides[0] == 0) period_ = rows_.extents.Product(1, rows_.extents.rank);
    const int last = rows_.extents.rank - 1;
    width_ = rows_.extents[last];
    step_ = rows_.strides[last];
    rows_.extents[last] = 1;
    rows_.extents.rank = std::max(last, 1);
  }

  bool is_whole() const { return is_whole_; }
  // After how many of the output's elements the whole input repeats, as a vector of channels does.
  int64_t period() const { return period_; }

  // The start of those elements that is best fetched at once: a long row is worth a block of its
  // own.
  Range Block(Range elements) const {
    constexpr int64_t kLongRow = 256;
    if (is_whole_ || step_ != 1 || width_ < kLongRow) return elements;
    return {elements.begin, std::min(elements.end, RoundUp(elements.begin + 1, width_))};
  }

  // Where the input's values for these elements are: in place if they are consecutive there, or
  // else in `room`.
  const std::byte* Fetch(const void* input, Range elements, std::byte* room) const {
    const auto* from = static_cast<const std::byte*>(input);
    if (is_whole_) return from + elements.begin * bytes_;
    if (step_ == 1 && elements.begin % width_ + elements.size() <= width_) {
      ir::WalkRuns(rows_, elements.begin / width_, 1, [&](int64_t, int64_t source, int64_t) {
        from += (source + elements.begin % width_) * bytes_;
      });
      return from;
    }
    const int64_t row_step = rows_.strides[rows_.extents.rank - 1];
    // The end of one row, whole rows, and the start of another.
    for (int64_t at = elements.begin; at < elements.end;) {
      const int64_t column = at % width_;
      const int64_t columns = std::min(width_ - column, elements.end - at);
      const int64_t rows = columns == width_ ? (elements.end - at) / width_ : 1;
      ir::WalkRuns(rows_, at / width_, rows, [&](int64_t done, int64_t source, int64_t count) {
        simd::CopyPlane({bytes_,
                         count,
                         columns,
                         {row_step * bytes_, step_ * bytes_},
                         {width_ * bytes_, bytes_}},
                        from + (source + column * step_) * bytes_,
                        room + (at - elements.begin + done * width_) * bytes_);
      });
      at += rows * columns;
    }
    return room;
  }

 private:
  int64_t bytes_ = 0;
  bool is_whole_ = false;
  int64_t period_ = INT64_MAX;
  ir::Copy rows_;  // The walk without its last axis, which has this width and step.
  int64_t width_ = 1;
  int64_t step_ = 0;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_BROADCAST_H_
