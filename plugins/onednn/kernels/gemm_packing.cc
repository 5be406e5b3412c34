// Puts a Gemm's weights into its panels.
#include "plugins/onednn/simd/gemm_packing.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {
namespace {

// Every panel has room for them, whether it needs them or not.
constexpr int64_t kMostRepeatedSteps = 8;

int SaturateToByte(int weight) { return std::clamp(weight, INT8_MIN, INT8_MAX); }

// Whether any weight less its zero point needs nine bits. The compiler vectorises the search.
bool HasExcess(std::span<const uint8_t> stored, const ByteZeros& zeros) {
  const uint8_t flip = zeros.unsigned_weights ? 0 : 0x80;
  uint8_t least = UINT8_MAX;
  uint8_t most = 0;
  for (const uint8_t byte : stored) {
    least = std::min<uint8_t>(least, byte ^ flip);
    most = std::max<uint8_t>(most, byte ^ flip);
  }
  const auto decode = zeros.WeightDecoder();
  return decode(least ^ flip) < INT8_MIN || decode(most ^ flip) > INT8_MAX;
}

}  // namespace

void Gemm::TryRepeatingSteps(const uint8_t* weights) {
  const auto decode = zeros_.WeightDecoder();
  const int64_t depth = layout_.depth();
  std::vector<simd::Panel> panels = panels_;
  std::set<int64_t> repeated;
  int64_t vectors = 0;
  int64_t repeating_vectors = 0;
  for (simd::Panel& panel : panels) {
    for (int64_t column = 0; column < panel.columns; ++column) {
      const std::span stored(weights + (panel.first_column + column) * depth, depth);
      if (!HasExcess(stored, zeros_)) continue;
      panel.repeats = true;
      for (int64_t k = 0; k < depth; ++k) {
        const int weight = decode(stored[k]);
        if (weight > 2 * INT8_MAX) return;
        if (weight != SaturateToByte(weight))
          repeated.insert(k / layout_.run_length * run_steps_ + k % layout_.run_length / 4);
      }
      if (std::ssize(repeated) > kMostRepeatedSteps) return;
    }
    vectors += panel.vectors;
    repeating_vectors += panel.repeats ? panel.vectors : 0;
  }
  // In dot products for each row: finding its sum, and adding that to each vector.
  const int64_t cost_of_sums = 10 + steps() / 4 + vectors;
  if (std::ssize(repeated) * repeating_vectors > cost_of_sums) return;
  row_factor_ = 0;
  panels_ = std::move(panels);
  repeated_.assign(repeated.begin(), repeated.end());
  for (const int64_t step : repeated_) step_offsets_.push_back(step_offsets_[step]);
}

template <typename Body>
void Gemm::ForEachVector(const simd::Panel& panel, const Body& body) {
  const int64_t lanes = ThisMachine().lanes;
  for (int64_t lane = 0; lane < panel.columns; lane += lanes) {
    const int64_t end = std::min<int64_t>(lane + lanes, panel.columns);
    body(lane,
         Range{panel.first_column + std::max<int64_t>(end - lanes, 0), panel.first_column + end});
  }
}

// An element that two steps share has half its weight in each. With a zero in one of them, an
// infinity would become NaN.
void Gemm::PackStacked(const float* weights, const float* biases, float* packed) const {
  const int64_t width = panels_[0].vectors * lanes_;
  const int64_t length = layout_.run_length;
  const Range shared = {length - stack_, (run_steps_ - 1) * stack_};
  for (int64_t column = 0; column < panels_[0].columns; ++column) {
    float* lanes = packed + column * stack_;
    *lanes = biases == nullptr ? 0 : biases[column];
    for (size_t run = 0; run < layout_.run_offsets.size(); ++run, weights += length) {
      for (int64_t step = 0; step < run_steps_; ++step) {
        lanes += width;
        for (int64_t i = 0, k = std::min(step * stack_, shared.begin); i < stack_; ++i, ++k)
          lanes[i] = k >= shared.begin && k < shared.end ? weights[k] / 2 : weights[k];
      }
    }
  }
}

void Gemm::PackFloats(const FloatMatrix& weights, const float* biases, std::byte* packed) const {
  if (is_stacked()) return PackStacked(weights.data, biases, reinterpret_cast<float*>(packed));
  const int64_t depth = layout_.depth();
  for (const simd::Panel& panel : panels_) {
    const int64_t width = int64_t{panel.vectors} * lanes_;
    auto* header = reinterpret_cast<float*>(packed + panel.offset);
    ForEachVector(panel, [&](int64_t lane, Range columns) {
      for (int64_t i = 0; i < columns.size(); ++i)
        header[lane + i] = biases == nullptr ? 0 : biases[columns.begin + i];
      simd::CopyPlane({4,
                       depth,
                       columns.size(),
                       {weights.depth_stride * 4, weights.column_stride * 4},
                       {width * 4, 4}},
                      weights.data + columns.begin * weights.column_stride, header + width + lane);
    });
    if (weights.factor == 1) continue;
    for (float& weight : std::span(header + width, depth * width)) weight *= weights.factor;
  }
}

