// Resampling, boxes, samples and recurrent layers, large enough for every method of their kernels.
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr Format kIndices = {Type::kInt32};
constexpr Type kFloatsAndUint8[] = {Type::kFloat32, Type::kFloat16, Type::kUint8};

Format PixelFormat(const CaseBuilder& b) {
  return b.quantized() ? Format{Type::kUint16, 0.125F} : Format{b.type()};
}

// Their corners are whole numbers up to `side`, so that an overlap is exact until it is divided.
Id WholeBoxes(CaseBuilder& b, int rows, int per_row, int side) {
  std::vector<double> corners;
  for (int box = 0; box < rows * per_row; ++box) {
    const int x = b.dice().Between(0, side - 1);
    const int y = b.dice().Between(0, side - 1);
    for (const int corner : {x, y, b.dice().Between(x, side), b.dice().Between(y, side)}) {
      corners.push_back(corner);
    }
  }
  return b.Tensor(PixelFormat(b), {rows, 4 * per_row}, corners);
}

Id TwoImages(CaseBuilder& b, int boxes) {
  std::vector<double> images(boxes);
  for (int box = b.dice().Between(1, boxes); box < boxes; ++box) images[box] = 1;
  return b.Tensor(kIndices, {boxes}, images);
}

void WideRegions(CaseBuilder& b) {
  Dice& dice = b.dice();
  const bool nchw = dice.Chance(0.3);
  const Id x = b.Input(InLayout({2, 13, 13, dice.Pick({1, 7, 16, 67, 150})}, nchw), {-1, 1});
  Ids inputs = {x,
                WholeBoxes(b, 4, 1, 14),
                TwoImages(b, 4),
                b.Int(dice.Between(1, 5)),
                b.Int(dice.Pick({1, 3})),
                b.Real(1),
                b.Real(1)};
  const bool aligns = dice.Chance(0.5);
  if (aligns) inputs.insert(inputs.end(), {b.Int(dice.Between(0, 5)), b.Int(dice.Between(0, 2))});
  inputs.push_back(b.Bool(nchw));
  b.Apply(aligns ? ANEURALNETWORKS_ROI_ALIGN : ANEURALNETWORKS_ROI_POOLING, inputs);
}

void WideHeatmaps(CaseBuilder& b) {
  const bool nchw = b.dice().Chance(0.5);
  const int size = b.dice().Pick({2, 5, 23});
  const Id heat = b.Input(InLayout({3, size, size, b.dice().Pick({1, 17, 70})}, nchw));
  b.ApplyMany(ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, {heat, WholeBoxes(b, 3, 1, 9), b.Bool(nchw)},
              {b.format(heat), PixelFormat(b)});
}

void ManyClasses(CaseBuilder& b) {
  b.Apply(ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM,
          {WholeBoxes(b, 5, 1, 7), b.Input({5, 4 * b.dice().Between(1, 40)}, {-0.5, 0.5}),
           TwoImages(b, 5), b.Tensor(PixelFormat(b), {2, 2}, {7, 6, 5, 8})});
}

// Long lists enter the queue in waves, and scores of 8 or 16 bits tie across their bars. Gaussian
// decay is left to the conformance recipes, since its rounding could reorder such scores.
void LongSelection(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int boxes = dice.Pick({40, 300, 1500});
  const int classes = dice.Pick({2, 9, 32});
  const Id scores = b.Input({boxes, classes}, {0, 1});
  b.ApplyMany(ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
              {scores, WholeBoxes(b, boxes, classes, dice.Pick({3, 30})), TwoImages(b, boxes),
               b.Real(dice.Pick({0.0, 0.75})), b.Int(dice.Pick({5, 400})), b.Int(0), b.Real(0.375),
               b.Real(1), b.Real(dice.Pick({0.0, 0.125}))},
              {b.format(scores), PixelFormat(b), kIndices, kIndices});
}

