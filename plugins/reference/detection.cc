// Kernels that make and select bounding boxes.
#include "hal/ops/detection.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/reference/box.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

using Candidates = std::vector<Candidate>;

float FloatAt(const Input& tensor, int64_t index) { return static_cast<float>(tensor[index]); }

// `sizes` has rows of height and width.
Box ClipToImage(const Box& box, const Input& sizes, int64_t image) {
  return box.Clipped(FloatAt(sizes, 2 * image + 1), FloatAt(sizes, 2 * image));
}

// The scores are [boxes, classes]. Suppresses within each class of the boxes [first, last), leaving
// out the background. A candidate's index is that of its score, and box_of(index) is its box.
template <typename BoxOf>
Candidates SuppressEachClass(const Input& scores, int64_t first, int64_t last, int32_t classes,
                             float threshold, const BoxOf& box_of, int32_t limit,
                             const Rescore& rescore) {
  Candidates selected;
  for (int32_t label = 1; label < classes; ++label) {
    Candidates candidates;
    for (int64_t index = first * classes + label; index < last * classes; index += classes) {
      if (scores[index] > threshold)
        candidates.push_back({box_of(index), FloatAt(scores, index), index});
    }
    std::ranges::copy(Suppress(std::move(candidates), limit, rescore),
                      std::back_inserter(selected));
  }
  return selected;
}

// ---- AXIS_ALIGNED_BBOX_TRANSFORM ----------------------------------------------------------------

absl::Status TransformBoxes(const BoxTransformParams& params, const Call& call) {
  const Input deltas = call.input(1);
  for (int64_t box = 0; box < params.boxes; ++box) {
    NNSL_ASSIGN_OR_RETURN(const int32_t image, ReadBatchIndex(call.input(2), box, params.images));
    const Box original = Box::Read(call.input(0), box);
    for (int64_t row = box * params.classes; row < (box + 1) * params.classes; ++row) {
      const auto [dx, dy, dw, dh] = Box::Read(deltas, row);
      ClipToImage(original.Adjusted(dx, dy, dw, dh), call.input(3), image)
          .Write(call.output(), row);
    }
  }
  return absl::OkStatus();
}

// ---- BOX_WITH_NMS_LIMIT -------------------------------------------------------------------------

std::optional<float> Decayed(const BoxWithNmsParams& params, float score, float overlap) {
  if (params.decay == Decay::kGaussian) {
    score *= std::exp(-overlap * overlap / params.sigma);
  } else if (overlap >= params.overlap_threshold) {
    score *= params.decay == Decay::kLinear ? 1 - overlap : 0;
  }
  return score < params.decayed_score_threshold ? std::nullopt : std::optional(score);
}

absl::Status SelectBoxes(const BoxWithNmsParams& params, const Call& call) {
  const Input boxes = call.input(1);
  const Input images = call.input(2);
  const auto label_of = [&](const Candidate& candidate) {
    return candidate.index % params.classes;
  };
  Candidates selected;
  for (int32_t first = 0, last = 0; first < params.boxes; first = last) {
    while (last < params.boxes && images.Integer(last) == images.Integer(first)) ++last;
    Candidates best = Best(SuppressEachClass(
                               call.input(0), first, last, params.classes, params.score_threshold,
                               [&](int64_t index) { return Box::Read(boxes, index); }, params.limit,
                               std::bind_front(Decayed, params)),
                           params.limit);
    std::ranges::stable_sort(best, {}, label_of);
    std::ranges::copy(best, std::back_inserter(selected));
  }
  NNSL_RETURN_IF_ERROR(call.CreateOutputs(BoxWithNmsShapes(static_cast<int32_t>(selected.size()))));
  for (int64_t i = 0; i < std::ssize(selected); ++i) {
    call.output(0).Set(i, selected[i].score);
    selected[i].box.Write(call.output(1), i);
    call.output(2).SetInteger(i, label_of(selected[i]));
    call.output(3).SetInteger(i, images.Integer(selected[i].index / params.classes));
  }
  return absl::OkStatus();
}

// ---- GENERATE_PROPOSALS -------------------------------------------------------------------------

// Every anchor at every pixel. A candidate's index is its image.
Candidates PlaceAnchors(const ProposalParams& params, const Call& call, int32_t image) {
  const Input scores = call.input(0);
  const Input deltas = call.input(1);
  const Input anchors = call.input(2);
  const Input sizes = call.input(3);
  Candidates candidates;
  ForEachIndex(
      {params.scores.height, params.scores.width, params.scores.depth},
      [&](int64_t, const Index& at) {
        const int32_t y = at[0];
        const int32_t x = at[1];
        const int64_t anchor = at[2];
        const auto delta = [&](int k) {
          return FloatAt(deltas, params.deltas.Offset(image, y, x, 4 * anchor + k));
        };
        const float right = static_cast<float>(x) * params.stride_x;
        const float down = static_cast<float>(y) * params.stride_y;
        const Box box = Box::Read(anchors, anchor);
        const Box placed = {box.left + right, box.top + down, box.right + right, box.bottom + down};
        candidates.push_back(
            {ClipToImage(placed.Adjusted(delta(0), delta(1), delta(2), delta(3)), sizes, image),
             FloatAt(scores, params.scores.Offset(image, y, x, anchor)), image});
      });
  return candidates;
}

