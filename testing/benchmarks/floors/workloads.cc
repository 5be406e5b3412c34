#include "testing/benchmarks/floors/workloads.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "hal/ops/operation.h"
#include "testing/conformance/random/layers.h"

namespace nnsl::conformance {
namespace {

constexpr Format kIndices = {Type::kInt32};
// The operations in an exponential, a sigmoid or a tanh, and in an intersection over union.
constexpr double kFunction = 10;
constexpr double kOverlap = 12;

void Extend(Ids& inputs, const Ids& more) { inputs.insert(inputs.end(), more.begin(), more.end()); }
double CountOf(const CaseBuilder& b, Id id) { return static_cast<double>(b.shape(id).count()); }
double BytesOf(const CaseBuilder& b, Id id) {
  return CountOf(b, id) * ElementBytes(b.format(id).type);
}
// The comparisons that put this many in order.
double Sorting(double count) { return count * std::log2(count); }

// ---- Faster R-CNN and its kin, on a picture of 800 by 600 ---------------------------------------

constexpr int kStride = 16, kRows = 38, kColumns = 50, kClasses = 81;

Format Coordinates(const CaseBuilder& b) {
  return b.quantized() ? Format{Type::kUint16, 0.125F} : Format{b.type()};
}

Id Boxes(CaseBuilder& b, int rows, int per_row = 1) {
  std::vector<double> corners;
  for (int box = 0; box < rows * per_row; ++box) {
    const double x = b.dice().Real(0, 500);
    const double y = b.dice().Real(0, 300);
    corners.insert(corners.end(), {x, y, x + b.dice().Real(30, 300), y + b.dice().Real(30, 300)});
  }
  return b.Tensor(Coordinates(b), {rows, 4 * per_row}, corners);
}

Id FirstImage(CaseBuilder& b, int boxes) {
  return b.Tensor(kIndices, {boxes}, std::vector<double>(boxes));
}
Id PictureSize(CaseBuilder& b) { return b.Tensor(Coordinates(b), {1, 2}, {600, 800}); }

Work Regions(CaseBuilder& b, int32_t code, bool nchw) {
  constexpr int kBoxes = 64;
  Ids inputs = {b.Input(InLayout({1, kRows, kColumns, 256}, nchw)),
                Boxes(b, kBoxes),
                FirstImage(b, kBoxes),
                b.Int(7),
                b.Int(7),
                b.Real(kStride),
                b.Real(kStride)};
  const bool aligns = code == ANEURALNETWORKS_ROI_ALIGN;
  if (aligns) Extend(inputs, {b.Int(2), b.Int(2)});
  inputs.push_back(b.Bool(nchw));
  // At this size a bin has about nine pixels to mix, or six to compare.
  const double outputs = CountOf(b, b.Apply(code, inputs));
  return aligns ? Work{.lanes = 9 * outputs} : Work{.products = 6 * outputs};
}

Work Heatmaps(CaseBuilder& b, int32_t code, bool nchw) {
  const Id heat = b.Input(InLayout({16, 56, 56, 17}, nchw));
  b.ApplyMany(code, {heat, Boxes(b, 16), b.Bool(nchw)}, {b.format(heat), Coordinates(b)});
  return {.products = CountOf(b, heat)};
}

Work BoxTransform(CaseBuilder& b, int32_t code) {
  constexpr int kBoxes = 300;
  const Id deltas = b.Input({kBoxes, 4 * kClasses}, {-0.5, 0.5});
  b.Apply(code, {Boxes(b, kBoxes), deltas, FirstImage(b, kBoxes), PictureSize(b)});
  return {.lanes = (kFunction / 2 + 4) * CountOf(b, deltas)};
}

// Most boxes show the background, and one score in fifty passes.
Work BoxWithNms(CaseBuilder& b, int32_t code, int decay) {
  constexpr int kBoxes = 1000, kLimit = 100;
  std::vector<double> scores(size_t{kBoxes} * kClasses);
  for (size_t i = 0; i < scores.size(); ++i) {
    const bool high = i % kClasses == 0 || b.dice().Chance(0.02);
    scores[i] = high ? b.dice().Real(0.05, 1) : b.dice().Real(0, 0.04);
  }
  const Format format = Format::Spanning(b.type(), {0, 1});
  const Id boxes = Boxes(b, kBoxes, kClasses);
  b.ApplyMany(code,
              {b.Tensor(format, {kBoxes, kClasses}, scores), boxes, FirstImage(b, kBoxes),
               b.Real(0.05), b.Int(kLimit), b.Int(decay), b.Real(0.5), b.Real(0.5), b.Real(0.01)},
              {format, Coordinates(b), kIndices, kIndices});
  return {.products = kBoxes * kClasses,
          .scalars = kBoxes * kClasses * 0.02 + Sorting(kLimit),
          .unread = BytesOf(b, boxes)};
}

Work Proposals(CaseBuilder& b, int32_t code, bool nchw) {
  constexpr int kAnchors = 15, kLimit = 300;
  std::vector<double> corners;
  for (int anchor = 0; anchor < kAnchors; ++anchor) {
    const double side = 16 << anchor / 3;
    const double aspect = std::exp2((anchor % 3 - 1) / 2.0);
    corners.insert(corners.end(), {-side * aspect, -side / aspect, side * aspect, side / aspect});
  }
  const Id scores = b.Input(InLayout({1, kRows, kColumns, kAnchors}, nchw), {0, 1});
  const Id deltas = b.Input(InLayout({1, kRows, kColumns, 4 * kAnchors}, nchw), {-0.3, 0.3});
  const Format anchors = b.quantized() ? Format{Type::kInt16, 0.125F} : Format{b.type()};
  b.ApplyMany(code,
              {scores, deltas, b.Tensor(anchors, {kAnchors, 4}, corners, Role::kConstant),
               PictureSize(b), b.Real(kStride), b.Real(kStride), b.Int(6000), b.Int(kLimit),
               b.Real(0.7), b.Real(16), b.Bool(nchw)},
              {b.format(scores), Coordinates(b), kIndices});
  return {.products = CountOf(b, scores),
          .lanes = kOverlap * kLimit * kLimit / 2,
          .scalars = Sorting(kLimit),
          .unread = BytesOf(b, deltas)};
}

// ---- Layers -------------------------------------------------------------------------------------

Work InstanceNormalization(CaseBuilder& b, int32_t code, bool nchw) {
  const Id x = b.Input(InLayout({1, 56, 56, 64}, nchw));
  b.Apply(code, {x, b.Real(1.5), b.Real(0.5), b.Real(0.001), b.Bool(nchw)});
  return {.lanes = 4 * CountOf(b, x)};
}

Work ChannelShuffle(CaseBuilder& b, int32_t code, int groups) {
  b.Apply(code, {b.Input({1, 28, 28, 240}), b.Int(groups), b.Int(3)});
  return {};
}

Work Grouped(CaseBuilder& b, int32_t code, int groups, int size) {
  const int depth = 128 / groups;
  const Id x = b.Input({1, 28, 28, 128});
  const Filter filter = MakeFilter(b, x, {{128, size, size, depth}, size * size * depth});
  const Id result =
      b.Apply(code, {x, filter.weights, filter.bias, b.Int(ANEURALNETWORKS_PADDING_SAME), b.Int(1),
                     b.Int(1), b.Int(groups), b.Int(kLinear), b.Bool(false)});
  return {.products = CountOf(b, result) * size * size * depth};
}

Work Hashtable(CaseBuilder& b, int32_t code) {
  constexpr int kKeys = 10000, kLookups = 256;
  std::vector<double> keys(kKeys);
  std::iota(keys.begin(), keys.end(), 0);
  const Id table = b.Input({kKeys, 64}, Role::kConstant);
  const Ids found = b.ApplyMany(code,
                                {b.Random(kIndices, {kLookups}, {0, kKeys * 1.1}),
                                 b.Tensor(kIndices, {kKeys}, keys, Role::kConstant), table},
                                {b.format(table), {Type::kUint8, 1}});
  return {.scalars = kLookups * std::log2(kKeys),
          .unread = BytesOf(b, table) - BytesOf(b, found[0])};
}

Work Hashes(CaseBuilder& b, int32_t code) {
  constexpr double kHash = 16;  // The operations in the hash of a short key.
  const Ids inputs = {b.Input({16, 8}, Role::kConstant), b.Random(kIndices, {64, 2}, {0, 1e6}),
                      b.Input({64}), b.Int(2)};
  b.Apply(code, inputs, kIndices);
  return {.scalars = kHash * CountOf(b, inputs[0]) * CountOf(b, inputs[2])};
}

Work Samples(CaseBuilder& b, int32_t code, int classes, int samples) {
  constexpr double kRandomNumber = 4;
  b.Apply(code, {b.Input({4, classes}), b.Int(samples), b.Ints(std::vector{3, 5})}, kIndices);
  return {.lanes = 4 * (kFunction + 2) * classes,
          .scalars = 4 * samples * (kRandomNumber + std::log2(classes))};
}

// ---- Recurrent layers ---------------------------------------------------------------------------

constexpr int kFeatures = 128, kUnits = 256, kProjected = 128, kSteps = 20;

struct Cell {
  int batches;
  bool full = false;  // With peepholes, layer normalization and a projection.