// With no deltas the boxes are the anchors, exactly.
void LongProposals(CaseBuilder& b) {
  Dice& dice = b.dice();
  const bool nchw = dice.Chance(0.5);
  const Shape shape = InLayout({2, 30, dice.Between(8, 50), 3}, nchw);
  Shape of_deltas = shape;
  of_deltas[nchw ? 1 : 3] *= 4;
  const Id scores = b.Input(shape, {0, 1});
  const Format anchors = b.quantized() ? Format{Type::kInt16, 0.125F} : Format{b.type()};
  b.ApplyMany(
      ANEURALNETWORKS_GENERATE_PROPOSALS,
      {scores, b.Tensor(b.format(scores), of_deltas, std::vector<double>(of_deltas.count())),
       b.Tensor(anchors, {3, 4}, {-4, -4, 4, 4, -9, -2, 9, 2, 0, 0, 3, 20}),
       b.Tensor(PixelFormat(b), {2, 2}, {30, 50, 25, 20}), b.Real(1), b.Real(1),
       b.Int(dice.Pick({-1, 700})), b.Int(dice.Pick({20, 400})), b.Real(0.375), b.Real(2),
       b.Bool(nchw)},
      {b.format(scores), PixelFormat(b), kIndices});
}

// The same seeds pick the same classes, but for a point within a rounding of a border.
void Drawing(CaseBuilder& b) {
  Dice& dice = b.dice();
  b.Apply(ANEURALNETWORKS_RANDOM_MULTINOMIAL,
          {b.Input({3, dice.Pick({1, 30, 1001})}), b.Int(dice.Pick({1, 3, 50})),
           b.Ints(std::vector{dice.Between(1, 99), -7})},
          kIndices);
}

// Some keys repeat, and some that are wanted lie between them or beyond both ends.
void ManyKeys(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int count = dice.Pick({1, 2, 37, 500});
  std::vector<double> keys(count);
  double key = -9;
  for (double& next : keys) next = key += dice.Between(0, 3);
  const Id table = b.Input({count, dice.Pick({1, 19})});
  b.ApplyMany(
      ANEURALNETWORKS_HASHTABLE_LOOKUP,
      {b.Random(kIndices, {70}, {-12, key + 3}),
       b.Tensor(kIndices, {count}, keys, dice.Pick({Role::kConstant, Role::kInput})), table},
      {b.format(table), {Type::kUint8, 1}});
}

void AppendConstants(CaseBuilder& b, int count, bool present, Format format, const Shape& shape,
                     double limit, Ids& inputs) {
  for (int i = 0; i < count; ++i) {
    inputs.push_back(present ? b.Random(format, shape, {-limit, limit}, Role::kConstant)
                             : b.Omitted(format));
  }
}

// A plain cell with many batches and units is written out, in both directions.
template <bool kIsWrittenOut>
void WideBidirectionalLstm(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Format real = {b.type()};
  const int batches = kIsWrittenOut ? 5 : dice.Between(1, 2);
  const int units = kIsWrittenOut ? 33 : dice.Pick({7, 33});
  const bool time_major = dice.Chance(0.5);
  const bool merged = dice.Chance(0.5);
  Ids inputs = {b.Input(time_major ? Shape{4, batches, 6} : Shape{batches, 4, 6})};
  for (int direction = 0; direction < 2; ++direction) {
    AppendConstants(b, 4, true, real, {units, 6}, 0.3, inputs);
    AppendConstants(b, 4, true, real, {units, units}, 0.2, inputs);
    AppendConstants(b, 3, false, real, {}, 0, inputs);
    AppendConstants(b, 4, true, real, {units}, 0.5, inputs);
    AppendConstants(b, 2, false, real, {}, 0, inputs);
  }
  // A state may have any shape of the right size.
  for (int state = 0; state < 4; ++state) inputs.push_back(b.Input({1, batches * units}, {-1, 1}));
  AppendConstants(b, 9, false, real, {}, 0, inputs);
  inputs.insert(inputs.end(),
                {b.Int(4), b.Real(0.75), b.Real(0), b.Bool(merged), b.Bool(time_major)});
  AppendConstants(b, 8, false, real, {}, 0, inputs);
  b.ApplyMany(ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, inputs,
              std::vector(merged ? 5 : 6, real));
}

