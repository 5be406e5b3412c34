#include "plugins/onednn/simd/depthwise.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

constexpr int64_t kLaneBytes = 4;

// What the float32 and the byte kernel share: how a row of the window becomes lines.
//
// If the kernel can slide along the row, that is one line with all its taps. With dilation d, every
// d-th output then reads every d-th input, so the row is computed in d phases. Otherwise each tap
// is a line of its own, whose columns are a stride apart.
class Depthwise : public WindowKernel {
 protected:
  explicit Depthwise(const KernelSource& source)
      : WindowKernel(source, source.node.as<ir::Depthwise>()->window),
        epilogue_(source),
        slides_(simd::CanSlide(window_.x.size, window_.x.stride) &&
                (window_.x.dilation == 1 || window_.x.stride == 1)),
        taps_(slides_ ? window_.x.size : 1),
        stride_(slides_ ? window_.x.stride : 1),
        phases_(slides_ ? window_.x.dilation : 1),
        column_step_(slides_ ? window_.x.dilation : window_.x.stride),
        splits_(window_.x.size / taps_),
        vector_bytes_(ThisMachine().lanes * kLaneBytes) {
    traits_.name = "depthwise";
    epilogue_.Describe(traits_);
    ReserveScratch(epilogue_.scratch_bytes());
  }

  // Reserves the weights: `header` vectors and `lines` lines for each vector of channels.
  // pack(channel, lane, width) writes one channel's lanes, which are `width` apart.
  template <typename Pack>
  void ReserveWeights(const KernelSource& source, int header, int64_t lines, const Pack& pack) {
    const int lanes = ThisMachine().lanes;
    const int64_t vectors = CeilDivide(output_.channels, lanes);
    weight_stride_ = (header + lines * taps_) * vector_bytes_;
    traits_.constant_bytes = vectors * weight_stride_;
    traits_.cycles = static_cast<double>(traits_.units * output_.width * vectors) *
                     (2 + 0.6 * static_cast<double>(lines * taps_));
    weights_ = source.pool.Reserve(traits_.constant_bytes, [this, lanes, pack](std::byte* packed) {
      for (int64_t channel = 0; channel < output_.channels; ++channel) {
        pack(channel,
             reinterpret_cast<uint32_t*>(packed + channel / lanes * weight_stride_) +
                 channel % lanes,
             lanes);
      }
    });
    lines_ = ReserveScratch(lines * sizeof(simd::Line));
  }

  // The input position of a line's column 0, and the columns that lie inside the input.
  struct Columns {
    int64_t origin;
    Range inside;
  };
  Columns ColumnsOf(int64_t phase, int64_t split) const {
    const int64_t origin = phase + split * window_.x.dilation - window_.x.padding;
    const auto first_at = [&](int64_t x) {
      const int64_t distance = std::max<int64_t>(x - origin, 0);
      return column_step_ == 1 ? distance : CeilDivide(distance, column_step_);
    };
    return {origin, {first_at(0), first_at(input_.width)}};
  }

  int64_t OutputsOf(int64_t phase) const {
    return phases_ == 1 ? output_.width : CeilDivide(output_.width - phase, phases_);
  }

  // A row without its lines, for the outputs of one phase from that pixel on.
  simd::DepthwiseRow MakeRow(const Task& task, int64_t pixel, int64_t outputs) const {
    simd::DepthwiseRow row = {.taps = taps_,
                              .stride = stride_,
                              .outputs = outputs,
                              .channels = output_.channels,
                              .weights = task.Constant<std::byte>(weights_),
                              .weight_stride = weight_stride_,
                              .destination = epilogue_.DestinationAt(task, pixel)};
    row.destination.output_pitch *= phases_;
    row.destination.residual_pitch *= phases_;
    return row;
  }

  void FinishRows(const Task& task, int64_t row, int64_t count) const {
    if (!epilogue_.has_tail()) return;
    epilogue_.Finish(epilogue_.DestinationAt(task, row * output_.width), count * output_.width,
                     {0, output_.channels}, task.Scratch<std::byte>());
  }

  Epilogue epilogue_;
  bool slides_;
  int taps_;
  int stride_;
  int64_t phases_;
  int64_t column_step_;  // In pixels of the input.
  int64_t splits_;       // Lines for each row of the window.
  int64_t vector_bytes_;
  int64_t weight_stride_ = 0;
  size_t weights_ = 0;
  size_t lines_ = 0;
};

