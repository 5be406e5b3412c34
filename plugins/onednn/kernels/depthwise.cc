#include "plugins/onednn/simd/depthwise.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/gemm.h"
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

  // Reserves the weights: `header` vectors and `sets` times `lines` lines for each vector of
  // channels. pack(channels, vectors, lanes) writes those of one vector of channels.
  template <typename Pack>
  void ReserveWeights(const KernelSource& source, int header, int64_t sets, int64_t lines,
                      const Pack& pack) {
    const int lanes = ThisMachine().lanes;
    const int64_t vectors = CeilDivide(output_.channels, lanes);
    weight_stride_ = (header + sets * lines * taps_) * vector_bytes_;
    traits_.constant_bytes = vectors * weight_stride_;
    traits_.cycles = static_cast<double>(traits_.units * output_.width * vectors) *
                     (2 + 0.6 * static_cast<double>(lines * taps_));
    weights_ = source.pool.Reserve(traits_.constant_bytes, [=, this](std::byte* packed) {
      for (int64_t vector = 0; vector < vectors; ++vector, packed += weight_stride_) {
        const int64_t end = std::min((vector + 1) * lanes, output_.channels);
        pack(Range{std::max<int64_t>(end - lanes, 0), end}, reinterpret_cast<uint32_t*>(packed),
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
        source, 1, 1, taps / taps_,
        [taps, all = output_.channels, filter = source.input(1).as<uint32_t>(),
         bias = source.input(2).as<uint32_t>()](Range channels, uint32_t* vectors, int64_t lanes) {
          std::copy_n(bias + channels.begin, channels.size(), vectors);
          for (int64_t tap = 0; tap < taps; ++tap) {
            std::copy_n(filter + tap * all + channels.begin, channels.size(),
                        vectors + (1 + tap) * lanes);
          }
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

// The input's rows are taken in planes of as many as a lane holds (four bytes, or two words
// on a machine that has only pairs), and interleaved into lines a
// patch at a time. Where it costs no more products, a group of output rows shares its planes, with
// a set of weights for each place in a plane at which a window can begin.
//
// A weight less its zero point may need nine bits. For products of bytes it is then split into
// parts that each fit a signed byte, and every line is read once for each part.
class ByteDepthwise final : public Depthwise {
 public:
  explicit ByteDepthwise(const KernelSource& source)
      : Depthwise(source),
        zeros_(ByteZeros::Of(source.input(), source.input(1))),
        depth_(ThisMachine().pairs_only ? 2 : 4),
        group_(GroupRows()),
        sets_(group_ > 1 && window_.y.stride == 1 ? 2 : 1),
        window_planes_(CeilDivide(window_.y.size + sets_ - 1, depth_)),
        parts_(depth_ == 4 ? PartsNeeded(source.input(1)) : 1) {
    traits_.unit_multiple = group_;
    ReserveWeights(source, 2, sets_, splits_ * window_planes_ * parts_,
                   [this, source](Range channels, uint32_t* vectors, int64_t lanes) {
                     for (int64_t i = 0; i < channels.size(); ++i) {
                       vectors[i] = source.input(2).as<uint32_t>()[channels.begin + i];
                       vectors[lanes + i] = std::bit_cast<uint32_t>(
                           epilogue_.Factor(source.input(), source.input(1), channels.begin + i));
                     }
                     PackTaps(source.input(1), channels, vectors, lanes);
                   });
    const size_t row_bytes = input_.width * input_.channels + kVectorBytes;
    padding_row_ = source.pool.Reserve(row_bytes, [this, row_bytes](std::byte* row) {
      std::memset(row, zeros_.activation, row_bytes);
    });

    // A patch fills half of the nearest cache: with all channels if two tiles of them fit.
    const int64_t lines = splits_ * PlanesFor(group_);
    const int64_t room = ThisMachine().l1_bytes / 2 / (lines * vector_bytes_);
    const int64_t vectors = CeilDivide(input_.channels, ThisMachine().lanes);
    const int64_t least = ColumnsFor(std::min<int64_t>(2 * simd::kDepthwiseTile, output_.width));
    slabs_ = CeilDivide(vectors, std::max<int64_t>(room / least, 8));
    const int64_t slab_vectors = CeilDivide(vectors, slabs_);
    const int64_t tiles = ((room / slab_vectors - taps_) / stride_ + 1) / simd::kDepthwiseTile;
    stretch_ = std::min(std::max<int64_t>(tiles, 2) * simd::kDepthwiseTile, output_.width);
    line_bytes_ = (ColumnsFor(stretch_) * slab_vectors + 4) * vector_bytes_;
    staged_ = ReserveScratch(lines * line_bytes_);
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range all) {
      for (int64_t y = all.begin; y < all.end; y += group_) {
        const Range rows = {y, std::min(y + group_, all.end)};
        for (int64_t phase = 0; phase < std::min(phases_, output_.width); ++phase)
          RunGroup(task, image, rows, phase);
        FinishRows(task, image * output_.height + y, rows.size());
      }
    });
    return true;
  }

 private:
  struct Patch {
    int64_t image;
    Range rows;
    int64_t phase;
    Range outputs;  // Of that phase.
    Range channels;
  };

  int64_t GroupRows() const {
    if (window_.y.dilation > 1 || window_.y.size < 3 || window_.y.stride > 2) return 1;
    return std::min<int64_t>(depth_ == 2 ? 4 : 2 / window_.y.stride, output_.height);
  }
  int64_t FirstPlane(int64_t row) const { return row * window_.y.stride / depth_; }
  int64_t PlanesFor(int64_t rows) const { return FirstPlane(rows - 1) + window_planes_; }
  int64_t ColumnsFor(int64_t outputs) const { return (outputs - 1) * stride_ + taps_; }
  // Which of a vector's lines of weights goes with a plane of a window.
  int64_t WeightLine(int64_t set, int64_t split, int64_t plane) const {
    return ((set * splits_ + split) * window_planes_ + plane) * parts_;
  }

  int PartsNeeded(const ir::Tensor& filter) const {
    int lowest = 0;
    int highest = 1;
    for (const auto decode = zeros_.WeightDecoder();
         const uint8_t stored : std::span(filter.as<uint8_t>(), filter.bytes())) {
      lowest = std::min(lowest, decode(stored));
      highest = std::max(highest, decode(stored));
    }
    return static_cast<int>(
        std::max(CeilDivide(highest, INT8_MAX), CeilDivide(-lowest, -INT8_MIN)));
  }

  // Also takes the input's zero point, times each weight, from the biases.
  void PackTaps(const ir::Tensor& filter, Range channels, uint32_t* vectors, int64_t lanes) const {
    const int bits = 32 / depth_;
    const int limit = 1 << (bits - 1);
    const int64_t count = channels.size();
    const uint8_t* stored = filter.as<uint8_t>() + channels.begin;
    std::array<int, kVectorBytes / kLaneBytes> weights = {};
    for (int y = 0; y < window_.y.size; ++y) {
      for (int x = 0; x < window_.x.size; ++x, stored += output_.channels) {
        for (int set = 0; set < sets_; ++set) {
          std::transform(stored, stored + count, weights.begin(), zeros_.WeightDecoder());
          for (int64_t i = 0; set == 0 && i < count; ++i)
            vectors[i] -= zeros_.activation * weights[i];
          const int64_t line = WeightLine(set, slides_ ? 0 : x, (y + set) / depth_);
          const int shift = (y + set) % depth_ * bits;
          for (int part = 0; part < parts_; ++part) {
            uint32_t* tap = vectors + (2 + (line + part) * taps_ + (slides_ ? x : 0)) * lanes;
            for (int64_t i = 0; i < count; ++i) {
              const int share = std::clamp(weights[i], -limit, limit - 1);
              weights[i] -= share;
              tap[i] |= (share & (2U * limit - 1)) << shift;
            }
          }
        }
      }
    }
  }

  void RunGroup(const Task& task, int64_t image, Range rows, int64_t phase) const {
    const int64_t lanes = vector_bytes_ / kLaneBytes;
    const int64_t outputs = OutputsOf(phase);
    for (int64_t x = 0; x < outputs; x += stretch_) {
      for (int64_t slab = 0; slab < slabs_; ++slab) {
        const Range vectors = Range{0, CeilDivide(input_.channels, lanes)}.Piece(slab, slabs_);
        const Patch patch = {
            image,
            rows,
            phase,
            {x, std::min(x + stretch_, outputs)},
            {vectors.begin * lanes, std::min(vectors.end * lanes, input_.channels)}};
        Stage(task, patch);
        Convolve(task, patch, vectors.begin);
      }
    }
  }

  uint32_t* StagedLine(const Task& task, int64_t split, int64_t plane) const {
    return task.Scratch<uint32_t>(staged_ + (plane * splits_ + split) * line_bytes_);
  }

  void Stage(const Task& task, const Patch& patch) const {
    const Range needed = Clip(Cover(window_.y, patch.rows), input_.height);
    const int64_t first = patch.outputs.begin * stride_;
    const int64_t count = ColumnsFor(patch.outputs.size());
    for (int64_t split = 0; split < splits_; ++split) {
      const Columns columns = ColumnsOf(patch.phase, split);
      const Range inside = Clip({columns.inside.begin - first, columns.inside.end - first}, count);
      const int64_t x =
          inside.size() == 0 ? 0 : columns.origin + (first + inside.begin) * column_step_;
      simd::Interleaving source = {.stride = column_step_ * input_.channels,
                                   .channels = patch.channels.size(),
                                   .before = inside.begin,
                                   .inside = inside.size(),
                                   .after = count - inside.end,
                                   .padding = static_cast<uint8_t>(zeros_.activation)};
      int64_t y = patch.rows.begin * window_.y.stride - window_.y.padding;
      for (int64_t plane = 0, planes = PlanesFor(patch.rows.size()); plane < planes; ++plane) {
        for (int i = 0; i < depth_; ++i, y += window_.y.dilation) {
          source.rows[i] = y >= needed.begin && y < needed.end
                               ? task.InputRow<uint8_t>(0, patch.image * input_.height + y)
                               : task.Constant<uint8_t>(padding_row_);
          source.rows[i] += x * input_.channels + patch.channels.begin;
        }
        simd::InterleaveRows(source, StagedLine(task, split, plane));
      }
    }
  }

  void Convolve(const Task& task, const Patch& patch, int64_t first_vector) const {
    auto* const lines = task.Scratch<simd::Line>(lines_);
    const int64_t x = patch.phase + patch.outputs.begin * phases_;
    for (int64_t i = 0; i < patch.rows.size(); ++i) {
      simd::Line* line = lines;
      const int64_t first_plane = FirstPlane(i);
      for (int64_t split = 0; split < splits_; ++split) {
        for (int64_t plane = 0; plane < window_planes_; ++plane) {
          for (int64_t part = 0; part < parts_; ++part) {
            *line++ = {
                reinterpret_cast<uintptr_t>(StagedLine(task, split, first_plane + plane)), 0,
                ColumnsFor(patch.outputs.size()),
                (2 + (WeightLine(i & (sets_ - 1), split, plane) + part) * taps_) * vector_bytes_};
          }
        }
      }
      const int64_t y = patch.image * output_.height + patch.rows.begin + i;
      simd::DepthwiseRow row = MakeRow(task, y * output_.width + x, patch.outputs.size());
      row.lines = {lines, line};
      row.channels = patch.channels.size();
      row.column_bytes = row.channels * kLaneBytes;
      row.weights += first_vector * weight_stride_;
      row.destination.output = static_cast<uint8_t*>(row.destination.output) + patch.channels.begin;
      simd::ConvolveByteRow(row);
    }
  }

  ByteZeros zeros_;
  int depth_;      // The rows in a plane.
  int64_t group_;  // The output rows that share planes.
  int sets_;
  int64_t window_planes_;
  int parts_;
  int64_t slabs_ = 1;    // The channels are staged in this many parts,
  int64_t stretch_ = 0;  // for this many outputs at a time.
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