void WideQuantizedLstm(CaseBuilder& b) {
  constexpr Format kCell = {Type::kInt16, 1.0F / 2048};
  constexpr Format kFine = {Type::kInt16, 1.0F / 32768};
  Dice& dice = b.dice();
  const bool of_16_bits = b.type() == Type::kUint8;
  const Format bytes = {b.type(), 1.0F / 128, of_16_bits ? 128 : dice.Between(-9, 9)};
  const Format weights = {of_16_bits ? Type::kUint8 : Type::kInt8Symmetric, 1.0F / 1024,
                          of_16_bits ? dice.Between(100, 150) : 0};
  const bool full = !of_16_bits && dice.Chance(0.5);
  const int batches = dice.Pick({1, 3, 29});
  const int features = dice.Pick({3, 101});
  const int units = dice.Pick({9, 99});
  const int outputs = full ? dice.Pick({5, 97}) : units;
  Ids inputs = {b.Random(bytes, {batches, features}, {-1, 1})};
  AppendConstants(b, 4, true, weights, {units, features}, 0.125, inputs);
  AppendConstants(b, 4, true, weights, {units, outputs}, 0.125, inputs);
  const Id hidden = b.Random(bytes, {batches, outputs}, {-1, 1});
  const Id cell = b.Random(kCell, {batches, units}, {-2, 2});
  if (of_16_bits) {
    AppendConstants(b, 4, true, {Type::kInt32, bytes.scale * weights.scale}, {units}, 9000, inputs);
    inputs.insert(inputs.end(), {cell, hidden});
    b.ApplyMany(ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, inputs, {kCell, bytes});
    return;
  }
  AppendConstants(b, 3, full, kFine, {units}, 0.5, inputs);
  AppendConstants(b, 4, true, kIndices, {units}, 9000, inputs);
  AppendConstants(b, 1, full, weights, {outputs, units}, 0.125, inputs);
  AppendConstants(b, 1, full, kIndices, {outputs}, 9000, inputs);
  inputs.insert(inputs.end(), {hidden, cell});
  AppendConstants(b, 4, full, kFine, {units}, 0.9, inputs);
  inputs.insert(inputs.end(), {b.Real(1.5), b.Real(0)});
  for (int gate = 0; gate < 4; ++gate) inputs.push_back(b.Real(1.0 / 4096));
  inputs.insert(inputs.end(), {b.Int(dice.Between(-9, 9)), b.Real(bytes.scale)});
  b.ApplyMany(ANEURALNETWORKS_QUANTIZED_LSTM, inputs, {bytes, kCell, bytes});
}

void NarrowResampling(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({2, 5, dice.Between(33, 70), dice.Between(1, 4)}, {-1, 1});
  Resize(b, ANEURALNETWORKS_RESIZE_BILINEAR, x, b.Int(dice.Pick({9, 23, 45, 150})), b.Int(7),
         AnySampling(dice));
}

void Resampling(CaseBuilder& b) {
  Dice& dice = b.dice();
  Resize(b, dice.Pick({ANEURALNETWORKS_RESIZE_BILINEAR, ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR}),
         b.Input(AwkwardImage(dice)), b.Int(dice.Between(2, 40)), b.Int(11), AnySampling(dice));
}

void Scattering(CaseBuilder& b) {
  const int length = Awkward(b.dice());
  const int function =
      b.dice().Pick({NNSL_FUNCTION_ADD, NNSL_FUNCTION_MAXIMUM, NNSL_FUNCTION_REPLACE});
  const int count = b.dice().Pick({7, 600});
  const int last = b.dice().Between(0, 2);  // With 0, all updates meet.
  b.Apply(ExtensionCode(NNSL_SCATTER_ND), {b.Input({3, 3, length}), Whole(b, {count, 2}, 0, last),
                                           b.Input({count, length}, {0, 1}), b.Int(function)});
}

