#include "plugins/reference/box.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hal/graph/status.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {

Box Box::Read(const Input& tensor, int64_t row) {
  const auto at = [&](int column) { return static_cast<float>(tensor[row * 4 + column]); };
  return {at(0), at(1), at(2), at(3)};
}

void Box::Write(const Output& tensor, int64_t row) const {
  tensor.Write(row * 4, {{left, top, right, bottom}});
}

Box Box::Around(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

Box Box::Adjusted(float dx, float dy, float log_width, float log_height) const {
  return Around((left + right) / 2 + dx * width(), (top + bottom) / 2 + dy * height(),
                std::exp(log_width) * width(), std::exp(log_height) * height());
}

Box Box::Clipped(float image_width, float image_height) const {
  const auto clip = [](float at, float size) { return std::min(std::max(at, 0.0F), size); };
  return {clip(left, image_width), clip(top, image_height), clip(right, image_width),
          clip(bottom, image_height)};
}

float Overlap(const Box& a, const Box& b) {
  const Box common = {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                      std::min(a.bottom, b.bottom)};
  if (!(common.width() > 0 && common.height() > 0)) return 0;
  const auto area = [](const Box& box) { return box.width() * box.height(); };
  return area(common) / (area(a) + area(b) - area(common));
}

absl::StatusOr<int32_t> ReadBatchIndex(const Input& indices, int64_t box, int32_t images) {
  const int64_t index = indices.Integer(box);
  if (index >= 0 && index < images) return static_cast<int32_t>(index);
  return BadData("box ", box, " is in image ", index, ", but there are ", images);
}

Rescore DropFrom(float threshold) {
  return [=](float score, float overlap) {
    return overlap >= threshold ? std::nullopt : std::optional(score);
  };
}

std::vector<Candidate> Suppress(std::vector<Candidate> candidates, int32_t limit,
                                const Rescore& rescore) {
  std::vector<Candidate> selected;
  while (!candidates.empty() && std::ssize(selected) < limit) {
    const auto best = std::ranges::min_element(candidates, Outranks, &Candidate::score);
    selected.push_back(*best);
    candidates.erase(best);
    std::vector<Candidate> survivors;
    for (const Candidate& other : candidates) {
      if (const auto score = rescore(other.score, Overlap(other.box, selected.back().box))) {
        survivors.push_back({other.box, *score, other.index});
      }
    }
    candidates = std::move(survivors);
  }
  return selected;
}

std::vector<Candidate> Best(std::vector<Candidate> candidates, int32_t limit) {
  std::ranges::stable_sort(candidates, Outranks, &Candidate::score);
  if (std::ssize(candidates) > limit) candidates.resize(limit);
  return candidates;
}

}  // namespace nnsl::reference
