// Average and maximum pooling, first down the window's rows and then across its columns.
#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/movement.h"
#include "plugins/onednn/simd/reductions.h"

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
    for (int64_t x = 0; x < output_.width; x += stretches_.back().pixels) {
      const Range columns = Clip(Cover(window_.x, {x, x + 1}), input_.width);
      const int64_t whole =
          std::min((input_.width - columns.end) / window_.x.stride + 1, output_.width - x);
      stretches_.push_back({x, columns.size() < window_.x.size ? 1 : whole, columns});
    }
    traits_.name = "pool";
    traits_.takes_pitch = true;
    const int64_t height = std::min<int64_t>(window_.y.size, input_.height);
    const int64_t width = std::min<int64_t>(window_.x.size, input_.width);
    traits_.cycles = static_cast<double>(traits_.units * input_.channels) *
                     static_cast<double>(input_.width * height + output_.width * width) /
                     ThisMachine().lanes;
    ReserveScratch(height * sizeof(void*));
    line_ = ReserveScratch(std::max(input_.width, output_.width) * input_.channels * sizeof(float));
    results_ = ReserveScratch(output_.width * output_.channels * sizeof(float));
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      for (int64_t y = rows.begin; y < rows.end; ++y) RunRow(task, image, y, y + 1 == rows.end);
    });
    return true;
  }

 private:
  // Neighbouring output pixels whose windows are equally wide.
  struct Stretch {
    int64_t x;
    int64_t pixels;
    Range columns;  // Of the first.
  };

  void RunRow(const Task& task, int64_t image, int64_t y, bool is_last) const {
    const int64_t channels = input_.channels;
    auto* sources = task.Scratch<const void*>();
    auto* line = task.Scratch<std::byte>(line_);
    const Range rows = Clip(Reach(y), input_.height);
    for (int64_t i = 0; i < rows.size(); ++i) {
      sources[i] = task.InputRow<std::byte>(0, image * input_.height + rows.begin + i);
    }
    const int64_t bytes = ElementBytes(type_);
    const int64_t vector = 4 * ThisMachine().lanes;
    // A single row is its own fold, unless windows would be read beyond its end.
    const bool is_folded = rows.size() == 1 && folded_type_ == type_ && channels * bytes >= vector;
    if (!is_folded) {
      simd::FoldRows({fold_, type_}, {sources, sources + rows.size()}, input_.width * channels,
                     line);
    }

    const int64_t folded_bytes = ElementBytes(folded_type_);
    const auto pitch = static_cast<int64_t>(task.outputs[0].pitch);
    std::byte* output =
        task.Output<std::byte>() + (image * output_.height + y) * output_.width * pitch * bytes;
    // A pixel is written as at least a vector, which may reach into a row that is still to come.
    const bool direct =
        folded_type_ == type_ &&
        (channels * bytes >= vector ||
         (!is_last && pitch == channels && output_.width * channels * bytes >= vector));
    std::byte* folded = direct ? output : task.Scratch<std::byte>(results_);
    FoldLine(is_folded ? static_cast<const std::byte*>(sources[0]) : line, rows.size(), folded,
             direct ? pitch : channels);
    if (direct) return;
    if (folded_bytes != bytes) {
      std::byte* rounded = pitch == channels ? output : line;
      simd::Encode({type_}, reinterpret_cast<float*>(folded), output_.width * channels, rounded);
      if (rounded == output) return;
      folded = rounded;
    }
    simd::CopyPlane({.bytes = channels * bytes,
                     .columns = output_.width,
                     .from = {.column = channels * bytes},
                     .to = {.column = pitch * bytes}},
                    folded, output);
  }

  // Folds the windows along a line, which is the fold of that many rows.
  void FoldLine(const std::byte* line, int64_t rows, std::byte* to, size_t pitch) const {
    const size_t channels = input_.channels;
    const int64_t bytes = ElementBytes(folded_type_);
    for (const auto& [x, pixels, columns] : stretches_) {
      simd::Windows windows = {static_cast<size_t>(pixels),         channels,
                               static_cast<size_t>(columns.size()), channels,
                               window_.x.stride * channels,         pitch};
      // Whole windows that are one pixel apart fold as one long run.
      if (window_.x.stride == 1 && pitch == channels) {
        windows.channels *= std::exchange(windows.count, 1);
      }
      const float share = 1 / static_cast<float>(rows * columns.size());
      simd::FoldWindows({.fold = fold_, .type = folded_type_, .factor = share}, windows,
                        line + columns.begin * channels * bytes, to + x * pitch * bytes);
    }
  }

  Type type_;
  simd::Fold fold_;
  Type folded_type_;
  std::vector<Stretch> stretches_;
  size_t line_;
  size_t results_;
};

}  // namespace

KernelPointer MakePool(const KernelSource& source) { return std::make_unique<Pool>(source); }

}  // namespace nnsl::cpu
