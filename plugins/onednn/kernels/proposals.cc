// The steps of a two-stage detector that make and select boxes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>

#include "plugins/onednn/kernels/candidates.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/regions.h"

namespace nnsl::cpu {
namespace {

// One of a node's tensors, in any type. So few of its elements are used that it is not converted.
class SparseTensor {
 public:
  SparseTensor(const ir::Tensor& tensor, int position)
      : format_(simd::Format::Of(tensor)), bytes_(ElementBytes(tensor.type)), position_(position) {}

  template <size_t kCount>
  [[gnu::always_inline]] std::array<float, kCount> Read(const Task& task, int64_t first) const {
    std::array<float, kCount> values;
    const std::byte* from = task.Input<std::byte>(position_) + first * bytes_;
    const auto dequantize = [&]<typename Stored>(const Stored* stored) {
      for (float& value : values) value = format_.RealOf(*stored++);
    };
    // The vector code is slow to take so few.
    if (format_.type == Type::kFloat32) {
      std::memcpy(values.data(), from, sizeof values);
    } else if (format_.type == Type::kUint8) {
      dequantize(reinterpret_cast<const uint8_t*>(from));
    } else if (format_.type == Type::kInt8) {
      dequantize(reinterpret_cast<const int8_t*>(from));
    } else if (format_.type == Type::kInt16) {
      dequantize(reinterpret_cast<const int16_t*>(from));
    } else if (format_.type == Type::kUint16) {
      dequantize(reinterpret_cast<const uint16_t*>(from));
    } else {
      simd::Decode(format_, from, kCount, values.data());
    }
    return values;
  }

  // To the output at that position.
  void Write(const Task& task, int64_t first, std::span<const float> values) const {
    simd::Encode(format_, values.data(), values.size(),
                 task.Output<std::byte>(position_) + first * bytes_);
  }

 private:
  simd::Format format_;
  int64_t bytes_;
  int position_;
};

// Both kernels that select begin their outputs with scores and boxes.
class ScoredBoxes {
 public:
  explicit ScoredBoxes(const KernelSource& source)
      : scores_(source.output(), 0), boxes_(source.graph.tensors[source.node.outputs[1]], 1) {}

  void Write(const Task& task, int64_t row, std::span<const float> scores,
             std::span<const float> corners) const {
    scores_.Write(task, row, scores);
    boxes_.Write(task, 4 * row, corners);
  }

 private:
  SparseTensor scores_;
  SparseTensor boxes_;
};

// The units are the boxes.
class AdjustBoxes final : public Kernel {
 public:
  explicit AdjustBoxes(const KernelSource& source)
      : length_(source.output().shape[1]), images_(source.input(3).shape[0]) {
    traits_ = {.name = "adjust boxes",
               .units = source.output().shape[0],
               .access = std::vector(4, Access::kWhole),
               .cycles = 2.0 * static_cast<double>(source.output().shape.count()),
               .failure = "a box is in no image"};
  }

  bool Run(const Task& task) const override {
    for (int64_t row = task.units.begin; row < task.units.end; ++row) {
      const int64_t image = task.Input<int32_t>(2)[row];
      if (image < 0 || image >= images_) return false;
      Box box;
      std::copy_n(task.Input<float>(0) + 4 * row, 4, box.begin());
      const std::array size = {task.Input<float>(3)[2 * image],
                               task.Input<float>(3)[2 * image + 1]};
      simd::AdjustBox(box, size, task.Input<float>(1) + row * length_, length_,
                      task.Output<float>() + row * length_);
    }
    return true;
  }

 private:
  int64_t length_;  // Of a row of deltas.
  int64_t images_;
};

// All classes of an image share one queue, so that the work ends with the limit. One unit.
class SelectBoxes final : public Kernel {
 public:
  explicit SelectBoxes(const KernelSource& source)
      : params_(source.node.as<ir::SelectBoxes>()->params),
        scores_(simd::Format::Of(source.input())),
        boxes_(source.input(1), 1),
        results_(source) {
    const size_t scores = size_t{1} * params_.boxes * params_.classes;
    traits_ = {.name = "select boxes", .access = std::vector(3, Access::kWhole)};
    ReserveScratch(scores * sizeof(Rank));
    const size_t most = std::min<size_t>(scores, params_.limit);
    kept_ = ReserveScratch(most * sizeof(Kept));
    sorted_ = ReserveScratch(most * (sizeof(float) + sizeof(Box)));
    places_ = ReserveScratch(params_.classes * sizeof(int32_t));
    latest_ = ReserveScratch(params_.classes * sizeof(Kept*));
  }