// Many candidates are taken in waves.
void Suppression(CaseBuilder& b) {
  const int boxes = b.dice().Pick({200, 1500});
  b.ApplyMany(
      ExtensionCode(NNSL_NON_MAX_SUPPRESSION),
      {b.Input({boxes, 4}, {0, 1}), b.Input({boxes}, {0, 1}), b.Int(b.dice().Pick({10, 300})),
       b.Real(0.4), b.Real(0.25), b.Real(b.dice().Pick({0.0, 0.5}))},
      {{Type::kInt32}, {}, {Type::kInt32}});
}

void Detection(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int boxes = dice.Pick({90, 700});
  b.ApplyMany(ANEURALNETWORKS_DETECTION_POSTPROCESSING,
              {b.Input({2, boxes, 6}, {0, 1}), b.Input({2, boxes, 4}, {-1, 1}),
               b.Input({boxes, 4}, {0.2, 1}), b.Real(10), b.Real(10), b.Real(5), b.Real(5),
               b.Bool(dice.Chance(0.5)), b.Int(dice.Pick({4, 100})), b.Int(dice.Between(1, 2)),
               b.Int(3), b.Real(0.5), b.Real(0.5), b.Bool(dice.Chance(0.5))},
              {{}, {}, {Type::kInt32}, {Type::kInt32}});
}

void PlainRnn(CaseBuilder& b) {
  const bool time_major = b.dice().Chance(0.5);
  const int units = b.dice().Between(1, 20);
  b.ApplyMany(ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
              {b.Input({3, 2, 5}), b.Weights(b.type(), {units, 5}, 0.2),
               b.Weights(b.type(), {units, units}, 0.1), b.Input({units}, Role::kConstant),
               b.Input({time_major ? 2 : 3, units}), b.Int(4), b.Int(time_major ? 1 : 0)},
              {{}, {}});
}

const Recipe kOperations[] = {
    {"WideRegions", kFloatAndBytes, WideRegions, ".*regions.*", 12},
    {"WideHeatmaps", kFloatAndBytes, WideHeatmaps, ".*extremes; .*keypoints.*"},
    {"ManyClasses", kFloatAndUint8, ManyClasses, ".*adjust boxes.*", 4},
    {"LongSelection", kFloatsAndUint8, LongSelection, ".*select boxes.*"},
    {"LongProposals", kFloatsAndUint8, LongProposals, ".*propose.*", 4},
    {"Drawing", kOnlyFloat32, Drawing, "softmax; draw", 12},
    {"ManyKeys", kFloatAndUint8, ManyKeys, "hashtable"},
    {"WideBidirectionalLstm", kFloats, WideBidirectionalLstm<false>, ".*lstm.*lstm.*", 4},
    {"BatchedBidirectionalLstm", kFloats, WideBidirectionalLstm<true>,
     ".*dense \\+ residual \\+ function.*", 4},
    {"WideQuantizedLstm", kBytes, WideQuantizedLstm, ".*fixed-point lstm.*", 12},
    {"NarrowResampling", kFloatAndBytes, NarrowResampling,
     "(elementwise; )?resize(; elementwise)?"},
    {"Resampling", kReals, Resampling, "(elementwise; )?resize(; elementwise)?", 16},
    {"Scattering", kOnlyFloat32, Scattering, "scatter"},
    {"Suppression", kOnlyFloat32, Suppression, "suppress"},
    {"Detection", kOnlyFloat32, Detection, "copy; (reduce; )?detect"},
    {"PlainRnn", kOnlyFloat32, PlainRnn,
     "(view; )?dense(; (view|copy|dense[^;]*|elementwise|concatenate))+"},
};

}  // namespace

std::span<const Recipe> OperationCorners() { return kOperations; }

}  // namespace nnsl::conformance