class FloatDepthwise final : public Depthwise {
 public:
  explicit FloatDepthwise(const KernelSource& source) : Depthwise(source) {
    const int64_t taps = int64_t{window_.y.size} * window_.x.size;
    ReserveWeights(
        source, 1, taps / taps_,
        [taps, channels = output_.channels, filter = source.input(1).as<uint32_t>(),
         bias = source.input(2).as<uint32_t>()](int64_t channel, uint32_t* lane, int64_t width) {
          lane[0] = bias[channel];
          for (int64_t tap = 0; tap < taps; ++tap)
            lane[(1 + tap) * width] = filter[tap * channels + channel];
        });
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t phase = 0; phase < std::min(phases_, output_.width); ++phase)
          RunRow(task, image, y, phase);
        FinishRows(task, image * output_.height + y, 1);
      }
    });
    return true;
  }

 private:
  void RunRow(const Task& task, int64_t image, int64_t y, int64_t phase) const {
    const int64_t pixel_bytes = input_.channels * kLaneBytes;
    auto* const lines = task.Scratch<simd::Line>(lines_);
    simd::Line* line = lines;
    for (int64_t split = 0; split < splits_; ++split) {
      const Columns columns = ColumnsOf(phase, split);
      for (int64_t k = 0; k < window_.y.size; ++k) {
        const int64_t source = y * window_.y.stride - window_.y.padding + k * window_.y.dilation;
        if (source < 0 || source >= input_.height) continue;
        const auto row =
            reinterpret_cast<uintptr_t>(task.InputRow<float>(0, image * input_.height + source));
        *line++ = {row + columns.origin * pixel_bytes, columns.inside.begin, columns.inside.end,
                   (1 + (k * splits_ + split) * taps_) * vector_bytes_};
      }
    }
    simd::DepthwiseRow row =
        MakeRow(task, (image * output_.height + y) * output_.width + phase, OutputsOf(phase));
    row.lines = {lines, line};
    row.column_bytes = column_step_ * pixel_bytes;
    simd::ConvolveFloatRow(row);
  }
};