  bool Run(const Task& task) const override {
    const auto* images = task.Input<int32_t>(2);
    int64_t row = 0;
    for (int32_t first = 0, last = 0; first < params_.boxes; first = last) {
      const int32_t image = images[first];
      const auto is_another = [image](int32_t each) { return each != image; };
      last = static_cast<int32_t>(
          std::find_if(images + first + 1, images + params_.boxes, is_another) - images);
      const std::span kept = Select(task, first, last - first);
      // Within a class, they stay in the order of their selection.
      const std::span places(task.Scratch<int32_t>(places_), params_.classes);
      std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
      const std::span scores(task.Scratch<float>(sorted_), kept.size());
      const std::span corners(scores.data() + kept.size(), 4 * kept.size());
      for (const Kept& one : kept) {
        const int64_t place = places[one.label]++;
        scores[place] = one.score;
        std::ranges::copy(one.box, &corners[4 * place]);
        task.Output<int32_t>(2)[row + place] = one.label;
        task.Output<int32_t>(3)[row + place] = image;
      }
      results_.Write(task, row, scores, corners);
      row += std::ssize(kept);
    }
    *task.Output<int32_t>(4) = static_cast<int32_t>(row);
    return true;
  }

 private:
  struct Kept {
    Box box;
    float score;
    int32_t label;
    const Kept* previous;  // Of its class.
  };

  // It leaves the number of each class in `places_`.
  std::span<Kept> Select(const Task& task, int64_t first, uint32_t boxes) const {
    const uint32_t classes = params_.classes;
    const Scores scores(task.Input<std::byte>(0) + first * classes * ElementBytes(scores_.type),
                        size_t{boxes} * classes, scores_);
    // Numbers go class by class, and are negative for the background.
    Candidates candidates(scores, params_.score_threshold, params_.limit, task.Scratch<Rank>(),
                          [&](uint32_t position) -> int64_t {
                            const uint32_t label = position % classes;
                            return (int64_t{label} - 1) * boxes + position / classes;
                          });
    const std::span latest(task.Scratch<const Kept*>(latest_), classes);
    std::ranges::fill(latest, nullptr);
    const std::span counts(task.Scratch<int32_t>(places_), classes);
    std::ranges::fill(counts, 0);
    auto* kept = task.Scratch<Kept>(kept_);
    int32_t count = 0;
    while (!candidates.empty() && count < params_.limit) {
      const int32_t number = candidates.Pop();
      const auto label = static_cast<int32_t>(number / boxes + 1);
      const int64_t position = number % boxes * classes + label;
      Kept next = {boxes_.Read<4>(task, 4 * (first * classes + position)), scores[position], label,
                   latest[label]};
      if (!Survives(next) || candidates.Yields(number, next.score)) continue;
      latest[label] = &(kept[count++] = next);
      ++counts[label];
    }
    return {kept, kept + count};
  }

  // False if nothing is left of it.
  bool Survives(Kept& candidate) const {
    for (const Kept* better = candidate.previous; better != nullptr; better = better->previous) {
      const float overlap = Overlap(candidate.box, better->box);
      if (params_.decay == Decay::kGaussian) {
        if (overlap != 0) candidate.score *= std::exp(-overlap * overlap / params_.sigma);
      } else if (overlap >= params_.overlap_threshold) {
        candidate.score *= params_.decay == Decay::kLinear ? 1 - overlap : 0;
      }
      if (candidate.score < params_.decayed_score_threshold) return false;
    }
    return true;
  }

  BoxWithNmsParams params_;
  simd::Format scores_;
  SparseTensor boxes_;
  ScoredBoxes results_;
  size_t kept_;
  size_t sorted_;
  size_t places_;
  size_t latest_;
};

// Only the anchors that suppression reaches become boxes. One unit.
class Propose final : public Kernel {
 public:
  explicit Propose(const KernelSource& source)
      : params_(source.node.as<ir::Propose>()->params),
        anchors_(source.input().shape.Product(1, 4)),
        limit_(source.output().shape[0] / params_.scores.batches),
        deltas_(source.input(1), 1),
        shapes_(source.input(2), 2),
        sizes_(source.input(3), 3),
        results_(source) {
    traits_ = {.name = "propose", .access = std::vector(4, Access::kWhole)};
    ReserveScratch(anchors_ * sizeof(Rank));
    sides_ = ReserveScratch(limit_ * sizeof(Box));
    corners_ = ReserveScratch(limit_ * sizeof(Box));
    scores_ = ReserveScratch(limit_ * sizeof(float));
  }

