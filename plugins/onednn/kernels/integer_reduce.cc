// Exact reductions of int32 or int64 [outer, extent, inner] over the middle.
#include <algorithm>
#include <type_traits>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/kernels.h"

namespace nnsl::cpu {
namespace {

template <typename Integer, ir::Reduce::Kind kKind>
class IntegerReduce final : public AxisKernel {
 public:
  explicit IntegerReduce(const KernelSource& source)
      : AxisKernel(source, source.node.as<ir::Reduce>()->axes) {
    traits_.cycles = static_cast<double>(source.input().bytes()) / 8;
    traits_.failure = "a sum or product does not fit in 64 bits";
  }

  bool Run(const Task& task) const override {
    const Integer* terms = task.Input<Integer>(0) + task.units.begin * extent_ * inner_;
    Integer* totals = task.Output<Integer>() + task.units.begin * inner_;
    if (inner_ == 1) return FoldRows(terms, task.units.size(), extent_, totals);
    for (int64_t unit = 0; unit < task.units.size(); ++unit) {
      if (!FoldColumns(terms + unit * extent_ * inner_, extent_, inner_, totals + unit * inner_))
        return false;
    }
    return true;
  }

 private:
  // On int32 it wraps, which lets the compiler make vectors of the loops below.
  static Integer Combine(Integer a, Integer b, bool& fits) {
    if constexpr (kKind == ir::Reduce::kMaximum) {
      return std::max(a, b);
    } else if constexpr (kKind == ir::Reduce::kMinimum) {
      return std::min(a, b);
    } else if constexpr (std::is_same_v<Integer, int32_t>) {
      const auto x = static_cast<uint32_t>(a);
      return static_cast<int32_t>(kKind == ir::Reduce::kSum ? x + b : x * b);
    } else {
      fits &= kKind == ir::Reduce::kSum ? !__builtin_add_overflow(a, b, &a)
                                        : !__builtin_mul_overflow(a, b, &a);
      return a;
    }
  }

  static bool FoldRows(const Integer* terms, int64_t rows, int64_t length, Integer* totals) {
    bool fits = true;
    for (int64_t row = 0; row < rows; ++row, terms += length) {
      Integer total = terms[0];
#pragma GCC unroll 4
      for (int64_t i = 1; i < length; ++i) total = Combine(total, terms[i], fits);
      totals[row] = total;
    }
    return fits;
  }

  static bool FoldColumns(const Integer* terms, int64_t rows, int64_t length, Integer* totals) {
    bool fits = true;
    std::copy_n(terms, length, totals);
    for (int64_t row = 1; row < rows; ++row) {
      terms += length;
      for (int64_t i = 0; i < length; ++i) totals[i] = Combine(totals[i], terms[i], fits);
    }
    return fits;
  }
};

template <typename Integer>
KernelPointer MakeFor(const KernelSource& source) {
  switch (source.node.as<ir::Reduce>()->kind) {
    case ir::Reduce::kSum:
      return std::make_unique<IntegerReduce<Integer, ir::Reduce::kSum>>(source);
    case ir::Reduce::kProduct:
      return std::make_unique<IntegerReduce<Integer, ir::Reduce::kProduct>>(source);
    case ir::Reduce::kMaximum:
      return std::make_unique<IntegerReduce<Integer, ir::Reduce::kMaximum>>(source);
    default:
      return std::make_unique<IntegerReduce<Integer, ir::Reduce::kMinimum>>(source);
  }
}

}  // namespace

KernelPointer MakeIntegerReduce(const KernelSource& source) {
  return source.input().type == Type::kInt32 ? MakeFor<int32_t>(source) : MakeFor<int64_t>(source);
}

}  // namespace nnsl::cpu
