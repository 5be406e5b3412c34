// Random classes, each as likely as its share.
#include <algorithm>
#include <array>
#include <span>

#include "hal/ops/seeds.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/ranking.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {
namespace {

// A sample first finds its block of classes, since running sums of them all would take longer than
// a few samples do. One unit, since the batches share a stream of random numbers.
class Draw final : public Kernel {
 public:
  explicit Draw(const KernelSource& source)
      : batches_(source.input().shape[0]),
        classes_(source.input().shape[1]),
        samples_(source.output().shape[1]),
        block_(std::clamp<int64_t>(classes_ / samples_, 1, 256)),
        blocks_(CeilDivide(classes_, block_)) {
    traits_ = {.name = "draw", .access = std::vector(2, Access::kWhole)};
    ReserveScratch(blocks_ * sizeof(float));
    starts_ = ReserveScratch((blocks_ + 1) * sizeof(double));
  }

  bool Run(const Task& task) const override {
    SeededPoints points(task.Input<int32_t>(1)[0], task.Input<int32_t>(1)[1]);
    auto* sums = task.Scratch<float>();
    auto* starts = task.Scratch<double>(starts_);
    auto* to = task.Output<int32_t>();
    const int64_t last = (blocks_ - 1) * block_;
    for (int64_t batch = 0; batch < batches_; ++batch) {
      const float* shares = task.Input<float>(0) + batch * classes_;
      simd::FoldEachRow(simd::Fold::kSum, Type::kFloat32, shares, blocks_ - 1, block_, sums);
      simd::FoldEachRow(simd::Fold::kSum, Type::kFloat32, shares + last, 1, classes_ - last,
                        sums + blocks_ - 1);
      double total = starts[0] = 0;
      for (int64_t i = 0; i < blocks_; ++i) starts[i + 1] = total += sums[i];
      for (int64_t done = 0; done < samples_; done += kAtOnce) {
        std::array<double, kAtOnce> drawn;
        std::array<int64_t, kAtOnce> room;
        const std::span found = std::span(room).first(std::min(kAtOnce, samples_ - done));
        for (size_t i = 0; i < found.size(); ++i) drawn[i] = points.Next() * total;
        CountLeading(
            blocks_ - 1, [&](size_t i, int64_t at) { return starts[at + 1] <= drawn[i]; }, found);
        for (size_t i = 0; i < found.size(); ++i) {
          *to++ = Find(shares, found[i] * block_, drawn[i] - starts[found[i]]);
        }
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kAtOnce = 32;

  // Rounding may carry the point past the block's end, but never to a class with no share.
  int32_t Find(const float* shares, int64_t first, double point) const {
    int64_t found = first;
    for (int64_t i = first; i < std::min(first + block_, classes_) && point >= 0; ++i) {
      if (shares[i] > 0) found = i;
      point -= shares[i];
    }
    return static_cast<int32_t>(found);
  }

  int64_t batches_;
  int64_t classes_;
  int64_t samples_;
  int64_t block_;
  int64_t blocks_;
  size_t starts_;
};

}  // namespace

KernelPointer MakeDraw(const KernelSource& source) { return std::make_unique<Draw>(source); }

}  // namespace nnsl::cpu
