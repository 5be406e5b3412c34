// Kernels that are one of oneDNN's primitives. They serve where the shapes are too varied or the
// weights too fleeting for a packed kernel: large products of two activations, and convolutions
// that are grouped, transposed, or have a filter that arrives at run time.
#include "plugins/onednn/primitives/primitives.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include "hal/host/fork.h"
#include "hal/sdk/driver.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/pages.h"

namespace nnsl::cpu {
namespace {

class PrimitiveKernel final : public Kernel {
 public:
  template <typename Work>
  PrimitiveKernel(const KernelSource& source, int64_t depth, const Work& work,
                  std::unique_ptr<onednn::Primitive> (*make)(const Work&, onednn::Threads))
      : has_bias_(source.node.has_filter()) {
    traits_ = {.name = "onednn " + std::string(source.node.name()),
               .access = std::vector(source.node.inputs.size(), Access::kWhole),
               .cycles = static_cast<double>(source.output().shape.count()) *
                         static_cast<double>(depth) / ThisMachine().float_rate()};
    const int threads = traits_.cycles >= kCyclesWorthSharing ? ThisMachine().threads : 1;
    primitive_ = make(work, {threads, Share});
    ReserveScratch(primitive_->scratch_bytes());
    packs_ = primitive_->packed_bytes() > 0;
    if (packs_) ReserveWeights(source);
  }

  bool Run(const Task& task) const override {
    primitive_->Run({.input = task.Input<void>(0),
                     .weights = Weights(task),
                     .bias = has_bias_ ? task.Input<void>(2) : nullptr,
                     .output = task.Output<void>(),
                     .scratch = task.Scratch<void>()});
    return true;
  }

 private:
  static void Share(int tasks, const std::function<void(int)>& task) {
    sdk::ParallelFor(tasks, [&](size_t index, uint32_t) { task(static_cast<int>(index)); });
  }

  void ReserveWeights(const KernelSource& source) {
    if (!source.input(1).is_constant()) {
      packed_ = ReserveScratch(primitive_->packed_bytes());
      return;
    }
    traits_.access[1] = Access::kPacked;
    traits_.foreign_layout = primitive_->PackedLayout();
    packed_ = source.pool.Reserve(
        primitive_->packed_bytes(), [this, filter = source.input(1).data](std::byte* packed) {
          primitive_->Pack(filter, packed, Pages(primitive_->scratch_bytes()).data());
        });
  }

  const void* Weights(const Task& task) const {
    if (traits_.access[1] == Access::kPacked) return task.Constant<void>(packed_);
    if (!packs_) return task.Input<void>(1);
    primitive_->Pack(task.Input<void>(1), task.Scratch<void>(packed_), task.Scratch<void>());
    return task.Scratch<void>(packed_);
  }

  bool has_bias_;
  std::unique_ptr<onednn::Primitive> primitive_;
  bool packs_;
  size_t packed_ = 0;
};

onednn::Product DescribeProduct(const KernelSource& source) {
  if (const auto* layout = source.node.as<ir::MatMul>()) {
    const MatMulExtents extents(source.graph, source.node);
    return {extents.batches, extents.rows,        extents.depth,
            extents.columns, layout->transpose_a, layout->transpose_b};
  }
  const Shape& filter = source.input(1).shape;
  return {.batches = 1,
          .rows = source.output().shape.count() / filter[0],
          .depth = filter[1],
          .columns = filter[0],
          .transposes_weights = true,
          .has_bias = true};
}

onednn::Convolution DescribeConvolution(const KernelSource& source) {
  const ConvolutionLayout layout(source);
  const Shape& input = source.input().shape;
  const Shape& output = source.output().shape;
  const Image windows(layout.transposed ? input : output);
  const Image covered(layout.transposed ? output : input);
  const auto& [y, x] = layout.window;
  return {.input = {input[0], input[1], input[2], input[3]},
          .output = {output[0], output[1], output[2], output[3]},
          .groups = layout.groups,
          .size = {y.size, x.size},
          .strides = {y.stride, x.stride},
          .dilations = {y.dilation, x.dilation},
          .padding_before = {y.padding, x.padding},
          .padding_after = {Cover(y, {0, windows.height}).end - covered.height,
                            Cover(x, {0, windows.width}).end - covered.width},
          .filter_stride = layout.filter_stride,
          .tap_stride = layout.tap_stride,
          .transposed = layout.transposed};
}

// oneDNN unrolls its code over a window's padding, gives its buffers room for the padding and the
// strides, and has 32-bit offsets. Every real network is far within these bounds.
bool SuitsOnednn(const KernelSource& source, const onednn::Convolution& layer) {
  constexpr int64_t kLongestStride = 32;
  constexpr int64_t kWidestSpan = 256;
  const auto suits = [&](int axis) {
    const int64_t span = (layer.size[axis] - 1) * layer.dilations[axis] + 1;
    return layer.strides[axis] <= kLongestStride && span <= kWidestSpan &&
           layer.padding_before[axis] < span && layer.padding_after[axis] < span;
  };
  return suits(0) && suits(1) &&
         std::max({source.input().bytes(), source.input(1).bytes(), source.output().bytes()}) <=
             INT32_MAX;
}

// A fork waits for this, since oneDNN takes locks of its own while it loads or makes a primitive.
constinit std::mutex making_mutex;

[[gnu::constructor]] void HoldForksBack() { MakeForksWaitFor<making_mutex>(); }

}  // namespace

KernelPointer MakePrimitive(const KernelSource& source) {
  const std::scoped_lock lock(making_mutex);
  if (source.node.is<ir::MatMul>() || source.node.is<ir::Dense>()) {
    const onednn::Product product = DescribeProduct(source);
    return std::make_unique<PrimitiveKernel>(source, product.depth, product,
                                             onednn::Load().make_product);
  }
  const onednn::Convolution layer = DescribeConvolution(source);
  if (!SuitsOnednn(source, layer)) return MakeDirectConvolution(source);
  return std::make_unique<PrimitiveKernel>(source, source.input(1).shape.count() / layer.output[3],
                                           layer, onednn::Load().make_convolution);
}

}  // namespace nnsl::cpu
