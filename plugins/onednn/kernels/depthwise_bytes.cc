// Depthwise convolution on bytes, which reads its input where it lies.
#include "plugins/onednn/simd/depthwise_bytes.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

// A weight less its zero point may need nine bits. Two digits have room for that, but a dot product
// has not: it takes such a tap again for what is left of the weight.
class ByteDepthwise final : public WindowKernel {
 public:
  explicit ByteDepthwise(const KernelSource& source)
      : WindowKernel(source, source.node.as<ir::Depthwise>()->window),
        epilogue_(source),
        zeros_(ByteZeros::Of(source.input(), source.input(1))),
        step_taps_(ThisMachine().pairs_only ? 2 : 4),
        block_(4 * int64_t{ThisMachine().lanes}) {
    const Parts parts = CountParts(source.input(1));
    const int most_parts = std::ranges::max(parts.of_places);
    slides_ = window_.y.size == window_.x.size &&
              simd::CanSlideDown(window_.y.size, window_.y.stride, step_taps_ == 2) &&
              (window_.y.dilation == 1 || window_.y.stride == 1) &&
              most_parts <= (window_.y.size == 3 ? 2 : 1);
    picks_ = slides_ && window_.y.size == 3 && window_.y.stride == 2 && window_.x.stride == 2 &&
             output_.channels >= 4 && block_ / 2 % output_.channels == 0;
    for (int part = 0; slides_ && part < most_parts; ++part) PlaceSlidingTaps();
    for (int32_t place = 0; !slides_ && place < std::ssize(parts.of_places); ++place)
      places_.insert(places_.end(), parts.of_places[place], place);
    steps_ = CeilDivide(std::ssize(places_), step_taps_);
    places_.resize(steps_ * step_taps_, kFiller);
    block_bytes_ = (simd::kHeaderGroups + steps_) * simd::kVectorsInGroup * block_;
    slab_blocks_ = std::max<int64_t>(ThisMachine().l1_bytes * 5 / 8 / block_bytes_, 1);
    blocks_ = BlocksOfWeights();
    doubled_.resize(blocks_);
    for (int64_t i = 0; most_parts > 1 && i < blocks_ * block_; ++i)
      doubled_[i / block_] |= parts.of_channels[i % output_.channels] > 1 ? 1 : 0;
    input_rows_ =
        slides_ ? (simd::kMostSlidingRows - 1) * window_.y.stride + window_.y.size : window_.y.size;
    PlanStretches();

    traits_.name = "depthwise";
    epilogue_.Describe(traits_);
    traits_.constant_bytes = blocks_ * block_bytes_;
    traits_.cycles = static_cast<double>(traits_.units * (7 + 3 * steps_) *
                                         CeilDivide(output_.width * output_.channels, block_));
    weights_ = source.pool.Reserve(traits_.constant_bytes, [this, source](std::byte* packed) {
      step_taps_ == 2 ? Pack<2>(source, packed) : Pack<4>(source, packed);
    });
    // Taps move along it only while their windows meet the input, or with vectors that span pixels.
    const size_t row_bytes =
        std::max(input_.width, output_.width * std::min(window_.x.stride, 2)) * input_.channels +
        2 * kVectorBytes;
    padding_row_ = source.pool.Reserve(row_bytes, [this, row_bytes](std::byte* row) {
      std::memset(row, zeros_.activation, row_bytes);
    });
    ReserveScratch(epilogue_.scratch_bytes());
    inputs_ = ReserveScratch(2 * input_rows_ * sizeof(void*));
    tap_pointers_ = ReserveScratch(places_.size() * sizeof(void*));
  }

  bool Run(const Task& task) const override {
    std::fill_n(task.Scratch<const uint8_t*>(inputs_) + input_rows_, input_rows_,
                task.Constant<uint8_t>(padding_row_));
    // With dilation d, every d-th row reads the same rows of the input.
    const int64_t phases = slides_ ? window_.y.dilation : 1;
    ForEachImage(task, [&](int64_t image, Range rows) {
      const int64_t bands = CeilDivide(rows.size(), slides_ ? simd::kMostSlidingRows * phases : 1);
      for (int64_t i = 0; i < bands; ++i) {
        const Range band =
            slides_ ? rows.Piece(i, bands) : Range{rows.begin + i, rows.begin + i + 1};
        for (int64_t y = band.begin; y < std::min(band.begin + phases, band.end); ++y)
          RunRows(task, image, y, slides_ ? CeilDivide(band.end - y, phases) : 1);
        epilogue_.Finish(DestinationOf(task, image, band.begin), band.size() * output_.width,
                         {0, output_.channels}, task.Scratch<std::byte>());
      }
    });
    return true;
  }

