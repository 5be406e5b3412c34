// Operations on boxes and regions.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "testing/conformance/random/boxes.h"
#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr Format kIndex = {Type::kInt32};

Format CoordinateFormat(const CaseBuilder& b) {
  return b.quantized() ? Format{Type::kUint16, 0.125F} : Format{b.type()};
}

Id Scores(CaseBuilder& b, const Shape& shape) {
  return b.Tensor(Format::Spanning(b.type(), {0, 255.0 / 256}), shape,
                  DistinctScores(b.dice(), static_cast<int>(shape.count())));
}

// The batch of each box, in ascending order from 0 with none left out.
Id BatchIndices(CaseBuilder& b, int boxes, int batches) {
  std::vector<double> indices(boxes);
  for (int box = 0; box < boxes; ++box) indices[box] = std::min(box * batches / boxes, box);
  return b.Tensor(kIndex, {boxes}, indices);
}

// Boxes of whole cells inside a square grid of `cells`, each `cell_size` wide.
Id Regions(CaseBuilder& b, int boxes, int cells, int cell_size) {
  std::vector<double> corners;
  for (int box = 0; box < boxes; ++box) {
    const int x = b.dice().Between(0, cells - 2);
    const int y = b.dice().Between(0, cells - 2);
    for (const int corner :
         {x, y, b.dice().Between(x + 1, cells - 1), b.dice().Between(y + 1, cells - 1)}) {
      corners.push_back(corner * cell_size);
    }
  }
  return b.Tensor(CoordinateFormat(b), {boxes, 4}, corners);
}

Id ImageSizes(CaseBuilder& b, int batches, double size) {
  return b.Tensor(CoordinateFormat(b), {batches, 2}, std::vector(2 * size_t{1} * batches, size));
}

// Bin counts and ratios are powers of two, so the bins' borders are exact.
void PoolRegions(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const int cells = dice.Between(4, 10);
  const int batches = dice.Between(1, 2);
  const int boxes = dice.Between(1, 5);
  const int ratio = dice.Pick({1, 2, 4});
  const bool nchw = dice.Chance(0.3);
  const Shape image = {batches, cells, cells, dice.Between(1, 9)};
  Ids inputs = {b.Input(InLayout(image, nchw), b.quantized() ? b.AnyRange() : Range{-1, 1}),
                Regions(b, boxes, cells, ratio),
                BatchIndices(b, boxes, batches),
                b.Int(dice.Pick({1, 2, 4})),
                b.Int(dice.Pick({1, 2, 4})),
                b.Real(ratio),
                b.Real(ratio)};
  const bool aligns = code == ANEURALNETWORKS_ROI_ALIGN;
  if (aligns) inputs.insert(inputs.end(), {b.Int(dice.Between(0, 3)), b.Int(dice.Between(0, 3))});
  inputs.push_back(b.Bool(nchw));
  b.Apply(code, inputs, aligns ? b.AnyFormat() : b.format(inputs[0]));
}

void TransformBoxes(CaseBuilder& b, int32_t code) {
  const int boxes = b.dice().Between(1, 6);
  const int batches = b.dice().Between(1, 2);
  b.Apply(code, {Regions(b, boxes, 8, 1), b.Input({boxes, 4 * b.dice().Between(1, 3)}, {-0.5, 0.5}),
                 BatchIndices(b, boxes, batches), ImageSizes(b, batches, 7)});
}

// Each heat map is a smooth hill, whose top is near one cell and not on the border.
void FindKeypoints(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const int size = dice.Between(3, 6);
  const int boxes = dice.Between(1, 3);
  const int points = dice.Between(1, 4);
  const bool nchw = dice.Chance(0.3);
  std::vector<double> heat(size_t{1} * boxes * size * size * points);
  for (int map = 0; map < boxes * points; ++map) {
    const double top[] = {dice.Between(1, size - 2) + 0.2, dice.Between(1, size - 2) - 0.15};
    for (int cell = 0; cell < size * size; ++cell) {
      const int row = cell / size;
      const double distance = std::hypot(row - top[0], cell % size - top[1]);
      heat[nchw ? map * size * size + cell
                : (map / points * size * size + cell) * points + map % points] =
          2 * std::exp(-distance * distance / 2);
    }
  }
  const Format format = Format::Spanning(b.type(), {0, 2.5});
  b.ApplyMany(code,
              {b.Tensor(format, InLayout({boxes, size, size, points}, nchw), heat),
               Regions(b, boxes, 8, 1), b.Bool(nchw)},
              {format, CoordinateFormat(b)});
}