absl::Status Propose(const ProposalParams& params, const Call& call) {
  Candidates selected;
  for (int32_t image = 0; image < params.scores.batches; ++image) {
    Candidates candidates = Best(PlaceAnchors(params, call, image), params.limit_before);
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return !(candidate.box.width() > params.min_size && candidate.box.height() > params.min_size);
    });
    std::ranges::copy(
        Suppress(std::move(candidates), params.limit_after, DropFrom(params.overlap_threshold)),
        std::back_inserter(selected));
  }
  NNSL_RETURN_IF_ERROR(call.CreateOutputs(ProposalShapes(static_cast<int32_t>(selected.size()))));
  for (int64_t i = 0; i < std::ssize(selected); ++i) {
    call.output(0).Set(i, selected[i].score);
    selected[i].box.Write(call.output(1), i);
    call.output(2).SetInteger(i, selected[i].index);
  }
  return absl::OkStatus();
}

// ---- DETECTION_POSTPROCESSING -------------------------------------------------------------------

// `row` counts the anchors of all batches. y comes first in the anchors, the deltas and the result.
Box DecodeAnchor(const DetectionParams& params, const Call& call, int64_t row) {
  const Input deltas = call.input(1);
  const auto delta = [&](int k) {
    return FloatAt(deltas, row * params.delta_length + k) / params.scales[k];
  };
  const auto [y, x, height, width] = Box::Read(call.input(2), row % params.anchors);
  return Box::Around(y + height * delta(0), x + width * delta(1), height * std::exp(delta(2)),
                     width * std::exp(delta(3)));
}

Candidates DetectEachClass(const DetectionParams& params, const Call& call, int64_t first) {
  const auto box_of = [&](int64_t index) {
    return DecodeAnchor(params, call, index / params.classes);
  };
  return Best(SuppressEachClass(call.input(0), first, first + params.anchors, params.classes,
                                params.score_threshold, box_of, params.limit_per_class,
                                DropFrom(params.overlap_threshold)),
              params.limit);
}

Candidates DetectBestClasses(const DetectionParams& params, const Call& call, int64_t first) {
  const Input scores = call.input(0);
  const auto scores_of = [&](int64_t row) {
    return scores.Read(row * params.classes + 1, params.classes - 1);
  };
  Candidates candidates;
  for (int64_t row = first; row < first + params.anchors; ++row) {
    const auto best = static_cast<float>(std::ranges::max(scores_of(row)));
    if (best > params.score_threshold)
      candidates.push_back({DecodeAnchor(params, call, row), best, row});
  }
  Candidates detections;
  for (const Candidate& kept :
       Suppress(std::move(candidates), params.limit, DropFrom(params.overlap_threshold))) {
    const std::vector<int32_t> ranking = Ranking(scores_of(kept.index));
    for (int32_t i = 0; i < std::min(params.classes_per_box, params.classes - 1); ++i) {
      const int64_t index = kept.index * params.classes + 1 + ranking[i];
      detections.push_back({kept.box, FloatAt(scores, index), index});
    }
  }
  return detections;
}

void Detect(const DetectionParams& params, const Call& call) {
  for (int position = 0; position < call.operation().output_count(); ++position)
    call.output(position).Clear();
  for (int64_t batch = 0; batch < params.batches; ++batch) {
    const Candidates detections = (params.per_class ? DetectEachClass : DetectBestClasses)(
        params, call, batch * params.anchors);
    int64_t row = batch * params.capacity;
    for (const Candidate& detection : detections) {
      call.output(0).Set(row, detection.score);
      detection.box.Write(call.output(1), row);
      call.output(2).SetInteger(row++, detection.index % params.classes - 1 + params.first_label);
    }
    call.output(3).SetInteger(batch, std::ssize(detections));
  }
}

// ---- NNSL_NON_MAX_SUPPRESSION -------------------------------------------------------------------

void SuppressNonMaxima(const SuppressionParams& params, const Call& call) {
  Candidates candidates;
  for (int32_t i = 0; i < params.boxes; ++i) {
    const auto [y1, x1, y2, x2] = Box::Read(call.input(0), i);
    const Box box = {std::min(x1, x2), std::min(y1, y2), std::max(x1, x2), std::max(y1, y2)};
    const float score = FloatAt(call.input(1), i);
    if (score > params.score_threshold) candidates.push_back({box, score, i});
  }
  const Candidates selected =
      Suppress(std::move(candidates), params.limit, [&](float score, float overlap) {
        if (params.sigma > 0) score *= std::exp(-overlap * overlap / (2 * params.sigma));
        const bool survives = overlap < params.overlap_threshold && score > params.score_threshold;
        return survives ? std::optional(score) : std::nullopt;
      });
  call.output(0).Clear();
  call.output(1).Clear();
  for (int64_t i = 0; i < std::ssize(selected); ++i) {
    call.output(0).SetInteger(i, selected[i].index);
    call.output(1).Set(i, selected[i].score);
  }
  call.output(2).SetInteger(0, std::ssize(selected));
}

constexpr Kernel kDetectionKernels[] = {
    {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, Decoded<DecodeBoxTransform, TransformBoxes>},
    {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, Decoded<DecodeBoxWithNms, SelectBoxes>},
    {ANEURALNETWORKS_GENERATE_PROPOSALS, Decoded<DecodeProposals, Propose>},
    {ANEURALNETWORKS_DETECTION_POSTPROCESSING, Decoded<DecodeDetection, Detect>},
    {ExtensionCode(NNSL_NON_MAX_SUPPRESSION), Decoded<DecodeSuppression, SuppressNonMaxima>},
};

}  // namespace

std::span<const Kernel> DetectionKernels() { return kDetectionKernels; }

}  // namespace nnsl::reference
