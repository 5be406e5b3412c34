// Kernels in which each result builds on earlier ones: running sums, and scattered updates.
#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/simd/spans.h"

namespace nnsl::cpu {
namespace {

// The elements for which it pays to call the vector code.
constexpr int64_t kWorthACall = 32;

// The units are the positions before the axis.
template <typename Number>
class RunningSum final : public Kernel {
 public:
  explicit RunningSum(const KernelSource& source)
      : how_(*source.node.as<ir::RunningSum>()),
        extent_(how_.axes.Extent(source.input().shape)),
        inner_(how_.axes.Inner(source.input().shape)) {
    SplitEvenly(source.graph, source.node, how_.axes.Outer(source.input().shape));
    traits_.name = source.node.name();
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
  int64_t extent_;
  int64_t inner_;
};

// One unit, since any two updates may meet. The data may already be where the output is.
class Scatter final : public Kernel {
 public:
  explicit Scatter(const KernelSource& source)
      : kind_(source.node.as<ir::Scatter>()->kind),
        data_(source.input().shape),
        updates_(source.input(1).shape[0]),
        depth_(source.input(1).shape[1]),
        element_bytes_(ElementBytes(source.input().type)) {
    traits_ = {.name = "scatter", .access = std::vector(3, Access::kWhole)};
  }

  bool Run(const Task& task) const override {
    if (task.Input<void>(0) != task.Output<void>()) {
      std::memcpy(task.Output<void>(), task.Input<void>(0), data_.count() * element_bytes_);
    }
    const int64_t length = data_.Product(depth_, data_.rank);
    if (kind_ == ir::Scatter::kReplace) return Replace(task, length * element_bytes_);
    const auto combine = [&](const auto& function) {
      return Update<float>(task, length, [&](float* slice, const float* update) {
        std::transform(slice, slice + length, update, slice, function);
      });
    };
    if (length >= kWorthACall) {
      using enum ir::Opcode;
      const ir::Instruction how = {kind_ == ir::Scatter::kAdd        ? kAdd
                                   : kind_ == ir::Scatter::kMultiply ? kMultiply
                                   : kind_ == ir::Scatter::kMinimum  ? kMinimum
                                                                     : kMaximum};
      return Update<float>(task, length, [&](float* slice, const float* update) {
        simd::Apply(how, slice, update, update, length, slice);
      });
    }
    switch (kind_) {
      case ir::Scatter::kAdd:
        return combine(std::plus());
      case ir::Scatter::kMultiply:
        return combine(std::multiplies());
      case ir::Scatter::kMinimum:
        return combine([](float old, float update) { return std::min(old, update); });
      default:
        return combine([](float old, float update) { return std::max(old, update); });
    }
  }

 private:
  bool Replace(const Task& task, int64_t bytes) const {
    const auto replace = [&](auto size) {
      return Update<std::byte>(task, size, [=](std::byte* slice, const std::byte* update) {
        std::memcpy(slice, update, size);
      });
    };
    if (bytes == 1) return replace(std::integral_constant<int64_t, 1>());
    return bytes == 4 ? replace(std::integral_constant<int64_t, 4>()) : replace(bytes);
  }

  // Calls body(slice, update) for each update, where both are `length` elements.
  template <typename Element, typename Body>
  bool Update(const Task& task, int64_t length, const Body& body) const {
    const auto* indices = task.Input<int32_t>(1);
    const auto* updates = task.Input<Element>(2);
    auto* output = task.Output<Element>();
    for (int64_t update = 0; update < updates_; ++update, updates += length) {
      int64_t number = 0;
      for (int axis = 0; axis < depth_; ++axis) {
        const int32_t index = *indices++;
        if (index < 0 || index >= data_[axis]) return false;
        number = number * data_[axis] + index;
      }
      body(output + number * length, updates);
    }
    return true;
  }

  ir::Scatter::Kind kind_;
  Shape data_;
  int64_t updates_;
  int depth_;
  int64_t element_bytes_;
};

}  // namespace

KernelPointer MakeRunningSum(const KernelSource& source) {
  if (source.input().type == Type::kInt32) return std::make_unique<RunningSum<int32_t>>(source);
  return std::make_unique<RunningSum<float>>(source);
}

KernelPointer MakeScatter(const KernelSource& source) { return std::make_unique<Scatter>(source); }

}  // namespace nnsl::cpu
