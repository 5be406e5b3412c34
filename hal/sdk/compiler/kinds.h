// The kinds of node in ir.h's graph: what each computes, and its parameters.
#ifndef NNSL_HAL_SDK_COMPILER_KINDS_H_
#define NNSL_HAL_SDK_COMPILER_KINDS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>

#include "hal/graph/shape.h"
#include "hal/ops/detection.h"
#include "hal/ops/region.h"
#include "nnsl/extension.h"

namespace nnsl {
class FixedPointCell;
}  // namespace nnsl

namespace nnsl::ir {

// One spatial axis of a sliding window. Tap k of output o reads input o * stride + k * dilation -
// padding. Taps outside the input, at either end, are padding.
struct WindowAxis {
  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t padding = 0;

  int32_t span() const { return (size - 1) * dilation + 1; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

// Axes [first, last) of an input, taken together as one.
struct Axes {
  int first = 0;
  int last = 0;

  // The shape as [Outer, Extent, Inner].
  int64_t Outer(const Shape& shape) const { return shape.Product(0, first); }
  int64_t Extent(const Shape& shape) const { return shape.Product(first, last); }
  int64_t Inner(const Shape& shape) const { return shape.Product(last, shape.rank); }
};

// ---- Nodes that compute: on real values, so their tensors' quantization may differ --------------

// Computes Node::expression.
struct Elementwise {
  static constexpr std::string_view kName = "elementwise";
};

// The next four take an input, a filter and a bias [O], which need not be constants. They are all
// float32, all float16, or 8-bit with an int32 bias in units of input scale times filter scale.
// Padding is a real zero.

// Rows [M, K] of any shape, times a filter [O, K], to any shape that ends in O. This is also what a
// 1x1 convolution becomes.
struct Dense {
  static constexpr std::string_view kName = "dense";
};

// The filter is [O, height, width, channels / groups].
struct Convolution {
  static constexpr std::string_view kName = "convolution";
  Window window;
  int32_t groups = 1;
};

// The filter is [1, height, width, O]. Output channel o reads input channel o / (O / channels).
struct Depthwise {
  static constexpr std::string_view kName = "depthwise";
  Window window;
};

// The filter is [O, height, width, channels]. The window maps input positions to output positions.
struct TransposedConvolution {
  static constexpr std::string_view kName = "transposed convolution";
  Window window;
};

// [..., M, K] times [..., K, N], where either may be stored transposed. Both have the output's rank
// and leading extents.
struct MatMul {
  static constexpr std::string_view kName = "matmul";
  bool transpose_a = false;
  bool transpose_b = false;
};

// Padding takes no part: an average divides by the number of taps inside the input.
struct Pool {
  static constexpr std::string_view kName = "pool";
  enum Kind { kAverage, kMaximum, kL2 } kind;
  Window window;
};

// [outer, extent, inner] to any shape of outer * inner elements. kArg kinds give the int32 position
// of the first extreme. On bool, kMinimum is "all" and kMaximum is "any". On int32 and int64, the
// kinds that give values are as NNSL_REDUCE.
struct Reduce {
  static constexpr std::string_view kName = "reduce";
  enum Kind { kSum, kMean, kProduct, kMaximum, kMinimum, kArgMaximum, kArgMinimum } kind;
  Axes axes;
};

// softmax(beta * x) along the axes, or its logarithm.
struct Softmax {
  static constexpr std::string_view kName = "softmax";
  Axes axes;
  float beta = 1;
  bool logarithm = false;
};

// Along the axes, with sums and means over all of them unless said otherwise:
//   kL2        x / max(sqrt(sum(x^2)), epsilon)
//   kStandard  (x - mean) / sqrt(variance + epsilon) * alpha + beta
//   kLocal     x / (epsilon + alpha * sum(x^2))^beta, summing those within `radius` of x
struct Normalize {
  static constexpr std::string_view kName = "normalize";
  enum Kind { kL2, kStandard, kLocal } kind;
  Axes axes;
  float epsilon = 0;
  float alpha = 1;
  float beta = 0;
  int32_t radius = 0;
};

// Output position o samples the input at s = (o + before) * scale + after, in float32. Bilinear
// sampling mixes positions floor(s) and floor(s) + 1, and nearest takes floor(s); all are clamped.
struct Resize {
  static constexpr std::string_view kName = "resize";
  struct Axis {
    float scale = 1;
    float before = 0;
    float after = 0;
  };
  enum Kind { kBilinear, kNearest } kind;
  Axis y;
  Axis x;
};

// Rounds each of `rows` equal parts of a float32 tensor to the 8-bit grid that spans it, as
// NNSL_DYNAMIC_QUANTIZATION does. Needs Capabilities::hybrid.
struct DynamicQuantization {
  static constexpr std::string_view kName = "dynamic quantization";
  int64_t rows = 1;
  bool asymmetric = false;
};

// A sequence through an LSTM with tanh activations and no peephole, projection or normalization.
// Outputs are the sequence of hidden states, the last hidden state and the last cell state.
// It is all float32, all float16, or as NNSL_QUANTIZED_SEQUENCE_LSTM. Needs
// Capabilities::recurrent.
struct Lstm {
  static constexpr std::string_view kName = "lstm";
  // Inputs. Weights and biases are constants, and come in fours: input, forget, cell, output gate.
  static constexpr int kSequence = 0, kHidden = 1, kCell = 2;
  static constexpr int kInputWeights = 3, kRecurrentWeights = 7, kBiases = 11;
  bool time_major = false;
  float cell_clip = 0;  // None if 0.
};

// One step of QUANTIZED_LSTM or QUANTIZED_16BIT_LSTM. Outputs are the hidden state and the cell
// state. Needs Capabilities::recurrent.
struct FixedPointLstm {
  static constexpr std::string_view kName = "fixed-point lstm";
  // Inputs. Weights are constants, with the rows of every gate. There may be no projection.
  static constexpr int kInput = 0, kHidden = 1, kCell = 2;
  static constexpr int kInputWeights = 3, kRecurrentWeights = 4, kProjection = 5;
  std::shared_ptr<const FixedPointCell> cell;
};

// softmax(beta * (scale * query . key + mask)) . value, in float32, for each of outer * inner
// heads. The inputs are those three and perhaps a mask. Only RecogniseAttention makes one.
struct Attention {
  static constexpr std::string_view kName = "attention";
  // Where a matrix of each head lies in a tensor: the strides of outer, inner, row and column.
  struct View {
    int64_t offset = 0;
    std::array<int64_t, 4> strides = {};
  };
  int32_t outer;
  int32_t inner;
  int32_t queries;
  int32_t keys;
  int32_t key_depth;
  int32_t value_depth;
  float scale;
  float beta;
  View query;   // [queries, key_depth]
  View key;     // [key_depth, keys]
  View value;   // [keys, value_depth]
  View mask;    // [queries, keys], with consecutive columns.
  View result;  // [queries, value_depth], with consecutive columns.
};

// ---- Nodes that need Capabilities::irregular ----------------------------------------------------

// kBits gives the same bytes another shape, and another type among float32, bool, uint8 and the
// signed integers of 16 bits or more. kNarrow takes int64 to int32, and a value that does not fit
// fails the run.
struct Retype {
  static constexpr std::string_view kName = "retype";
  enum Kind { kBits, kNarrow } kind;
};

// As NNSL_BINARY, for what an expression lacks or cannot check.
struct Function {
  static constexpr std::string_view kName = "function";
  NnslFunction function;
};

// As NNSL_CUMSUM, on float32 or int32.
struct RunningSum {
  static constexpr std::string_view kName = "running sum";
  Axes axes;
  bool exclusive = false;
  bool reversed = false;
};

// As NNSL_SCATTER_ND. All but kReplace need float32.
struct Scatter {
  static constexpr std::string_view kName = "scatter";
  enum Kind { kReplace, kAdd, kMultiply, kMinimum, kMaximum } kind;
};

// As TOPK_V2: the values, and their positions along the last axis.
struct TopK {
  static constexpr std::string_view kName = "top k";
};

// As NNSL_NON_MAX_SUPPRESSION, where decay never raises a score.
struct Suppress {
  static constexpr std::string_view kName = "suppress";
  SuppressionParams params;
};

// As DETECTION_POSTPROCESSING. A fourth input, [batches, lists, anchors], has the scores to
// suppress by: a list for each class but the background, or one of each anchor's best.
struct Detect {
  static constexpr std::string_view kName = "detect";
  DetectionParams params;
};

// As AXIS_ALIGNED_BBOX_TRANSFORM.
struct AdjustBoxes {
  static constexpr std::string_view kName = "adjust boxes";
};

// As BOX_WITH_NMS_LIMIT, where decay never raises a score, and as GENERATE_PROPOSALS. The scores
// that Propose takes are float32. The outputs have room for the most rows that there can be, and
// one more output is the number that there are.
struct SelectBoxes {
  static constexpr std::string_view kName = "select boxes";
  BoxWithNmsParams params;
};
struct Propose {
  static constexpr std::string_view kName = "propose";
  ProposalParams params;  // The deltas keep their layout.
};

// As ROI_ALIGN and ROI_POOLING, with float32 boxes.
struct Regions {
  static constexpr std::string_view kName = "regions";
  enum Kind { kMean, kMaximum } kind;
  RegionParams params;
};

// As HEATMAP_MAX_KEYPOINT, with float32 boxes and outputs. A third input has the position of each
// heatmap's greatest pixel.
struct Keypoints {
  static constexpr std::string_view kName = "keypoints";
  Image heatmaps;  // They keep their layout.
};

// As RANDOM_MULTINOMIAL, from each class's share and the seeds.
struct Draw {
  static constexpr std::string_view kName = "draw";
};

// As HASHTABLE_LOOKUP.
struct Hashtable {
  static constexpr std::string_view kName = "hashtable";
};

// ---- Nodes that only move elements: their data tensors have one type and quantization -----------

// The same bytes under another shape or quantization. It costs nothing: see PlanMemory.
struct Reshape {
  static constexpr std::string_view kName = "reshape";
};

// Fills the output in order by walking `extents`, where a step along an axis moves that many
// elements through the input, from `offset`. This is every transpose, slice, reversal and tiling.
// Axes that can be merged are, so the rank is as low as it can be and at least 1.
struct Copy {
  static constexpr std::string_view kName = "copy";
  Shape extents;
  std::array<int64_t, kMaxRank> strides = {};
  int64_t offset = 0;

  friend bool operator==(const Copy&, const Copy&) = default;
};

// Puts `before` elements in front of each axis, and what the output's shape leaves behind it.
struct Pad {
  static constexpr std::string_view kName = "pad";
  enum Kind { kConstant, kReflect, kSymmetric } kind = kConstant;
  std::array<int32_t, kMaxRank> before = {};
  uint32_t bits = 0;  // The constant element, as it is stored.
};

// Joins any number of inputs, none of them empty.
struct Concatenate {
  static constexpr std::string_view kName = "concatenate";
  int axis = 0;
};

// Takes a table [outer, extent, inner] and int32 indices, to any shape of outer * positions * inner
// elements. Each position takes one index for each of the axes. One out of range fails the run.
struct Gather {
  static constexpr std::string_view kName = "gather";
  Axes axes;
};

using AnyKind =
    std::variant<Elementwise, Dense, Convolution, Depthwise, TransposedConvolution, MatMul, Pool,
                 Reduce, Softmax, Normalize, Resize, DynamicQuantization, Lstm, Attention, Reshape,
                 Copy, Pad, Concatenate, Gather, Retype, Function, RunningSum, Scatter, TopK,
                 Suppress, Detect, FixedPointLstm, AdjustBoxes, SelectBoxes, Propose, Regions,
                 Keypoints, Draw, Hashtable>;

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_KINDS_H_
