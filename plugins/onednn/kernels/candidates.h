// What the kernels that suppress boxes have in common.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/kernels/ranking.h"
#include "plugins/onednn/simd/regions.h"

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
  Candidates(std::span<const float> scores, std::optional<float> threshold, Rank* room,
             NumberOf number_of = {})
      : scores_(scores), threshold_(threshold), number_of_(number_of), heap_(room), end_(room) {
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
  static constexpr size_t kSamples = 128;
  static constexpr size_t kBlock = 1024;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // Goes on until no score outside the heap can beat its top.
  void Admit() {
    while (!exhausted_ && (empty() || *heap_ <= RankOf(ceiling_, UINT32_MAX))) {
      std::optional<float> bar = NextBar();
      exhausted_ = !bar || (threshold_ && !(*bar > *threshold_));
      if (exhausted_) bar = threshold_;
      Gather(bar);
      ceiling_ = bar.value_or(0);
      std::make_heap(heap_, end_);
    }
  }

  // Nothing if it is not worth stopping short of the end.
  std::optional<float> NextBar() {
    wanted_ *= 4;
    if (2 * wanted_ > scores_.size()) return std::nullopt;
    const size_t stride = scores_.size() / kSamples;
    std::array<float, kSamples> samples;
    for (size_t i = 0; i < kSamples; ++i) {
      // The offsets keep the samples from falling in step with the channels.
      const size_t position = i * stride + i * i % stride;
      const float score = scores_[position];
      samples[i] = number_of_(position) < 0 || std::isnan(score) ? -kInfinity : score;
    }
    const auto nth = samples.begin() + std::min(wanted_ / stride, kSamples - 1);
    std::ranges::nth_element(samples, nth, std::greater());
    return std::min(*nth, ceiling_);
  }

  // Adds the scores above the bar that no earlier wave took.
  void Gather(std::optional<float> bar) {
    std::array<int32_t, kBlock + kVectorBytes> above;
    for (size_t first = 0; first < scores_.size(); first += kBlock) {
      const std::span block = scores_.subspan(first, std::min(kBlock, scores_.size() - first));
      const size_t count = bar ? simd::FindAbove(block, *bar, above.data()) : block.size();
      for (size_t i = 0; i < count; ++i) {
        const size_t position = first + (bar ? above[i] : i);
        const float score = scores_[position];
        // A caller who changes the scores meanwhile must not overfill the heap.
        if (score > ceiling_ || admitted_ == scores_.size()) continue;
        const int64_t number = number_of_(position);
        *end_ = RankOf(score, ~static_cast<uint32_t>(number));
        end_ += number >= 0;
        admitted_ += number >= 0;
      }
    }
  }

  std::span<const float> scores_;
  std::optional<float> threshold_;
  NumberOf number_of_;
  Rank* heap_;
  Rank* end_;
  float ceiling_ = kInfinity;  // All scores above it have entered.
  bool exhausted_ = false;
  size_t wanted_ = 128;  // How many should have entered.
  size_t admitted_ = 0;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_CANDIDATES_H_
