// Convolutions of any geometry, one output pixel at a time. The work and the memory depend only on
// the sizes of the tensors, however large the strides, dilations and paddings are.
#include <algorithm>
#include <numeric>
#include <optional>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"

namespace nnsl::cpu {
namespace {

// The units are the output's pixels.
class DirectConvolution final : public Kernel {
 public:
  explicit DirectConvolution(const KernelSource& source)
      : layout_(source),
        input_(source.input().shape),
        output_(source.output().shape),
        depth_(input_.channels / layout_.groups),
        filters_per_group_(output_.channels / layout_.groups) {
    const int64_t pixels = source.output().shape.Product(0, 3);
    traits_ = {
        .name = "direct " + std::string(source.node.name()),
        .units = pixels,
        .access = std::vector(source.node.inputs.size(), Access::kWhole),
        .cycles = static_cast<double>(pixels) * static_cast<double>(source.input(1).shape.count())};
  }

  bool Run(const Task& task) const override {
    for (int64_t pixel = task.units.begin; pixel < task.units.end; ++pixel) RunPixel(task, pixel);
    return true;
  }

 private:
  // The input position that a tap joins to an output position, unless it is padding.
  std::optional<int64_t> SourceOf(const ir::WindowAxis& axis, int64_t position, int64_t tap,
                                  int64_t extent) const {
    const int64_t offset = tap * axis.dilation - axis.padding;
    if (layout_.transposed && (position - offset) % axis.stride != 0) return std::nullopt;
    const int64_t source =
        layout_.transposed ? (position - offset) / axis.stride : position * axis.stride + offset;
    return source >= 0 && source < extent ? std::optional(source) : std::nullopt;
  }

  void RunPixel(const Task& task, int64_t pixel) const {
    const auto& [down, across] = layout_.window;
    const int64_t row = pixel / output_.width;
    const int64_t top = row / output_.height * input_.height;
    float* sums = task.Output<float>() + pixel * output_.channels;
    std::copy_n(task.Input<float>(2), output_.channels, sums);
    for (int64_t i = 0; i < down.size; ++i) {
      const std::optional<int64_t> y = SourceOf(down, row % output_.height, i, input_.height);
      for (int64_t j = 0; y && j < across.size; ++j) {
        if (const auto x = SourceOf(across, pixel % output_.width, j, input_.width)) {
          AddTap(task.Input<float>(0) + ((top + *y) * input_.width + *x) * input_.channels,
                 task.Input<float>(1) + (i * across.size + j) * layout_.tap_stride, sums);
        }
      }
    }
  }

  void AddTap(const float* input, const float* weights, float* sums) const {
    for (int64_t filter = 0; filter < output_.channels; ++filter) {
      const float* group = input + filter / filters_per_group_ * depth_;
      sums[filter] +=
          std::inner_product(group, group + depth_, weights + filter * layout_.filter_stride, 0.F);
    }
  }

  ConvolutionLayout layout_;
  Image input_;
  Image output_;
  int64_t depth_;
  int64_t filters_per_group_;
};

}  // namespace

KernelPointer MakeDirectConvolution(const KernelSource& source) {
  return std::make_unique<DirectConvolution>(source);
}

}  // namespace nnsl::cpu
