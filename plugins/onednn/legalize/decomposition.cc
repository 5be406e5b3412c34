// The part of legalization that turns grouped and transposed convolutions into plain ones, which
// have packed kernels for bytes too, and take epilogues.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/legalize/rules.h"

namespace nnsl::cpu {
namespace {

// A filter and its bias, put together from the output channels of another.
class FilterCopy {
 public:
  // The new filter starts as real zeros.
  FilterCopy(const ir::Graph& graph, const ir::Node& node, const Shape& shape)
      : source_(graph.input(node, 1)),
        bias_(graph.input(node, 2)),
        shape_(shape),
        element_(ElementBytes(source_.type)) {
    made_->weights.assign(shape.count() * element_, static_cast<std::byte>(source_.zero_point));
  }

  // Begins the next output channel, as one that stands for `channel` of the source.
  void BeginChannel(int32_t channel) {
    channel_ = channel;
    made_->biases.push_back(bias_.as<uint32_t>()[channel]);
    if (!source_.channel_scales.empty()) made_->scales.push_back(source_.channel_scales[channel]);
  }

  // Copies one of its taps, to the input channels from `depth` on.
  void CopyTap(int64_t from_tap, int64_t to_tap, int64_t depth) {
    const Shape& from = source_.shape;
    const int64_t source = (channel_ * from.Product(1, 3) + from_tap) * from[3];
    const int64_t target =
        ((std::ssize(made_->biases) - 1) * shape_.Product(1, 3) + to_tap) * shape_[3] + depth;
    std::memcpy(&made_->weights[target * element_], source_.as<std::byte>() + source * element_,
                from[3] * element_);
  }

  // The inputs of a node that applies the new filter to `input`.
  std::vector<ir::TensorId> Inputs(ir::Graph& graph, ir::TensorId input, bool as_matrix) && {
    source_.shape = as_matrix ? Shape{shape_[0], shape_[3]} : shape_;
    source_.channel_scales = made_->scales;
    source_.data = made_->weights.data();
    bias_.shape = {shape_[0]};
    bias_.data = made_->biases.data();
    source_.storage = bias_.storage = made_;
    return {input, graph.Add(source_), graph.Add(bias_)};
  }

 private:
  struct Made {
    std::vector<std::byte> weights;
    std::vector<uint32_t> biases;  // The bits of a float32 or an int32.
    std::vector<float> scales;
  };

  ir::Tensor source_;
  ir::Tensor bias_;
  Shape shape_;
  int64_t element_;
  int64_t channel_ = 0;
  std::shared_ptr<Made> made_ = std::make_shared<Made>();
};

bool HasConstantFilter(const ir::Graph& graph, const ir::Node& node) {
  return graph.input(node, 1).is_constant() && graph.input(node, 2).is_constant();
}

// Emits a plain convolution of `input`, to a new tensor like the node's output.
ir::TensorId EmitPlain(ir::Editor& editor, const ir::Node& node, ir::TensorId input,
                       FilterCopy filter, const ir::Window& window, const Shape& shape) {
  ir::Graph& graph = editor.graph();
  const Shape given = graph.tensors[input].shape;
  const auto is_pointwise = [&](const ir::WindowAxis& axis, int index) {
    return axis.size == 1 && axis.stride == 1 && axis.padding == 0 && given[index] == shape[index];
  };
  const bool dense = is_pointwise(window.y, 1) && is_pointwise(window.x, 2);
  ir::Node plain = {.kind = ir::Convolution{window},
                    .inputs = std::move(filter).Inputs(graph, input, dense),
                    .outputs = {graph.AddLike(node.output(), shape)}};
  if (dense) plain.kind = ir::Dense{};
  const ir::TensorId output = plain.output();
  editor.Emit(std::move(plain));
  return output;
}

// Some consecutive phases of one axis of a transposed convolution. Output cell * stride + phase -
// skipped is the sum over j of input cell + shift - j times tap j * stride + first_tap + phase.
struct Phases {
  // All of them. Cells that begin where the output does need no cropping, but may need one more
  // tap. Then they begin where the padding does.
  static Phases All(const ir::WindowAxis& axis, int32_t outputs) {
    const int32_t skipped = axis.padding % axis.stride;
    const Phases padded = {axis, outputs, axis.stride, 0, skipped, axis.padding / axis.stride};
    if (skipped == 0) return padded;
    const Phases flush = {
        axis, outputs, axis.stride, skipped - axis.stride, 0, axis.padding / axis.stride + 1};
    return flush.window.size == padded.window.size && flush.is_convolution() ? flush : padded;
  }
  // The one that begins at that output. It needs no taps of zeros, and no cells of padding.
  static Phases One(const ir::WindowAxis& axis, int32_t outputs, int32_t first) {
    const int32_t place = first + axis.padding;
    return {axis, outputs, 1, place % axis.stride, 0, place / axis.stride};
  }

