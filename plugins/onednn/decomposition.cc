// The part of legalization that turns grouped and transposed convolutions into plain ones, which
// have packed kernels for bytes too, and take epilogues.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/legalize.h"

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

// One axis of a transposed convolution. Counted from the start of its padding, output
// cell * stride + phase is the sum over j of input cell - j times tap j * stride + phase.
struct Phases {
  Phases(const ir::WindowAxis& axis, int32_t outputs)
      : size(axis.size),
        stride(axis.stride),
        skipped(axis.padding % stride),
        cells(static_cast<int32_t>(CeilDivide(int64_t{skipped} + outputs, stride))) {
    window.size = static_cast<int32_t>(CeilDivide(size, stride));
    window.padding = window.size - 1 - axis.padding / stride;
  }

  // The original tap behind one of the window's, which is `size` or more if there is none.
  int32_t Tap(int32_t phase, int32_t tap) const { return (window.size - 1 - tap) * stride + phase; }

  int32_t size;
  int32_t stride;
  int32_t skipped;  // The phases of the first cell that are padding.
  int32_t cells;
  ir::WindowAxis window;
};

FilterCopy FilterOfPhases(const ir::Graph& graph, const ir::Node& node, const Phases& y,
                          const Phases& x) {
  const int32_t channels = graph.output(node).shape[3];
  const int32_t phases = y.stride * x.stride;
  FilterCopy filter(graph, node,
                    {phases * channels, y.window.size, x.window.size, graph.input(node).shape[3]});
  for (int32_t phase = 0; phase < phases; ++phase) {
    for (int32_t channel = 0; channel < channels; ++channel) {
      filter.BeginChannel(channel);
      for (int32_t tap = 0; tap < y.window.size * x.window.size; ++tap) {
        const int32_t row = y.Tap(phase / x.stride, tap / x.window.size);
        const int32_t column = x.Tap(phase % x.stride, tap % x.window.size);
        if (row < y.size && column < x.size) filter.CopyTap(row * x.size + column, tap, 0);
      }
    }
  }
  return filter;
}

}  // namespace

bool SplitIntoPhases(ir::Editor& editor, const ir::Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* transposed = node.as<ir::TransposedConvolution>();
  if (transposed == nullptr || !HasConstantFilter(graph, node)) return false;
  const Shape output = graph.output(node).shape;
  const Phases y(transposed->window.y, output[1]);
  const Phases x(transposed->window.x, output[2]);
  const auto suits = [](const Phases& axis) {
    return axis.stride <= 2 * axis.size && axis.window.padding >= 0;
  };
  const Shape whole = {output[0], y.cells, y.stride, x.cells, x.stride, output[3]};
  if (!suits(y) || !suits(x) || whole.count() > INT32_MAX / 4) return false;

  const int32_t run = x.stride * output[3];
  const int64_t cell = int64_t{y.stride} * run;
  ir::TensorId result =
      EmitPlain(editor, node, node.inputs[0], FilterOfPhases(graph, node, y, x),
                {y.window, x.window}, {output[0], y.cells, x.cells, y.stride * run});
  const Shape spread = {output[0], y.cells * y.stride, x.cells * x.stride, output[3]};
  const ir::TensorId interleaved = spread == output ? node.output() : graph.AddLike(result, spread);
  editor.Emit({.kind = ir::MakeCopy(std::array{output[0] * y.cells, y.stride, x.cells, run},
                                    std::array<int64_t, 4>{x.cells * cell, run, cell, 1}, 0),
               .inputs = {result},
               .outputs = {interleaved}});
  if (spread == output) return true;
  const auto strides = ir::DenseStrides(spread);
  editor.Emit({.kind = ir::MakeCopy({output.begin(), output.end()}, strides,
                                    y.skipped * strides[1] + x.skipped * strides[2]),
               .inputs = {interleaved},
               .outputs = node.outputs});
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
