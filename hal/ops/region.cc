#include "hal/ops/region.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/box_slots.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

// Far above any real model. Without a limit, one output pixel could take years.
constexpr int32_t kMaxSamples = 1024;

absl::Status InferKeypoints(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const Image heatmaps, DecodeHeatmaps(operation));
  outputs[0] = {heatmaps.batches, heatmaps.depth};
  outputs[1] = {heatmaps.batches, heatmaps.depth, 2};
  return absl::OkStatus();
}

constexpr std::array kRegions = {kImageInput,  Coordinates("boxes"), kBatchIndices,   Int("height"),
                                 Int("width"), Real("stride_y"),     Real("stride_x")};
constexpr auto kAlign = Join(kRegions, std::array{Int("samples_y"), Int("samples_x"), kLayout});
constexpr auto kPooling = Join(kRegions, std::array{kLayout});
constexpr std::array kHeatmap = {kImageInput, Coordinates("boxes"), kLayout};
constexpr std::array kHeatmapOutputs = {Tensor("scores"), Coordinates("keypoints").Rank(3)};

constexpr Definition kRegionDefinitions[] = {
    {.id = NNSL_NNAPI_ID(ROI_ALIGN),
     .since = kLevel3,
     .types = kReals,
     .signature = {kAlign, kOutput},
     .infer = InferFrom<DecodeRegion>},
    {.id = NNSL_NNAPI_ID(ROI_POOLING),
     .since = kLevel3,
     .types = kReals,
     .signature = {kPooling, kOutputLikeMain},
     .infer = InferFrom<DecodeRegion>},
    {.id = NNSL_NNAPI_ID(HEATMAP_MAX_KEYPOINT),
     .since = kLevel3,
     .types = kReals,
     .signature = {kHeatmap, kHeatmapOutputs},
     .infer = InferKeypoints},
};

}  // namespace

absl::StatusOr<RegionParams> DecodeRegion(Operation operation) {
  const Arguments arguments(operation);
  const int32_t boxes = arguments["batch_indices"].extent(0);
  NNSL_RETURN_IF_ERROR(CheckShape("boxes", arguments["boxes"].shape(), {boxes, kBoxLength}));
  const Image input = DecodeImage(operation);
  if (input.height == 0 || input.width == 0) return BadData("the input has no pixels");
  RegionParams params = {.input = input, .output = input};
  params.output.batches = boxes;
  NNSL_ASSIGN_OR_RETURN(params.output.height, arguments.IntAtLeast("height", 1));
  NNSL_ASSIGN_OR_RETURN(params.output.width, arguments.IntAtLeast("width", 1));
  NNSL_ASSIGN_OR_RETURN(params.stride_y, arguments.PositiveReal("stride_y"));
  NNSL_ASSIGN_OR_RETURN(params.stride_x, arguments.PositiveReal("stride_x"));
  NNSL_ASSIGN_OR_RETURN(params.samples_y, arguments.IntBetween("samples_y", 0, kMaxSamples));
  NNSL_ASSIGN_OR_RETURN(params.samples_x, arguments.IntBetween("samples_x", 0, kMaxSamples));
  return params;
}

absl::StatusOr<Image> DecodeHeatmaps(Operation operation) {
  const Image heatmaps = DecodeImage(operation);
  if (heatmaps.height != heatmaps.width || heatmaps.width < 2) {
    return BadData("the heatmaps are ", heatmaps.height, " by ", heatmaps.width,
                   ", but must be square and at least 2 wide");
  }
  NNSL_RETURN_IF_ERROR(
      CheckShape("boxes", operation.input(1).shape(), {heatmaps.batches, kBoxLength}));
  return heatmaps;
}

std::span<const Definition> RegionDefinitions() { return kRegionDefinitions; }

}  // namespace nnsl