  Phases(const ir::WindowAxis& axis, int32_t outputs, int32_t count, int32_t first_tap,
         int32_t skipped, int32_t shift)
      : size(axis.size),
        stride(axis.stride),
        count(count),
        first_tap(first_tap),
        skipped(skipped),
        cells(static_cast<int32_t>(CeilDivide(int64_t{skipped} + outputs, stride))) {
    window.size = static_cast<int32_t>(CeilDivide(size - first_tap, stride));
    window.padding = window.size - 1 - shift;
  }

  bool is_convolution() const { return stride <= 2 * size && window.padding >= 0; }

  // The original tap behind one of the window's, or -1 if there is none.
  int32_t Tap(int32_t phase, int32_t tap) const {
    const int32_t original = (window.size - 1 - tap) * stride + first_tap + phase;
    return original >= 0 && original < size ? original : -1;
  }

  int32_t size;
  int32_t stride;
  int32_t count;
  int32_t first_tap;
  int32_t skipped;
  int32_t cells;
  ir::WindowAxis window;
};

// Emits the convolution that gives [batches, cells, cells, phases * phases * channels].
ir::TensorId EmitPhases(ir::Editor& editor, const ir::Node& node, const Phases& y,
                        const Phases& x) {
  const ir::Graph& graph = editor.graph();
  const Shape output = graph.output(node).shape;
  const int32_t phases = y.count * x.count;
  FilterCopy filter(graph, node,
                    {phases * output[3], y.window.size, x.window.size, graph.input(node).shape[3]});
  for (int32_t phase = 0; phase < phases; ++phase) {
    for (int32_t channel = 0; channel < output[3]; ++channel) {
      filter.BeginChannel(channel);
      for (int32_t tap = 0; tap < y.window.size * x.window.size; ++tap) {
        const int32_t row = y.Tap(phase / x.count, tap / x.window.size);
        const int32_t column = x.Tap(phase % x.count, tap % x.window.size);
        if (row >= 0 && column >= 0) filter.CopyTap(row * x.size + column, tap, 0);
      }
    }
  }
  return EmitPlain(editor, node, node.inputs[0], std::move(filter), {y.window, x.window},
                   {output[0], y.cells, x.cells, phases * output[3]});
}

// The same for one phase of the rows, from a convolution for each of the columns' phases.
ir::TensorId EmitJoinedPhases(ir::Editor& editor, const ir::Node& node, const Phases& y,
                              const std::vector<Phases>& columns) {
  std::vector<ir::TensorId> parts;
  parts.reserve(columns.size());
  for (const Phases& x : columns) parts.push_back(EmitPhases(editor, node, y, x));
  if (parts.size() == 1) return parts[0];
  Shape shape = editor.tensor(parts[0]).shape;
  shape[3] *= static_cast<int32_t>(parts.size());
  const ir::TensorId joined = editor.graph().AddLike(node.output(), shape);
  editor.Emit({.kind = ir::Concatenate{3}, .inputs = std::move(parts), .outputs = {joined}});
  return joined;
}

// Each phase of an axis on its own, if that leaves the products wide enough, and otherwise all.
std::vector<Phases> SplitPhases(const ir::WindowAxis& axis, int32_t outputs, int64_t channels) {
  constexpr int64_t kLeastChannels = 32;
  constexpr int32_t kMostPhases = 4;
  std::vector<Phases> each;
  if (channels >= kLeastChannels && outputs % axis.stride == 0 && axis.stride <= kMostPhases) {
    for (int32_t first = 0; first < axis.stride; ++first) {
      each.push_back(Phases::One(axis, outputs, first));
    }
  }
  const bool suits = !each.empty() && std::ranges::all_of(each, &Phases::is_convolution);
  return suits ? each : std::vector{Phases::All(axis, outputs)};
}

}  // namespace

bool SplitIntoPhases(ir::Editor& editor, const ir::Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* transposed = node.as<ir::TransposedConvolution>();
  if (transposed == nullptr || !HasConstantFilter(graph, node)) return false;
  const Shape output = graph.output(node).shape;
  const int64_t pixel = output[3];
  const ir::Window& window = transposed->window;
  const std::vector<Phases> rows = SplitPhases(window.y, output[1], window.x.stride * pixel);
  // Split columns spare the taps of zeros, but cannot stream. That pays only in deep products.
  constexpr int32_t kLeastDepth = 64;
  const bool splits_columns = rows[0].count == 1 && window.x.size % window.x.stride != 0 &&
                              graph.input(node).shape[3] >= kLeastDepth;
  const std::vector<Phases> columns = splits_columns
                                          ? SplitPhases(window.x, output[2], pixel)
                                          : std::vector{Phases::All(window.x, output[2])};
  const Phases& x = columns.front();
  const Phases& y = rows.front();
  const Shape whole = {output[0], y.cells, y.stride, x.cells, x.stride, output[3]};
  if (!y.is_convolution() || !x.is_convolution() || whole.count() > INT32_MAX / 4) return false;

  // Until the reshape, each tensor has a row for each row of cells, so that they can stream.
  const int32_t run = x.stride * output[3];
  ir::TensorId lines = graph.AddLike(node.output(), {output[0], y.cells, y.stride * x.cells, run});
  std::vector<ir::TensorId> parts;
  parts.reserve(rows.size());
  for (const Phases& some : rows) parts.push_back(EmitJoinedPhases(editor, node, some, columns));
  if (parts.size() > 1) {
    editor.Emit({.kind = ir::Concatenate{2}, .inputs = parts, .outputs = {lines}});
  } else if (y.stride == 1) {
    lines = parts[0];
  } else {
    const int64_t cell = int64_t{y.stride} * run;
    editor.Emit({.kind = ir::MakeCopy(std::array{output[0] * y.cells, y.stride, x.cells, run},
                                      std::array<int64_t, 4>{x.cells * cell, run, cell, 1}, 0),
                 .inputs = parts,
                 .outputs = {lines}});
  }
  ir::TensorId result = lines;
  if (whole.count() != output.count()) {
    const Shape spread = {output[0], y.cells * y.stride, x.cells * x.stride, output[3]};
    const auto strides = ir::DenseStrides(spread);
    const bool keeps_rows = spread[1] == output[1];
    result = graph.AddLike(
        lines, keeps_rows ? Shape{output[0], y.cells, y.stride * output[2], output[3]} : output);
    editor.Emit({.kind = ir::MakeCopy({output.begin(), output.end()}, strides,
                                      y.skipped * strides[1] + x.skipped * strides[2]),
                 .inputs = {lines},
                 .outputs = {result}});
  }
  editor.Emit({.kind = ir::Reshape{}, .inputs = {result}, .outputs = node.outputs});
  return true;
}

bool SplitIntoGroups(ir::Editor& editor, const ir::Node& node) {
  // Narrower groups are joined, with zeros between their weights, since they would leave lanes
  // idle.
  constexpr int32_t kLeastChannels = 16;
  ir::Graph& graph = editor.graph();
  const auto* grouped = node.as<ir::Convolution>();
  if (grouped == nullptr || grouped->groups == 1 || !HasConstantFilter(graph, node)) return false;
  const Shape input = graph.input(node).shape;
  const Shape weights = graph.input(node, 1).shape;
  const int32_t depth = weights[3];
  const int32_t channels = weights[0] / grouped->groups;
  const int32_t joined = std::max(kLeastChannels / channels, 1);

  std::vector<ir::TensorId> parts;
  for (int32_t first = 0; first < grouped->groups; first += joined) {
    const int32_t groups = std::min(joined, grouped->groups - first);
    FilterCopy filter(graph, node, {groups * channels, weights[1], weights[2], groups * depth});
    for (int32_t channel = 0; channel < groups * channels; ++channel) {
      filter.BeginChannel(first * channels + channel);
      for (int64_t tap = 0; tap < weights.Product(1, 3); ++tap) {
        filter.CopyTap(tap, tap, int64_t{channel / channels} * depth);
      }
    }
    Shape shape = input;
    shape[3] = groups * depth;
    const ir::TensorId slice = graph.AddLike(node.inputs[0], shape);
    editor.Emit({.kind = ir::MakeCopy({shape.begin(), shape.end()}, ir::DenseStrides(input),
                                      int64_t{first} * depth),
                 .inputs = {node.inputs[0]},
                 .outputs = {slice}});
    shape = graph.output(node).shape;
    shape[3] = groups * channels;
    parts.push_back(EmitPlain(editor, node, slice, std::move(filter), grouped->window, shape));
  }
  editor.Emit({.kind = ir::Concatenate{3}, .inputs = std::move(parts), .outputs = node.outputs});
  return true;
}

}  // namespace nnsl::cpu
