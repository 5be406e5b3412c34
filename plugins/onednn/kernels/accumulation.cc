// Kernels in which each result builds on earlier ones: running sums, and scattered updates.
#include <algorithm>
#include <functional>
#include <type_traits>

#include "plugins/onednn/kernels/kernels.h"

namespace nnsl::cpu {
namespace {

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
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const int64_t first = (unit * extent_ + (how_.reversed ? extent_ - 1 : 0)) * inner_;
      const Number* terms = task.Input<Number>(0) + first;
      Number* sums = task.Output<Number>() + first;
      for (int64_t i = 0; i < inner_; ++i) sums[i] = how_.exclusive ? 0 : terms[i];
      const int64_t lag = how_.exclusive ? step : 0;
      if (inner_ == 1) {
        Number sum = sums[0];
        for (int64_t at = step; at != extent_ * step; at += step) {
          sums[at] = sum = Add(sum, terms[at - lag], fits);
        }
        continue;
      }
      for (int64_t row = step; row != extent_ * step; row += step) {
        for (int64_t at = row; at < row + inner_; ++at) {
          sums[at] = Add(sums[at - step], terms[at - lag], fits);
        }
      }
    }
    return fits;
  }

 private:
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

// One unit, since any two updates may meet.
class Scatter final : public Kernel {
 public:
  explicit Scatter(const KernelSource& source)
      : kind_(source.node.as<ir::Scatter>()->kind),
        data_(source.input().shape),
        updates_(source.input(1).shape[0]),
        depth_(source.input(1).shape[1]) {
    traits_ = {.name = "scatter", .access = std::vector(3, Access::kWhole)};
  }

  bool Run(const Task& task) const override {
    std::copy_n(task.Input<float>(0), data_.count(), task.Output<float>());
    switch (kind_) {
      case ir::Scatter::kAdd:
        return Update(task, std::plus());
      case ir::Scatter::kMultiply:
        return Update(task, std::multiplies());
      case ir::Scatter::kMinimum:
        return Update(task, [](float old, float update) { return std::min(old, update); });
      case ir::Scatter::kMaximum:
        return Update(task, [](float old, float update) { return std::max(old, update); });
      default:
        return Update(task, [](float, float update) { return update; });
    }
  }

 private:
  template <typename Function>
  bool Update(const Task& task, const Function& function) const {
    const int64_t length = data_.Product(depth_, data_.rank);
    const auto* indices = task.Input<int32_t>(1);
    const auto* updates = task.Input<float>(2);
    auto* output = task.Output<float>();
    for (int64_t update = 0; update < updates_; ++update, updates += length) {
      int64_t number = 0;
      for (int axis = 0; axis < depth_; ++axis) {
        const int32_t index = *indices++;
        if (index < 0 || index >= data_[axis]) return false;
        number = number * data_[axis] + index;
      }
      float* slice = output + number * length;
      std::transform(slice, slice + length, updates, slice, function);
    }
    return true;
  }

  ir::Scatter::Kind kind_;
  Shape data_;
  int64_t updates_;
  int depth_;
};

}  // namespace

KernelPointer MakeRunningSum(const KernelSource& source) {
  if (source.input().type == Type::kInt32) return std::make_unique<RunningSum<int32_t>>(source);
  return std::make_unique<RunningSum<float>>(source);
}

KernelPointer MakeScatter(const KernelSource& source) { return std::make_unique<Scatter>(source); }

}  // namespace nnsl::cpu
