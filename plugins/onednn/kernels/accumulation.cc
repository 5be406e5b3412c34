// Kernels in which each result builds on earlier ones: running sums, and scattered updates.
#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/slice_numbers.h"
#include "plugins/onednn/simd/instructions.h"
#include "plugins/onednn/simd/movement.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {
namespace {

// The elements for which it pays to call the vector code.
constexpr int64_t kWorthACall = 32;

template <typename Number>
class RunningSum final : public AxisKernel {
 public:
  explicit RunningSum(const KernelSource& source)
      : AxisKernel(source, source.node.as<ir::RunningSum>()->axes),
        how_(*source.node.as<ir::RunningSum>()) {
    traits_.cycles = static_cast<double>(source.input().shape.count());
    traits_.failure = "a sum does not fit in 32 bits";
  }

  bool Run(const Task& task) const override {
    const int64_t step = how_.reversed ? -inner_ : inner_;
    bool fits = true;
    const int64_t lag = how_.exclusive ? step : 0;
    int64_t unit = task.units.begin;
    if (inner_ == 1) {
      for (; unit + kAtOnce <= task.units.end; unit += kAtOnce)
        fits &= SumRows<kAtOnce>(task, unit);
      for (; unit < task.units.end; ++unit) fits &= SumRows<1>(task, unit);
    }
    for (; unit < task.units.end; ++unit) {
      const Number* terms = task.Input<Number>(0) + StartOf(unit);
      Number* sums = task.Output<Number>() + StartOf(unit);
      for (int64_t i = 0; i < inner_; ++i) sums[i] = how_.exclusive ? 0 : terms[i];
      for (int64_t row = step; row != extent_ * step; row += step) {
        if (std::is_same_v<Number, float> && inner_ >= kWorthACall) {
          const Number* next = terms + row - lag;
          simd::Apply({ir::Opcode::kAdd}, sums + row - step, next, next, inner_, sums + row);
          continue;
        }
        for (int64_t at = row; at < row + inner_; ++at) {
          sums[at] = Add(sums[at - step], terms[at - lag], fits);
        }
      }
    }
    return fits;
  }

 private:
  static constexpr int kAtOnce = 4;

  int64_t StartOf(int64_t unit) const {
    return (unit * extent_ + (how_.reversed ? extent_ - 1 : 0)) * inner_;
  }

  // Each sum waits for the one before, so several rows go side by side.
  template <int kRows>
  bool SumRows(const Task& task, int64_t unit) const {
    const int64_t extent = extent_;
    const int64_t step = how_.reversed ? -1 : 1;
    const int64_t lag = how_.exclusive ? step : 0;
    const Number* terms = task.Input<Number>(0) + StartOf(unit);
    Number* sums = task.Output<Number>() + StartOf(unit);
    bool fits = true;
    std::array<Number, kRows> totals;
    for (int row = 0; row < kRows; ++row) {
      sums[row * extent] = totals[row] = how_.exclusive ? 0 : terms[row * extent];
    }
    for (int64_t at = step; at != extent * step; at += step) {
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        sums[row * extent + at] = totals[row] =
            Add(totals[row], terms[row * extent + at - lag], fits);
      }
    }
    return fits;
  }

  static Number Add(Number a, Number b, [[maybe_unused]] bool& fits) {
    if constexpr (std::is_integral_v<Number>) {
      fits &= !__builtin_add_overflow(a, b, &a);
      return a;
    } else {
      return a + b;
    }
  }

  ir::RunningSum how_;
};

// One unit, since any two updates may meet. The data may already be where the output is.
class Scatter final : public Kernel {
 public:
  explicit Scatter(const KernelSource& source)
      : kind_(source.node.as<ir::Scatter>()->kind),
        extents_(std::span(source.input().shape.begin(), source.input(1).shape[1])),
        updates_(source.input(1).shape[0]),
        slice_bytes_(static_cast<int64_t>(source.input().bytes()) / extents_.count()) {
    traits_ = {.name = "scatter", .access = std::vector(3, Access::kWhole)};
  }

  bool Run(const Task& task) const override {
    void* output = task.Output<void>();
    if (task.Input<void>(0) != output) {
      std::memcpy(output, task.Input<void>(0), extents_.count() * slice_bytes_);
    }
    std::array<int32_t, 512> room;
    for (int64_t first = 0; first < updates_; first += std::ssize(room)) {
      const std::span numbers(room.data(), std::min(updates_ - first, std::ssize(room)));
      if (!NumberSlices(extents_, task.Input<int32_t>(1) + first * extents_.rank, numbers)) {
        return false;
      }
      const void* updates = task.Input<std::byte>(2) + first * slice_bytes_;
      if (kind_ == ir::Scatter::kReplace) {
        simd::ReplacePicks({slice_bytes_, numbers}, updates, output);
      } else {
        Combine(numbers, static_cast<const float*>(updates), static_cast<float*>(output));
      }
    }
    return true;
  }

 private:
  void Combine(std::span<const int32_t> numbers, const float* updates, float* output) const {
    const int64_t length = slice_bytes_ / int64_t{sizeof(float)};
    const auto combine = [&](simd::Fold fold, const auto& function) {
      if (length >= kWorthACall) return FoldRuns(fold, numbers, updates, output);
      for (const int32_t number : numbers) {
        float* slice = output + number * length;
        std::transform(slice, slice + length, updates, slice, function);
        updates += length;
      }
    };
    switch (kind_) {
      case ir::Scatter::kAdd:
        return combine(simd::Fold::kSum, std::plus());
      case ir::Scatter::kMultiply:
        return combine(simd::Fold::kProduct, std::multiplies());
      case ir::Scatter::kMinimum:
        return combine(simd::Fold::kMinimum, [](float a, float b) { return std::min(a, b); });
      default:
        return combine(simd::Fold::kMaximum, [](float a, float b) { return std::max(a, b); });
    }
  }

  // Consecutive updates of one slice, as a segment's are, meet in the registers.
  void FoldRuns(simd::Fold fold, std::span<const int32_t> numbers, const float* updates,
                float* output) const {
    const int64_t length = slice_bytes_ / int64_t{sizeof(float)};
    std::array<const void*, 16> rows;
    for (size_t first = 0, count = 0; first < numbers.size(); first += count) {
      const size_t most = std::min(rows.size(), numbers.size() - first);
      for (count = 0; count < most && numbers[first + count] == numbers[first]; ++count) {
        rows[count] = updates + (first + count) * length;
      }
      simd::FoldRows({fold, Type::kFloat32, true}, std::span(rows).first(count), length,
                     output + numbers[first] * length);
    }
  }

  ir::Scatter::Kind kind_;
  Shape extents_;  // That the indices are within.
  int64_t updates_;
  int64_t slice_bytes_;
};

}  // namespace

KernelPointer MakeRunningSum(const KernelSource& source) {
  if (source.input().type == Type::kInt32) return std::make_unique<RunningSum<int32_t>>(source);
  return std::make_unique<RunningSum<float>>(source);
}

KernelPointer MakeScatter(const KernelSource& source) { return std::make_unique<Scatter>(source); }

}  // namespace nnsl::cpu