 private:
  static constexpr int32_t kFiller = -1;  // The place of a tap that only fills up its step.

  // The most taps that any weight needs, at each place in the window and in each channel.
  struct Parts {
    std::vector<uint8_t> of_places;
    std::vector<uint8_t> of_channels;
  };

  Parts CountParts(const ir::Tensor& filter) const {
    Parts parts = {std::vector<uint8_t>(int64_t{window_.y.size} * window_.x.size, 1),
                   std::vector<uint8_t>(output_.channels, 1)};
    if (step_taps_ == 2 || (!zeros_.unsigned_weights && zeros_.weight == 0)) return parts;
    const auto decode = zeros_.WeightDecoder();
    const auto* stored = filter.as<uint8_t>();
    for (uint8_t& of_place : parts.of_places) {
      for (uint8_t& of_channel : parts.of_channels) {
        const int weight = decode(*stored++);
        const auto count = static_cast<uint8_t>(weight < 0 ? CeilDivide(-weight, -INT8_MIN)
                                                           : CeilDivide(weight, INT8_MAX));
        of_place = std::max(of_place, count);
        of_channel = std::max(of_channel, count);
      }
    }
    return parts;
  }

  void PlaceSlidingTaps() {
    const int32_t size = window_.y.size;
    for (int32_t y = 0; y < size; ++y) {
      for (int32_t x = 0; x < step_taps_; ++x) places_.push_back(x < size ? y * size + x : kFiller);
    }
    for (int32_t y = 0; size > step_taps_ && y < size; ++y) {
      if (y == step_taps_ && step_taps_ == 2) places_.push_back(kFiller);
      places_.push_back((y + 1) * size - 1);
    }
  }

  simd::Destination DestinationOf(const Task& task, int64_t image, int64_t y) const {
    return epilogue_.DestinationAt(task, (image * output_.height + y) * output_.width);
  }

  // Computes `count` rows from that one on, which are the dilation apart.
  void RunRows(const Task& task, int64_t image, int64_t y, int64_t count) const {
    auto* const inputs = task.Scratch<const uint8_t*>(inputs_);
    int64_t from = y * window_.y.stride - window_.y.padding;
    for (int64_t k = 0; k < (count - 1) * window_.y.stride + window_.y.size; ++k) {
      inputs[k] = from >= 0 && from < input_.height
                      ? task.InputRow<uint8_t>(0, image * input_.height + from)
                      : inputs[input_rows_];
      from += window_.y.dilation;
    }
    const simd::Destination destination = DestinationOf(task, image, y);
    const int64_t rows_of_room = slides_ ? 1 : task.units.end - image * output_.height - y;
    simd::ConvolveByteRows({.inputs = inputs,
                            .stretches = stretches_,
                            .taps = taps_.data(),
                            .steps = steps_,
                            .channels = output_.channels,
                            .weights = task.Constant<std::byte>(weights_),
                            .blocks = blocks_,
                            .slab_blocks = slab_blocks_,
                            .slide = {slides_ ? window_.y.size : 0, window_.y.stride, count,
                                      window_.y.dilation * output_.width * destination.output_pitch,
                                      doubled_.data(), picks_},
                            .destination = destination,
                            .room = rows_of_room * output_.width * output_.channels,
                            .scratch = task.Scratch<const uint8_t*>(tap_pointers_)});
  }

  // Blocks that span pixels waste no lanes, but need weights until one ends where a pixel does.
  // That pays if a row uses each twice, or if half the lanes would be idle.
  int64_t BlocksOfWeights() const {
    const int64_t period = std::lcm(output_.channels, block_) / block_;
    const int64_t uses = 2 * output_.channels <= block_ ? 1 : 2;
    const bool spans = window_.x.stride == 1 && period <= slab_blocks_ &&
                       uses * period * block_ <= output_.width * output_.channels;
    return spans ? period : CeilDivide(output_.channels, block_);
  }