  int outputs() const { return full ? kProjected : kUnits; }
  Work PerStep(int gates, int steps) const {
    const double units = 1.0 * batches * steps * kUnits;
    const int functions = gates == 1 ? 1 : gates + 1;  // An LSTM squashes its cell state too.
    return {.products = units * (gates * (kFeatures + outputs()) + (full ? kProjected : 0)),
            .lanes = units * (functions * kFunction + (full ? 23 : 0))};
  }
};

struct CellFormats {
  Format matrix, vector, bias;
  double largest_bias = 0.5;
};

Ids Several(CaseBuilder& b, int count, bool present, Format format, const Shape& shape,
            double limit = 0.1) {
  Ids operands;
  for (int i = 0; i < count; ++i) {
    operands.push_back(present ? b.Random(format, shape, {-limit, limit}, Role::kConstant)
                               : b.Omitted(format));
  }
  return operands;
}

// From the input gate's weights to the projection's bias.
Ids CellWeights(CaseBuilder& b, const Cell& cell, const CellFormats& formats) {
  Ids operands = Several(b, 4, true, formats.matrix, {kUnits, kFeatures});
  Extend(operands, Several(b, 4, true, formats.matrix, {kUnits, cell.outputs()}));
  Extend(operands, Several(b, 3, cell.full, formats.vector, {kUnits}));
  Extend(operands, Several(b, 4, true, formats.bias, {kUnits}, formats.largest_bias));
  Extend(operands, Several(b, 1, cell.full, formats.matrix, {kProjected, kUnits}));
  Extend(operands, Several(b, 1, cell.full, formats.bias, {kProjected}, formats.largest_bias));
  return operands;
}

Work FloatLstm(CaseBuilder& b, int32_t code, Cell cell) {
  const Format real = {b.type()};
  const int directions = code == ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM ? 2 : 1;
  const int steps = code == ANEURALNETWORKS_LSTM ? 1 : kSteps;
  Ids inputs = {
      b.Input(steps == 1 ? Shape{cell.batches, kFeatures} : Shape{cell.batches, steps, kFeatures})};
  for (int i = 0; i < directions; ++i) Extend(inputs, CellWeights(b, cell, {real, real, real}));
  for (int i = 0; i < directions; ++i) {
    Extend(inputs, {b.Input({cell.batches, cell.outputs()}), b.Input({cell.batches, kUnits})});
  }
  if (directions == 2) Extend(inputs, Several(b, 9, false, real, {}));
  Extend(inputs, {b.Int(4), b.Real(0), b.Real(0)});
  for (int i = 0; i < directions && steps > 1; ++i) inputs.push_back(b.Bool(false));
  Extend(inputs, Several(b, 4 * directions, cell.full, real, {kUnits}, 1));
  b.ApplyMany(code, inputs, std::vector(steps == 1 ? 4 : directions, real));
  return cell.PerStep(4, steps * directions);
}

Work FixedPointLstm(CaseBuilder& b, int32_t code, Cell cell) {
  constexpr Format kCell = {Type::kInt16, 1.0F / 2048};
  constexpr Format kFine = {Type::kInt16, 1.0F / 32768};
  const Format bytes = {b.type(), 1.0F / 128, b.type() == Type::kUint8 ? 128 : 0};
  const Id hidden = b.Random(bytes, {cell.batches, cell.outputs()}, {-1, 1});
  const Id state = b.Random(kCell, {cell.batches, kUnits}, {-2, 2});
  Ids inputs = {b.Random(bytes, {cell.batches, kFeatures}, {-1, 1})};
  if (code == ANEURALNETWORKS_QUANTIZED_16BIT_LSTM) {
    const Format weights = {Type::kUint8, 1.0F / 1024, 120};
    Extend(inputs, Several(b, 4, true, weights, {kUnits, kFeatures}));
    Extend(inputs, Several(b, 4, true, weights, {kUnits, kUnits}));
    Extend(inputs,
           Several(b, 4, true, {Type::kInt32, bytes.scale * weights.scale}, {kUnits}, 9000));
    Extend(inputs, {state, hidden});
    b.ApplyMany(code, inputs, {kCell, bytes});
  } else {
    Extend(inputs,
           CellWeights(b, cell, {{Type::kInt8Symmetric, 1.0F / 1024}, kFine, kIndices, 9000}));
    Extend(inputs, {hidden, state});
    Extend(inputs, Several(b, 4, cell.full, kFine, {kUnits}, 0.9));
    Extend(inputs, {b.Real(0), b.Real(0)});
    for (int gate = 0; gate < 4; ++gate) inputs.push_back(b.Real(1.0 / 4096));
    Extend(inputs, {b.Int(0), b.Real(bytes.scale)});
    b.ApplyMany(code, inputs, {bytes, kCell, bytes});
  }
  return cell.PerStep(4, 1);
}

Work Rnn(CaseBuilder& b, int32_t code, Cell cell) {
  const Format real = {b.type()};
  const int directions = code == ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN ? 2 : 1;
  const int steps = code == ANEURALNETWORKS_RNN ? 1 : kSteps;
  Ids inputs = {
      b.Input(steps == 1 ? Shape{cell.batches, kFeatures} : Shape{cell.batches, steps, kFeatures})};
  for (int i = 0; i < directions; ++i) {
    for (const Shape& shape : {Shape{kUnits, kFeatures}, Shape{kUnits, kUnits}, Shape{kUnits}}) {
      Extend(inputs, Several(b, 1, true, real, shape));
    }
    inputs.push_back(b.Input({cell.batches, kUnits}));
  }
  if (directions == 2) Extend(inputs, Several(b, 3, false, real, {}));
  inputs.push_back(b.Int(4));
  if (steps > 1)
    Extend(inputs, directions == 2 ? Ids{b.Bool(false), b.Bool(false)} : Ids{b.Int(0)});
  b.ApplyMany(code, inputs, {real, real});
  return cell.PerStep(1, steps * directions);
}

Work Svdf(CaseBuilder& b, int32_t code, Cell cell) {
  constexpr int kMemory = 16;
  b.ApplyMany(code,
              {b.Input({cell.batches, kFeatures}), b.Input({kUnits, kFeatures}, Role::kConstant),
               b.Input({kUnits, kMemory}, Role::kConstant), b.Input({kUnits / 2}, Role::kConstant),
               b.Input({cell.batches, kUnits * kMemory}), b.Int(2), b.Int(1)},
              {{b.type()}, {b.type()}});
  return {.products = 1.0 * cell.batches * kUnits * (kFeatures + kMemory)};
}

}  // namespace

std::vector<Workload> Workloads() {
  std::vector<Workload> list;
  using enum Type;
  const auto add = [&](int32_t code, Type type, std::string_view form, auto build, auto... more) {
    list.push_back({absl::StrCat(OperationName(code), " ", type, form), type,
                    [=](CaseBuilder& b) { return build(b, code, more...); }});
  };
  for (const Type type : {kFloat32, kUint8}) {
    for (const bool nchw : {false, true}) {
      const std::string_view form = nchw ? ", NCHW" : "";
      add(ANEURALNETWORKS_ROI_ALIGN, type, form, Regions, nchw);
      add(ANEURALNETWORKS_ROI_POOLING, type, form, Regions, nchw);
      add(ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, type, form, Heatmaps, nchw);
      add(ANEURALNETWORKS_GENERATE_PROPOSALS, type, form, Proposals, nchw);
      if (type == kFloat32) {
        add(ANEURALNETWORKS_INSTANCE_NORMALIZATION, type, form, InstanceNormalization, nchw);
      }
    }
    add(ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, type, "", BoxTransform);
    add(ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, type, "", BoxWithNms, 0);
    add(ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, type, ", Gaussian", BoxWithNms, 2);
    add(ANEURALNETWORKS_CHANNEL_SHUFFLE, type, ", 2 groups", ChannelShuffle, 2);
    add(ANEURALNETWORKS_CHANNEL_SHUFFLE, type, ", 8 groups", ChannelShuffle, 8);
    add(ANEURALNETWORKS_GROUPED_CONV_2D, type, ", 1x1 in 4 groups", Grouped, 4, 1);
    add(ANEURALNETWORKS_GROUPED_CONV_2D, type, ", 3x3 in 32 groups", Grouped, 32, 3);
    add(ANEURALNETWORKS_HASHTABLE_LOOKUP, type, "", Hashtable);
  }
  add(ANEURALNETWORKS_LSH_PROJECTION, kFloat32, "", Hashes);
  add(ANEURALNETWORKS_RANDOM_MULTINOMIAL, kFloat32, ", 32,000 classes", Samples, 32000, 1);
  add(ANEURALNETWORKS_RANDOM_MULTINOMIAL, kFloat32, ", 1,000 samples", Samples, 100, 1000);
  for (const Cell cell : {Cell{1}, Cell{16}, Cell{1, true}, Cell{16, true}}) {
    const std::string form =
        absl::StrCat(", batch ", cell.batches, cell.full ? ", all options" : "");
    for (const int32_t code : {ANEURALNETWORKS_LSTM, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM,
                               ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM}) {
      add(code, kFloat32, form, FloatLstm, cell);
    }
    add(ANEURALNETWORKS_LSTM, kFloat16, form, FloatLstm, cell);
    add(ANEURALNETWORKS_QUANTIZED_LSTM, kInt8, form, FixedPointLstm, cell);
    if (cell.full) continue;
    add(ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, kUint8, form, FixedPointLstm, cell);
    for (const int32_t code : {ANEURALNETWORKS_RNN, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
                               ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN}) {
      add(code, kFloat32, form, Rnn, cell);
    }
    add(ANEURALNETWORKS_SVDF, kFloat32, form, Svdf, cell);
  }
  return list;
}

}  // namespace nnsl::conformance