// The rows of the window are taken in planes of four, interleaved into lines a stretch at a time.
// With a vertical stride of 1 a plane has only three of them and one row more of the input, so that
// it serves two rows of the output.
//
// A weight less its zero point may need nine bits. It is then split into parts that each fit a
// signed byte, and every line is read once for each part.
class ByteDepthwise final : public Depthwise {
 public:
  explicit ByteDepthwise(const KernelSource& source)
      : Depthwise(source),
        paired_(window_.y.stride == 1 && window_.y.dilation == 1 && output_.height > 1),
        plane_rows_(paired_ ? 3 : 4),
        planes_(CeilDivide(window_.y.size, plane_rows_)),
        parts_(PartsNeeded(source.input(1))),
        zero_point_(source.input().zero_point) {
    traits_.unit_multiple = paired_ ? 2 : 1;
    ReserveWeights(
        source, 2, splits_ * planes_ * parts_,
        [this, &input = source.input(), &filter = source.input(1),
         bias = source.input(2).as<int32_t>()](int64_t channel, uint32_t* lane, int64_t width) {
          lane[0] =
              bias[channel] - zero_point_ * PackTaps(filter, channel, lane + 2 * width, width);
          lane[width] = std::bit_cast<uint32_t>(epilogue_.Factor(input, filter, channel));
        });
    const size_t row_bytes = input_.width * input_.channels + kVectorBytes;
    padding_row_ = source.pool.Reserve(row_bytes, [this, row_bytes](std::byte* row) {
      std::memset(row, static_cast<int>(zero_point_), row_bytes);
    });

    const int64_t column_bytes = splits_ * planes_ * input_.channels * kLaneBytes;
    const int64_t tiles =
        (ThisMachine().l1_bytes / 2 / column_bytes - taps_) / stride_ / simd::kDepthwiseTile;
    stretch_ = std::min(std::max<int64_t>(tiles, 1) * simd::kDepthwiseTile, output_.width);
    line_bytes_ = RoundUp(ColumnsFor(stretch_) * input_.channels * kLaneBytes, kVectorBytes) +
                  4 * kVectorBytes;
    staged_ = ReserveScratch(splits_ * planes_ * line_bytes_);
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      for (int64_t y = rows.begin; y < rows.end; y += traits_.unit_multiple) {
        const int64_t count = std::min(traits_.unit_multiple, rows.end - y);
        for (int64_t phase = 0; phase < std::min(phases_, output_.width); ++phase) {
          const int64_t outputs = OutputsOf(phase);
          for (int64_t x = 0; x < outputs; x += stretch_) {
            RunStretch(task, image, {y, y + count}, phase, {x, std::min(x + stretch_, outputs)});
          }
        }
        FinishRows(task, image * output_.height + y, count);
      }
    });
    return true;
  }

 private:
  static int WeightAt(const ir::Tensor& filter, int64_t index) {
    const int stored =
        filter.type == Type::kUint8 ? filter.as<uint8_t>()[index] : filter.as<int8_t>()[index];
    return stored - filter.zero_point;
  }

  static int PartsNeeded(const ir::Tensor& filter) {
    int parts = 1;
    for (int64_t i = 0, count = filter.shape.count(); i < count; ++i) {
      const int weight = WeightAt(filter, i);
      while (weight > parts * INT8_MAX || weight < parts * INT8_MIN) ++parts;
    }
    return parts;
  }

  // Returns the sum of the channel's weights.
  uint32_t PackTaps(const ir::Tensor& filter, int64_t channel, uint32_t* lane,
                    int64_t width) const {
    uint32_t sum = 0;
    for (int64_t y = 0; y < window_.y.size; ++y) {
      for (int64_t x = 0; x < window_.x.size; ++x) {
        int weight = WeightAt(filter, (y * window_.x.size + x) * output_.channels + channel);
        sum += weight;
        for (int64_t part = 0; part < parts_; ++part) {
          const int share = std::clamp<int>(weight, INT8_MIN, INT8_MAX);
          weight -= share;
          const int64_t line = (x / taps_ * planes_ + y / plane_rows_) * parts_ + part;
          lane[(line * taps_ + x % taps_) * width] |= (share & 0xFFU) << (y % plane_rows_ * 8);
        }
      }
    }
    return sum;
  }

  int64_t ColumnsFor(int64_t outputs) const { return (outputs - 1) * stride_ + taps_; }

  // The four rows of a plane, from that input position on.
  std::array<const uint8_t*, 4> PlaneRows(const Task& task, int64_t image, Range rows,
                                          int64_t plane, int64_t x) const {
    const Range needed = Clip(Cover(window_.y, rows), input_.height);
    std::array<const uint8_t*, 4> pointers;
    for (int64_t i = 0; i < 4; ++i) {
      const int64_t y = rows.begin * window_.y.stride - window_.y.padding +
                        (plane * plane_rows_ + i) * window_.y.dilation;
      pointers[i] = y >= needed.begin && y < needed.end
                        ? task.InputRow<uint8_t>(0, image * input_.height + y)
                        : task.Constant<uint8_t>(padding_row_);
      pointers[i] += x * input_.channels;
    }
    return pointers;
  }

  void RunStretch(const Task& task, int64_t image, Range rows, int64_t phase, Range outputs) const {
    const int64_t channels = input_.channels;
    const int64_t first = outputs.begin * stride_;
    const int64_t count = ColumnsFor(outputs.size());
    auto* const lines = task.Scratch<simd::Line>(lines_);
    simd::Line* line = lines;
    size_t staged = staged_;
    for (int64_t split = 0; split < splits_; ++split) {
      const Columns columns = ColumnsOf(phase, split);
      const Range inside = Clip({columns.inside.begin - first, columns.inside.end - first}, count);
      for (int64_t plane = 0; plane < planes_; ++plane, staged += line_bytes_) {
        auto* lanes = task.Scratch<uint32_t>(staged);
        const int64_t x =
            inside.size() == 0 ? 0 : columns.origin + (first + inside.begin) * column_step_;
        simd::InterleaveRows({.rows = PlaneRows(task, image, rows, plane, x),
                              .stride = column_step_ * channels,
                              .channels = channels,
                              .before = inside.begin,
                              .inside = inside.size(),
                              .after = count - inside.end,
                              .padding = static_cast<uint8_t>(zero_point_)},
                             lanes);
        for (int64_t part = 0; part < parts_; ++part, ++line) {
          *line = {reinterpret_cast<uintptr_t>(lanes), 0, count,
                   (2 + (line - lines) * taps_) * vector_bytes_};
        }
      }
    }
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      const int64_t x = phase + outputs.begin * phases_;
      simd::DepthwiseRow row =
          MakeRow(task, (image * output_.height + y) * output_.width + x, outputs.size());
      row.lines = {lines, line};
      row.column_bytes = channels * kLaneBytes;
      row.lower = y > rows.begin;
      simd::ConvolveByteRow(row);
    }
  }

  bool paired_;
  int64_t plane_rows_;
  int64_t planes_;
  int64_t parts_;
  uint32_t zero_point_;
  int64_t stretch_ = 0;  // Outputs for each interleaving.
  int64_t line_bytes_ = 0;
  size_t padding_row_ = 0;
  size_t staged_ = 0;
};

}  // namespace

KernelPointer MakeDepthwise(const KernelSource& source) {
  if (source.input().type == Type::kFloat32) return std::make_unique<FloatDepthwise>(source);
  return std::make_unique<ByteDepthwise>(source);
}

}  // namespace nnsl::cpu