  // The bias also takes away the input's zero point. Nothing here divides by a variable, which
  // would take half the time.
  template <int kStepTaps>
  void Pack(const KernelSource& source, std::byte* block) const {
    const int64_t channels = output_.channels;
    const int64_t group_bytes = simd::kVectorsInGroup * block_;
    const ir::Tensor& filter = source.input(1);
    const auto decode = zeros_.WeightDecoder();
    // What is still to be packed of a channel's weights, behind a zero for fillers.
    std::vector<int> left(1 + int64_t{window_.y.size} * window_.x.size);
    int64_t channel = 0;
    for (int64_t done = 0; done < blocks_; ++done, block += block_bytes_) {
      for (int64_t i = 0; i < block_; ++i, channel = channel + 1 < channels ? channel + 1 : 0) {
        const uint8_t* stored = filter.as<uint8_t>();
        uint32_t sum = 0;
        for (int& weight : std::span(left).subspan(1)) {
          sum += weight = decode(stored[channel]);
          stored += channels;
        }
        const uint32_t bias = source.input(2).as<uint32_t>()[channel] - zeros_.activation * sum;
        const float factor = epilogue_.Factor(source.input(), filter, channel);
        std::byte* lane = block + simd::InterleavedOffset(i, block_, sizeof bias);
        std::memcpy(lane, &bias, sizeof bias);
        std::memcpy(lane + group_bytes, &factor, sizeof factor);
        PackSteps<kStepTaps>(left.data() + 1, reinterpret_cast<int8_t*>(block) +
                                                  simd::kHeaderGroups * group_bytes +
                                                  simd::InterleavedOffset(i, block_, kStepTaps));
      }
    }
  }

  template <int kStepTaps>
  void PackSteps(int* left, int8_t* step) const {
    const int64_t group_bytes = simd::kVectorsInGroup * block_;
    for (auto place = places_.begin(), end = places_.end(); place != end; step += group_bytes) {
      for (int slot = 0; slot < kStepTaps; ++slot) {
        const int weight = left[*place];
        if constexpr (kStepTaps == 2) {
          constexpr int kHalf = simd::kRadix / 2;
          const int high = (weight + kHalf * (simd::kRadix + 1)) / simd::kRadix - kHalf;
          step[slot] = static_cast<int8_t>(weight - high * simd::kRadix);
          step[slot + group_bytes / 2] = static_cast<int8_t>(high);
        } else {
          left[*place] -= step[slot] = static_cast<int8_t>(std::clamp(weight, INT8_MIN, INT8_MAX));
        }
        ++place;
      }
    }
  }

  // The columns of an output's window that lie inside the input.
  Range ColumnsInside(int64_t x) const {
    const int64_t origin = x * window_.x.stride - window_.x.padding;
    const auto first_at = [&](int64_t column) {
      return CeilDivide(std::max<int64_t>(column - origin, 0), window_.x.dilation);
    };
    return Clip({first_at(0), first_at(input_.width)}, window_.x.size);
  }

  // Taps in the padding read the padding row, and so do fillers.
  void PlanStretches() {
    Range inside = {-1, -1};
    for (int64_t x = 0; x < output_.width; ++x, ++stretches_.back().outputs) {
      const Range last = std::exchange(inside, ColumnsInside(x));
      if (inside.begin == last.begin && inside.end == last.end) continue;
      stretches_.push_back({0, inside.size() > 0 ? window_.x.stride * input_.channels : 0});
      for (int64_t tap = 0; tap < (slides_ ? window_.x.size : std::ssize(places_)); ++tap) {
        const int64_t place = slides_ ? tap : places_[tap];
        const int64_t k = place % window_.x.size;
        const int64_t column = x * window_.x.stride - window_.x.padding + k * window_.x.dilation;
        taps_.push_back(place != kFiller && k >= inside.begin && k < inside.end
                            ? simd::Tap{place / window_.x.size, column * input_.channels}
                            : simd::Tap{input_rows_, 0});
      }
    }
  }

  Epilogue epilogue_;
  ByteZeros zeros_;
  int64_t step_taps_;
  int64_t block_;  // In bytes of the output.
  bool slides_;
  bool picks_;
  std::vector<int32_t> places_;  // In the window, of each tap of each step.
  int64_t steps_;
  int64_t block_bytes_;  // Of its weights.
  int64_t slab_blocks_;
  int64_t blocks_;
  std::vector<uint8_t> doubled_;
  int64_t input_rows_;  // The most for one call. As many pointers to the padding row follow theirs.
  std::vector<simd::Stretch> stretches_;
  std::vector<simd::Tap> taps_;
  size_t weights_;  // In the pool, as is the next. The rest are in the scratch area.
  size_t padding_row_;
  size_t inputs_;
  size_t tap_pointers_;
};

}  // namespace

KernelPointer MakeByteDepthwise(const KernelSource& source) {
  return std::make_unique<ByteDepthwise>(source);
}

}  // namespace nnsl::cpu