// Sometimes no box is good enough, which gives empty outputs.
void SuppressBoxes(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const int boxes = dice.Between(2, 20);
  const int classes = dice.Between(2, 4);
  const Id scores = Scores(b, {boxes, classes});
  // Either soft kernel takes the score of an overlapping box to below 0.3.
  b.ApplyMany(
      code,
      {scores,
       b.Tensor(CoordinateFormat(b), {boxes, 4 * classes}, ClusteredBoxes(dice, boxes * classes)),
       BatchIndices(b, boxes, dice.Between(1, 2)), b.Real(dice.Chance(0.2) ? 1 : kScoreThreshold),
       b.Int(dice.Pick({-1, 3})), b.Int(dice.Between(0, 2)), b.Real(kOverlapLimit), b.Real(0.25),
       b.Real(0.375)},
      {b.format(scores), CoordinateFormat(b), kIndex, kIndex});
}

// Anchors of one cell nearly coincide, and those of different cells are apart.
void GenerateProposals(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  constexpr int kCellSize = 16;
  Shape image = {dice.Between(1, 2), dice.Between(1, 3), dice.Between(1, 3), dice.Between(1, 3)};
  const bool nchw = dice.Chance(0.3);
  std::vector<double> corners;
  for (int anchor = 0; anchor < image[3]; ++anchor) {
    corners.insert(corners.end(), {4, 4, 14, 14 + anchor / 2.0});
  }
  const Id anchors = b.Tensor(b.quantized() ? Format{Type::kInt16, 0.125F} : Format{b.type()},
                              {image[3], 4}, corners);
  const Id scores = Scores(b, InLayout(image, nchw));
  image[3] *= 4;
  b.ApplyMany(code,
              {scores, b.Input(InLayout(image, nchw), {-0.03, 0.03}), anchors,
               ImageSizes(b, image[0], 3 * kCellSize), b.Real(kCellSize), b.Real(kCellSize),
               b.Int(dice.Pick({-1, 8})), b.Int(dice.Pick({-1, 3})), b.Real(kOverlapLimit),
               b.Real(1), b.Bool(nchw)},
              {b.format(scores), CoordinateFormat(b), kIndex});
}

void PostprocessDetections(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const int batches = dice.Between(1, 2);
  const int anchors = dice.Between(4, 12);
  // From corners to centres and sizes, in an image of about one unit.
  std::vector<double> boxes = ClusteredBoxes(dice, anchors);
  std::set<std::pair<int, int>> clusters;
  for (size_t box = 0; box < boxes.size(); box += 4) {
    clusters.emplace(boxes[box] / kClusterPitch, boxes[box + 1] / kClusterPitch);
    for (const size_t i : {box, box + 1}) {
      const double size = boxes[i + 2] - boxes[i];
      boxes[i] = (boxes[i] + size / 2) / 128;
      boxes[i + 2] = size / 128;
    }
  }
  // Every score passes, and each cluster gives a box. So no slot is left unused and unspecified.
  const int wanted = dice.Between(1, std::min(static_cast<int>(clusters.size()), 3));
  b.ApplyMany(code,
              {Scores(b, {batches, anchors, dice.Between(2, 5)}),
               b.Input({batches, anchors, dice.Between(4, 6)}, {-0.2, 0.2}),
               b.Tensor({b.type()}, {anchors, 4}, boxes), b.Real(10), b.Real(10), b.Real(5),
               b.Real(5), b.Bool(dice.Chance(0.5)), b.Int(wanted), b.Int(1), b.Int(3), b.Real(0.25),
               b.Real(kOverlapLimit), b.Bool(dice.Chance(0.5))},
              {{b.type()}, {b.type()}, kIndex, kIndex});
}

constexpr OperationRecipe kDetectionRecipes[] = {
    {ANEURALNETWORKS_ROI_ALIGN, kReals, PoolRegions},
    {ANEURALNETWORKS_ROI_POOLING, kReals, PoolRegions},
    {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, kReals, TransformBoxes},
    {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, kReals, FindKeypoints},
    {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, kReals, SuppressBoxes},
    {ANEURALNETWORKS_GENERATE_PROPOSALS, kReals, GenerateProposals},
    {ANEURALNETWORKS_DETECTION_POSTPROCESSING, kFloats, PostprocessDetections},
};

}  // namespace

std::span<const OperationRecipe> DetectionRecipes() { return kDetectionRecipes; }

}  // namespace nnsl::conformance