  bool Run(const Task& task) const override {
    int64_t row = 0;
    for (int32_t image = 0; image < params_.scores.batches; ++image) {
      const size_t count = Select(task, image);
      results_.Write(task, row, {task.Scratch<float>(scores_), count},
                     {task.Scratch<float>(corners_), 4 * count});
      std::fill_n(task.Output<int32_t>(2) + row, count, image);
      row += static_cast<int64_t>(count);
    }
    *task.Output<int32_t>(3) = static_cast<int32_t>(row);
    return true;
  }

 private:
  // So many are placed before any is tested, since the one waits for memory and the other guesses.
  static constexpr int64_t kAtOnce = 16;

  // Returns how many boxes it has left in the scratch area.
  int64_t Select(const Task& task, int64_t image) const {
    const Scores scores(task.Input<float>(0) + image * anchors_, anchors_);
    Candidates candidates(scores, std::nullopt, 2 * limit_, task.Scratch<Rank>());
    auto* sides = task.Scratch<float>(sides_);
    int64_t count = 0;
    for (int64_t seen = 0; !candidates.empty() && seen < params_.limit_before && count < limit_;) {
      const int64_t most = std::min({kAtOnce, params_.limit_before - seen, limit_ - count});
      std::array<int32_t, kAtOnce> positions;
      std::array<Box, kAtOnce> boxes;
      int64_t taken = 0;
      while (taken < most && !candidates.empty()) positions[taken++] = candidates.Pop();
      for (int64_t i = 0; i < taken; ++i) boxes[i] = Place(task, image, positions[i]);
      for (int64_t i = 0; i < taken; ++i, ++seen) {
        const Box& box = boxes[i];
        if (!(box[2] - box[0] > params_.min_size && box[3] - box[1] > params_.min_size) ||
            simd::OverlapsAny(box, sides, limit_, count, params_.overlap_threshold)) {
          continue;
        }
        for (int side = 0; side < 4; ++side) sides[side * limit_ + count] = box[side];
        std::ranges::copy(box, task.Scratch<float>(corners_) + 4 * count);
        task.Scratch<float>(scores_)[count++] = scores[positions[i]];
      }
    }
    return count;
  }

  Box Place(const Task& task, int64_t image, int32_t position) const {
    const int64_t anchor = position % params_.scores.depth;
    const int32_t x = position / params_.scores.depth % params_.scores.width;
    const int32_t y = position / params_.scores.depth / params_.scores.width;
    const std::array origin = {static_cast<float>(x) * params_.stride_x,
                               static_cast<float>(y) * params_.stride_y};
    Box box = shapes_.Read<4>(task, 4 * anchor);
    std::array<float, 4> deltas;
    for (int i = 0; i < 4; ++i) {
      box[i] += origin[i % 2];
      deltas[i] = deltas_.Read<1>(task, params_.deltas.Offset(image, y, x, 4 * anchor + i))[0];
    }
    Box placed;
    simd::AdjustBox(box, sizes_.Read<2>(task, 2 * image), deltas.data(), deltas.size(),
                    placed.data());
    return placed;
  }

  ProposalParams params_;
  int64_t anchors_;  // These two are for each image.
  int64_t limit_;
  SparseTensor deltas_;
  SparseTensor shapes_;  // Of the anchors at one pixel.
  SparseTensor sizes_;
  ScoredBoxes results_;
  size_t sides_;    // The kept boxes, as the columns of a matrix ...
  size_t corners_;  // ... and one after another.
  size_t scores_;
};

}  // namespace

KernelPointer MakeAdjustBoxes(const KernelSource& source) {
  return std::make_unique<AdjustBoxes>(source);
}

KernelPointer MakeSelectBoxes(const KernelSource& source) {
  return std::make_unique<SelectBoxes>(source);
}

KernelPointer MakePropose(const KernelSource& source) { return std::make_unique<Propose>(source); }

}  // namespace nnsl::cpu