template <typename Integer>
void Gemm::PackIntegers(const uint8_t* weights, const int32_t* biases, const float* factors,
                        std::byte* packed, int64_t stride) const {
  constexpr int64_t kInLane = 4 / sizeof(Integer);
  const uint8_t flip = zeros_.flip();
  const int32_t zero = flip + zeros_.weight + row_factor_;
  const bool has_signed_rows = method_ == Method::kCentered || method_ == Method::kFolded;
  const int32_t activation_zero = zeros_.activation - (has_signed_rows ? 128 : 0);
  const int64_t depth = layout_.depth();
  const int64_t length = layout_.run_length;
  const int64_t steps = std::ssize(step_offsets_);
  // A vector's columns, with each run filled up to whole steps.
  std::vector<Integer> rows(lanes_ * steps * kInLane + kVectorBytes);
  std::vector<int16_t> pairs(2 * steps + kVectorBytes);
  const std::span sentinel = std::span(pairs).first(sentinel_run_ > 0 ? 2 * steps : 0);
  for (const simd::Panel& panel : panels_) {
    const int64_t width = int64_t{panel.vectors} * lanes_;
    std::ranges::fill(sentinel, 0);
    ForEachVector(panel, [&](int64_t lane, Range columns) {
      auto* header = reinterpret_cast<uint32_t*>(packed + panel.offset) + lane;
      Integer* to = rows.data();
      for (int64_t i = 0, column = columns.begin; column < columns.end; ++i, ++column) {
        // Sums wrap as the vector instructions' do, so a result that fits is right in the end.
        uint32_t sum = row_factor_ * depth;
        for (int64_t first = 0; first < depth; first += length, to += RoundUp(length, kInLane)) {
          sum += simd::DecodeWeights(std::span(weights + column * stride + first, length), flip,
                                     zero, to);
        }
        if constexpr (kInLane == 4) {
          to += std::ssize(repeated_) * kInLane;
          if (!sentinel.empty()) simd::LowerSentinel(to - steps * kInLane, sentinel);
          PackExcess(weights + column * stride, to - steps * kInLane);
        }
        header[i] = (biases == nullptr ? 0 : biases[column]) - activation_zero * sum;
        if (factors != nullptr) header[width + i] = std::bit_cast<uint32_t>(factors[column]);
      }
      simd::TransposeWords(rows.data(), steps * 4, columns.size(), steps, header + 2 * width,
                           width * 4);
    });
    if (sentinel_run_ > 0) PackSentinel(sentinel, packed + panel.offset + (2 + steps) * width * 4);
  }
}

// Shares out the weights of each repeated step, which may have wrapped, between it and its twin.
void Gemm::PackExcess(const uint8_t* column, int8_t* steps) const {
  const auto decode = zeros_.WeightDecoder();
  int8_t* twin = steps + 4 * (this->steps() - std::ssize(repeated_));
  for (const int64_t step : repeated_) {
    const int64_t first = step % run_steps_ * 4;
    for (int64_t i = 0; i < std::min<int64_t>(4, layout_.run_length - first); ++i) {
      const int weight = decode(column[step / run_steps_ * layout_.run_length + first + i]);
      steps[4 * step + i] = static_cast<int8_t>(SaturateToByte(weight));
      twin[i] = static_cast<int8_t>(weight - SaturateToByte(weight));
    }
    twin += 4;
  }
}

void Gemm::PackSentinel(std::span<const int16_t> pairs, std::byte* packed) const {
  *packed = static_cast<std::byte>(std::ranges::any_of(pairs, std::identity()));
  std::byte* run = packed + lanes_ * 4;
  for (; !pairs.empty(); pairs = pairs.subspan(2 * run_steps_), run += sentinel_run_) {
    std::memcpy(run, pairs.data(), 4 * run_steps_);
  }
}

void Gemm::PackBytes(const uint8_t* weights, const int32_t* biases, const float* factors,
                     std::byte* packed, int64_t stride) const {
  if (stride == 0) stride = layout_.depth();
  if (type_ == Type::kInt16) return PackIntegers<int16_t>(weights, biases, factors, packed, stride);
  PackIntegers<int8_t>(weights, biases, factors, packed, stride);
}

}  // namespace nnsl::cpu
