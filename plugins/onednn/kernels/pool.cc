// Average and maximum pooling, first down the window's rows and then across its columns.
#include <algorithm>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/reductions.h"
#include "plugins/onednn/simd/spans.h"

namespace nnsl::cpu {
namespace {

class Pool final : public WindowKernel {
 public:
  explicit Pool(const KernelSource& source)
      : WindowKernel(source, source.node.as<ir::Pool>()->window),
        type_(source.input().type),
        fold_(source.node.as<ir::Pool>()->kind == ir::Pool::kAverage ? simd::Fold::kSum
                                                                     : simd::Fold::kMaximum),
        folded_type_(fold_ == simd::Fold::kSum ? Type::kFloat32 : type_) {
    traits_.name = "pool";
    traits_.takes_pitch = true;
    const int64_t height = std::min<int64_t>(window_.y.size, input_.height);
    const int64_t width = std::min<int64_t>(window_.x.size, input_.width);
    traits_.cycles = static_cast<double>(traits_.units * input_.channels) *
                     static_cast<double>(input_.width * height + output_.width * width) /
                     ThisMachine().lanes;
    ReserveScratch(std::max(height, width) * sizeof(void*));
    line_ = ReserveScratch(input_.width * input_.channels * sizeof(float));
    means_ = ReserveScratch(output_.width * output_.channels * sizeof(float));
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      for (int64_t y = rows.begin; y < rows.end; ++y) RunRow(task, image, y);
    });
    return true;
  }

 private:
  void RunRow(const Task& task, int64_t image, int64_t y) const {
    const int64_t channels = input_.channels;
    auto* sources = task.Scratch<const void*>();
    auto* line = task.Scratch<std::byte>(line_);
    const Range rows = Clip(Reach(y), input_.height);
    for (int64_t i = 0; i < rows.size(); ++i) {
      sources[i] = task.InputRow<std::byte>(0, image * input_.height + rows.begin + i);
    }
    simd::FoldRows({fold_, type_}, {sources, sources + rows.size()}, input_.width * channels, line);

    const int64_t folded_bytes = channels * ElementBytes(folded_type_);
    const auto pitch = static_cast<int64_t>(task.outputs[0].pitch);
    const int64_t output_bytes = pitch * ElementBytes(type_);
    std::byte* output =
        task.Output<std::byte>() + (image * output_.height + y) * output_.width * output_bytes;
    for (int64_t x = 0, pixels = 1; x < output_.width; x += pixels) {
      const Range columns = Clip(Cover(window_.x, {x, x + 1}), input_.width);
      // Whole windows that are one pixel apart fold as one long run.
      const bool runs =
          window_.x.stride == 1 && pitch == channels && columns.size() == window_.x.size;
      pixels = runs ? std::min(input_.width - columns.end + 1, output_.width - x) : 1;
      for (int64_t i = 0; i < columns.size(); ++i)
        sources[i] = line + (columns.begin + i) * folded_bytes;
      void* destination = output + x * output_bytes;
      void* folded = folded_type_ == type_ ? destination : task.Scratch<void>(means_);
      const float share = 1 / static_cast<float>(rows.size() * columns.size());
      simd::FoldRows({.fold = fold_, .type = folded_type_, .factor = share},
                     {sources, sources + columns.size()}, pixels * channels, folded);
      if (folded != destination)
        simd::Encode({type_}, static_cast<float*>(folded), pixels * channels, destination);
    }
  }

  Type type_;
  simd::Fold fold_;
  Type folded_type_;
  size_t line_;
  size_t means_;
};

}  // namespace

KernelPointer MakePool(const KernelSource& source) { return std::make_unique<Pool>(source); }

}  // namespace nnsl::cpu
