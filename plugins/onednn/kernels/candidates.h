// What the kernels that suppress boxes have in common.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <ranges>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/kernels/ranking.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/regions.h"
#include "plugins/onednn/simd/searches.h"

namespace nnsl::cpu {

// The least coordinate along each axis, and then the greatest.
using Box = std::array<float, 4>;

// Intersection over union.
inline float Overlap(const Box& a, const Box& b) {
  const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (!(height > 0 && width > 0)) return 0;
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  return height * width / (area(a) + area(b) - height * width);
}

// Real values that are stored as float32 or as uint8.
class Scores {
 public:
  Scores(const void* data, size_t size, const simd::Format& format = {})
      : data_(data), size_(size), format_(format) {}

  size_t size() const { return size_; }
  float operator[](size_t i) const {
    return has_floats() ? static_cast<const float*>(data_)[i]
                        : format_.RealOf(static_cast<const uint8_t*>(data_)[i]);
  }

  // Calls visit(position) for those above the bar, or all if there is none, in the blocks that
  // begin at multiples of `step`. It stops early if that returns false.
  static constexpr size_t kBlock = simd::kMostToSearch;
  template <typename Visit>
  void ForEachAbove(std::optional<float> bar, size_t step, const Visit& visit) const {
    const auto bytes = std::views::iota(0, 256);
    const auto stays_out = [&](int byte) { return bar && !(format_.RealOf(byte) > *bar); };
    const int byte_bar =
        has_floats() ? 0 : std::ranges::partition_point(bytes, stays_out) - bytes.begin() - 1;
    const bool takes_all = !bar || byte_bar < 0;
    const auto byte = static_cast<uint8_t>(byte_bar);
    const void* stored_bar = has_floats() && bar ? static_cast<const void*>(&*bar) : &byte;
    std::array<int32_t, kBlock + kVectorBytes> above;
    for (size_t first = 0; first < size_; first += step) {
      size_t count = std::min(kBlock, size_ - first);
      if (takes_all) {
        std::iota(above.begin(), above.begin() + count, 0);
      } else {
        count = simd::FindAbove(
            format_.type, static_cast<const std::byte*>(data_) + first * ElementBytes(format_.type),
            count, stored_bar, above.data());
      }
      for (size_t i = 0; i < count; ++i) {
        if (!visit(first + above[i])) return;
      }
    }
  }

 private:
  bool has_floats() const { return format_.type == Type::kFloat32; }

  const void* data_;
  size_t size_;
  simd::Format format_;
};

struct OwnPosition {
  int64_t operator()(int64_t position) const { return position; }
};

// Hands out the scores above a threshold, from the best down. Each is known by a number, which is
// number_of(its position) and negative to leave it out. Of equal scores the lower number is first.
//
// Suppression seldom gets far down a long list. So scores enter the heap in waves, each down to a
// bar that a sample of them suggests.
template <typename NumberOf = OwnPosition>
class Candidates {
 public:
  // `room` has a place for each score. With no threshold every score counts, even a NaN.
  // `expected` is roughly how many will be taken.
  Candidates(const Scores& scores, std::optional<float> threshold, size_t expected, Rank* room,
             NumberOf number_of = {})
      : scores_(scores),
        threshold_(threshold),
        number_of_(number_of),
        heap_(room),
        end_(room),
        wanted_(std::clamp<size_t>(expected + expected / 2, 2 * kSamples, 8 * kSamples)) {
    Admit();
  }

  bool empty() const { return end_ == heap_; }

  // Takes out the best, and returns its number.
  int32_t Pop() {
    std::pop_heap(heap_, end_--);
    const auto number = static_cast<int32_t>(~TieOf(*end_));
    Admit();
    return number;
  }

  // Gives back the one that was taken last, with a score that has not risen, unless it is still the
  // best.
  bool Yields(int32_t number, float score) {
    const Rank rank = RankOf(score, ~static_cast<uint32_t>(number));
    if (empty() || rank > *heap_) return false;
    *end_ = rank;
    std::push_heap(heap_, ++end_);
    return true;
  }

 private:
  static constexpr size_t kSamples = 64;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // Goes on until no score outside the heap can beat its top.
  void Admit() {
    while (!exhausted_ && (empty() || *heap_ <= RankOf(ceiling_, UINT32_MAX))) {
      std::optional<float> bar = NextBar();
      exhausted_ = !bar || (threshold_ && !(*bar > *threshold_));
      if (exhausted_) bar = threshold_;
      Gather(bar);
      ceiling_ = bar.value_or(0);
      wanted_ *= 4;
      std::make_heap(heap_, end_);
    }
  }

  // Nothing if it is not worth stopping short of the end.
  std::optional<float> NextBar() const {
    constexpr size_t kFirmRank = 3;
    constexpr size_t kShare = 16;
    if (2 * wanted_ > scores_.size()) return std::nullopt;
    const size_t stride = scores_.size() / kSamples;
    std::array<float, kSamples> samples;
    const auto at_rank = [&](size_t rank, size_t count) {
      const auto nth = samples.begin() + std::min(rank, count - 1);
      std::nth_element(samples.begin(), nth, samples.begin() + count, std::greater());
      return std::min(*nth, ceiling_);
    };
    for (size_t i = 0; i < kSamples; ++i) {
      // Multiples of the golden ratio keep the samples from falling in step with the channels.
      const auto fraction = static_cast<uint32_t>(i * 0x9E3779B9);
      const size_t position = i * stride + (fraction * stride >> 32);
      const float score = scores_[position];
      samples[i] = number_of_(position) < 0 || std::isnan(score) ? -kInfinity : score;
    }
    const float rough = at_rank(std::max(wanted_ / stride, kFirmRank), kSamples);
    if (wanted_ / stride >= kFirmRank) return rough;

    // So few of them would pass that they say little. A share of the scores has more.
    size_t count = 0;
    size_t reached = 0;
    scores_.ForEachAbove(rough, kShare * Scores::kBlock, [&](size_t position) {
      reached = position;
      samples[count] = scores_[position];
      count += number_of_(position) >= 0 && !std::isnan(samples[count]) ? 1 : 0;
      return count < kSamples;
    });
    const size_t seen =
        reached / (kShare * Scores::kBlock) * Scores::kBlock + reached % Scores::kBlock;
    const size_t rank = wanted_ * seen / scores_.size();
    return rank < count ? at_rank(rank, count) : rough;
  }

  // Adds the scores above the bar that no earlier wave took.
  void Gather(std::optional<float> bar) {
    scores_.ForEachAbove(bar, Scores::kBlock, [&](size_t position) {
      const float score = scores_[position];
      if (score > ceiling_) return true;
      // A caller who changes the scores meanwhile must not overfill the heap.
      if (admitted_ == scores_.size()) return false;
      const int64_t number = number_of_(position);
      *end_ = RankOf(score, ~static_cast<uint32_t>(number));
      end_ += number >= 0;
      admitted_ += number >= 0;
      return true;
    });
  }

  Scores scores_;
  std::optional<float> threshold_;
  NumberOf number_of_;
  Rank* heap_;
  Rank* end_;
  size_t wanted_;              // How many should have entered after the next wave.
  float ceiling_ = kInfinity;  // All scores above it have entered.
  bool exhausted_ = false;
  size_t admitted_ = 0;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_
