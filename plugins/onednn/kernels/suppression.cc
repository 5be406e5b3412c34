// Non-maximum suppression, alone and as a detector's last step.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "plugins/onednn/kernels/candidates.h"
#include "plugins/onednn/kernels/kernels.h"

namespace nnsl::cpu {
namespace {

struct Selected {
  Box box;
  float score;
  int32_t index;
};

// Only the best candidate meets the selected boxes. Scores never rise, so if it is still the best
// after that, it is selected.
class Suppressor : public Kernel {
 protected:
  explicit Suppressor(const SuppressionParams& params) : params_(params) {
    params_.limit = std::min(params_.limit, params_.boxes);
    heap_ = ReserveScratch(params_.boxes * sizeof(Rank));
    selected_ = ReserveScratch(params_.limit * sizeof(Selected));
  }

  template <typename BoxOf>
  std::span<const Selected> Select(const Task& task, const float* scores, float threshold,
                                   const BoxOf& box_of) const {
    Candidates candidates(Scores(scores, params_.boxes), threshold, size_t{2} * params_.limit,
                          task.Scratch<Rank>(heap_));
    auto* selected = task.Scratch<Selected>(selected_);
    size_t count = 0;
    while (!candidates.empty() && std::cmp_less(count, params_.limit)) {
      const int32_t index = candidates.Pop();
      Selected next = {box_of(index), scores[index], index};
      if (Survives(next, {selected, count}) && next.score > threshold &&
          !candidates.Yields(index, next.score)) {
        selected[count++] = next;
      }
    }
    return {selected, count};
  }

 private:
  bool Survives(Selected& candidate, std::span<const Selected> selected) const {
    for (const Selected& better : selected) {
      const float overlap = Overlap(candidate.box, better.box);
      if (overlap >= params_.overlap_threshold) return false;
      if (params_.sigma > 0 && overlap > 0) {
        candidate.score *= std::exp(-overlap * overlap / (2 * params_.sigma));
      }
    }
    return true;
  }

  SuppressionParams params_;
  size_t heap_;
  size_t selected_;
};

class Suppress final : public Suppressor {
 public:
  explicit Suppress(const SuppressionParams& params) : Suppressor(params), params_(params) {
    traits_ = {.name = "suppress", .access = std::vector(2, Access::kWhole)};
  }

  bool Run(const Task& task) const override {
    const auto selected =
        Select(task, task.Input<float>(1), params_.score_threshold, [&](int64_t index) {
          const float* at = task.Input<float>(0) + 4 * index;
          return Box{std::min(at[0], at[2]), std::min(at[1], at[3]), std::max(at[0], at[2]),
                     std::max(at[1], at[3])};
        });
    for (int64_t i = 0; i < params_.limit; ++i) {
      const Selected result = i < std::ssize(selected) ? selected[i] : Selected{};
      task.Output<int32_t>(0)[i] = result.index;
      task.Output<float>(1)[i] = result.score;
    }
    *task.Output<int32_t>(2) = static_cast<int32_t>(selected.size());
    return true;
  }

 private:
  SuppressionParams params_;
};

// The units are the batches. Of a detection, the index is its class less one.
class Detect final : public Suppressor {
 public:
  explicit Detect(const DetectionParams& params)
      : Suppressor({.boxes = params.anchors,
                    .limit = params.per_class ? std::min(params.limit, params.limit_per_class)
                                              : params.limit,
                    .overlap_threshold = params.overlap_threshold}),
        params_(params),
        objects_(params.classes - 1) {
    traits_ = {.name = "detect",
               .units = params.batches,
               .access = std::vector(4, Access::kWhole),
               .cycles = 20.0 * params.batches * params.anchors};
    found_ = ReserveScratch((size_t{1} + params.capacity) * sizeof(Selected));
    ranks_ = ReserveScratch(objects_ * sizeof(Rank));
  }

  bool Run(const Task& task) const override {
    auto* found = task.Scratch<Selected>(found_);
    for (int64_t batch = task.units.begin; batch < task.units.end; ++batch) {
      const int64_t count = params_.per_class ? FindEachClass(task, batch, found)
                                              : FindBestClasses(task, batch, found);
      for (int64_t i = 0, row = batch * params_.capacity; i < params_.capacity; ++i, ++row) {
        const Selected result = i < count ? found[i] : Selected{.index = -params_.first_label};
        task.Output<float>(0)[row] = result.score;
        std::ranges::copy(result.box, task.Output<float>(1) + 4 * row);
        task.Output<int32_t>(2)[row] = result.index + params_.first_label;
      }
      task.Output<int32_t>(3)[batch] = static_cast<int32_t>(count);
    }
    return true;
  }

 private:
  // `list` counts the lists of scores in input 3.
  std::span<const Selected> SelectAnchors(const Task& task, int64_t batch, int64_t list,
                                          float threshold) const {
    return Select(task, task.Input<float>(3) + list * params_.anchors, threshold, [&](int64_t at) {
      const float* anchor = task.Input<float>(2) + 4 * at;
      const float* delta =
          task.Input<float>(1) + (batch * params_.anchors + at) * params_.delta_length;
      Box box;
      for (int axis = 0; axis < 2; ++axis) {
        const float centre = anchor[axis] + anchor[2 + axis] * (delta[axis] / params_.scales[axis]);
        const float size = anchor[2 + axis] * std::exp(delta[2 + axis] / params_.scales[2 + axis]);
        box[axis] = centre - size / 2;
        box[2 + axis] = centre + size / 2;
      }
      return box;
    });
  }

  // Once the list is full, a later class needs only the boxes that beat its last.
  int64_t FindEachClass(const Task& task, int64_t batch, Selected* found) const {
    int64_t count = 0;
    for (int32_t object = 0; object < objects_; ++object) {
      const float bar = count == params_.limit ? found[count - 1].score : params_.score_threshold;
      for (const Selected& next : SelectAnchors(task, batch, batch * objects_ + object, bar)) {
        int64_t place = count;
        for (; place > 0 && found[place - 1].score < next.score; --place) {
          found[place] = found[place - 1];
        }
        found[place] = {next.box, next.score, object};
        count = std::min<int64_t>(count + 1, params_.limit);
      }
    }
    return count;
  }

  int64_t FindBestClasses(const Task& task, int64_t batch, Selected* found) const {
    const std::span ranks(task.Scratch<Rank>(ranks_), objects_);
    const auto best = ranks.first(std::min(params_.classes_per_box, objects_));
    int64_t count = 0;
    for (const Selected& next : SelectAnchors(task, batch, batch, params_.score_threshold)) {
      const float* scores =
          task.Input<float>(0) + (batch * params_.anchors + next.index) * params_.classes + 1;
      for (uint32_t i = 0; i < ranks.size(); ++i) ranks[i] = RankOf(scores[i], ~i);
      std::ranges::partial_sort(ranks, ranks.begin() + std::ssize(best), std::greater());
      for (const Rank rank : best) {
        const auto object = static_cast<int32_t>(~TieOf(rank));
        found[count++] = {next.box, scores[object], object};
      }
    }
    return count;
  }

  DetectionParams params_;
  int32_t objects_;  // The classes other than the background.
  size_t found_;
  size_t ranks_;
};

}  // namespace

KernelPointer MakeSuppress(const KernelSource& source) {
  return std::make_unique<Suppress>(source.node.as<ir::Suppress>()->params);
}

KernelPointer MakeDetect(const KernelSource& source) {
  return std::make_unique<Detect>(source.node.as<ir::Detect>()->params);
}

}  // namespace nnsl::cpu
