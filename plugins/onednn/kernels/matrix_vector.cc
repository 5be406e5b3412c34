// A dense layer of float32 with one row. It uses each weight once, so it waits for the memory
// however the weights are arranged, and reads them where they lie.
#include <algorithm>
#include <utility>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/small_product.h"

namespace nnsl::cpu {
namespace {

// Threads share the one unit, by columns.
class MatrixVector final : public Kernel {
 public:
  explicit MatrixVector(const KernelSource& source)
      : epilogue_(source), columns_(source.input(1).shape[0]), depth_(source.input(1).shape[1]) {
    traits_ = {.name = "dense in place",
               .slices = CeilDivide(columns_, kColumnsInLine),
               .access = {Access::kWhole, Access::kWhole, Access::kWhole},
               .cycles = 2 * static_cast<double>(columns_ * depth_) / ThisMachine().float_rate()};
    epilogue_.Describe(traits_);
    ReserveScratch(epilogue_.scratch_bytes());
  }

  bool Run(const Task& task) const override {
    const Range lines = Range{0, traits_.slices}.Piece(task.slice, task.slices);
    const Range columns = {lines.begin * kColumnsInLine,
                           std::min(lines.end * kColumnsInLine, columns_)};
    const simd::Destination destination = epilogue_.DestinationAt(task, 0);
    auto* const sums = static_cast<float*>(destination.output);
    simd::DotRows(task.Input<float>(1) + columns.begin * depth_, columns.size(), depth_,
                  task.Input<float>(0), sums + columns.begin);
    const auto* const residual = static_cast<const float*>(destination.residual);
    const simd::Bounds first = destination.stage->first;
    const simd::Bounds last = destination.stage->last;
    for (int64_t column = columns.begin; column < columns.end; ++column) {
      float sum = sums[column] + task.Input<float>(2)[column];
      if (residual != nullptr) sum = std::clamp(sum, first.low, first.high);
      if (column < destination.residual_columns) sum += residual[column];
      sums[column] = std::clamp(sum, last.low, last.high);
    }
    epilogue_.Finish(destination, 1, columns, task.Scratch<std::byte>());
    return true;
  }

 private:
  static constexpr int64_t kColumnsInLine = kVectorBytes / sizeof(float);

  Epilogue epilogue_;
  int64_t columns_;
  int64_t depth_;
};

}  // namespace

KernelPointer MakeMatrixVector(const KernelSource& source) {
  // Each column's lanes are added up at the end, which only a long one repays.
  constexpr int64_t kShortestColumn = 128;
  const ir::Tensor& filter = source.input(1);
  // Weights that stay in the cache from one use to the next are quicker packed, on huge pages.
  // Between two runs come at least the layers before this one.
  const size_t between = source.usage.Readers(source.node.inputs[1]) > 1 ? 0 : source.pool.bytes();
  const bool is_cached = std::cmp_less(between + filter.bytes(), 2 * ThisMachine().l2_bytes);
  if (filter.type != Type::kFloat32 || source.output().shape.count() != filter.shape[0] ||
      filter.shape[1] < kShortestColumn || is_cached) {
    return nullptr;
  }
  return std::make_unique<MatrixVector>(source);
}

}  // namespace nnsl::cpu
