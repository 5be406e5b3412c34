// Attention, one head at a time. The head's keys and values are packed as two matrices of weights,
// and its scores exist only for a block of queries, which stays in the cache.
#include <algorithm>

#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/normalizations.h"

namespace nnsl::cpu {
namespace {

constexpr int kRow = 2;
constexpr int kColumn = 3;
constexpr int kMask = 3;
constexpr int64_t kBlockQueries = 48;

RowLayout LayoutOfQueries(const ir::Attention& attention) {
  RowLayout layout = {.run_length = 1, .run_offsets = {}};
  for (int64_t i = 0; i < attention.key_depth; ++i) {
    layout.run_offsets.push_back(i * attention.query.strides[kColumn] * sizeof(float));
  }
  return layout;
}

// The units are the heads' blocks of queries.
class Attention final : public Kernel {
 public:
  explicit Attention(const KernelSource& source)
      : shape_(*source.node.as<ir::Attention>()),
        masked_(std::ssize(source.node.inputs) > kMask),
        blocks_(CeilDivide(shape_.queries, kBlockQueries)),
        by_keys_(Type::kFloat32, {shape_.queries, shape_.keys}, LayoutOfQueries(shape_)),
        by_values_(Type::kFloat32, {shape_.queries, shape_.value_depth}, {shape_.keys}) {
    const int64_t heads = int64_t{shape_.outer} * shape_.inner;
    const double softmax_cycles = 8.0 * shape_.keys / ThisMachine().lanes;
    traits_ = {
        .name = "attention",
        .units = heads * blocks_,
        .access = std::vector(source.node.inputs.size(), Access::kWhole),
        .cycles = static_cast<double>(heads * shape_.queries) *
                  (by_keys_.cycles_per_row() + softmax_cycles + by_values_.cycles_per_row())};
    ReserveScratch(kBlockQueries * shape_.keys * sizeof(float));
    keys_ = ReserveScratch(by_keys_.packed_bytes());
    values_ = ReserveScratch(by_values_.packed_bytes());
  }

  bool Run(const Task& task) const override {
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      if (unit == task.units.begin || unit % blocks_ == 0) PackHead(task, unit / blocks_);
      RunBlock(task, unit / blocks_, Range{0, shape_.queries}.Piece(unit % blocks_, blocks_));
    }
    return true;
  }

 private:
  int64_t Offset(const ir::Attention::View& view, int64_t head, int64_t row = 0) const {
    return view.offset + head / shape_.inner * view.strides[0] +
           head % shape_.inner * view.strides[1] + row * view.strides[kRow];
  }

  void PackHead(const Task& task, int64_t head) const {
    by_keys_.PackFloats({task.Input<float>(1) + Offset(shape_.key, head), shape_.key.strides[kRow],
                         shape_.key.strides[kColumn], shape_.scale},
                        nullptr, task.Scratch<std::byte>(keys_));
    by_values_.PackFloats({task.Input<float>(2) + Offset(shape_.value, head),
                           shape_.value.strides[kRow], shape_.value.strides[kColumn]},
                          nullptr, task.Scratch<std::byte>(values_));
  }

  void RunBlock(const Task& task, int64_t head, Range queries) const {
    static constexpr simd::OutputStage kUnclamped;
    const auto rows = [&](const float* first, int64_t stride) {
      return simd::Rows{reinterpret_cast<const std::byte*>(first), queries.size(),
                        stride * int64_t{sizeof(float)}};
    };
    auto* scores = task.Scratch<float>();
    simd::Destination to_scores = {scores, shape_.keys};
    if (masked_) {
      to_scores = {scores,
                   shape_.keys,
                   task.Input<float>(kMask) + Offset(shape_.mask, head, queries.begin),
                   shape_.mask.strides[kRow],
                   shape_.keys,
                   &kUnclamped};
    }
    by_keys_.Multiply(rows(task.Input<float>(0) + Offset(shape_.query, head, queries.begin),
                           shape_.query.strides[kRow]),
                      task.Scratch<std::byte>(keys_), by_keys_.panels(), to_scores);
    simd::SoftmaxRows({.beta = shape_.beta}, scores, queries.size(), shape_.keys, scores);
    by_values_.Multiply(rows(scores, shape_.keys), task.Scratch<std::byte>(values_),
                        by_values_.panels(),
                        {task.Output<float>() + Offset(shape_.result, head, queries.begin),
                         shape_.result.strides[kRow]});
  }

  ir::Attention shape_;
  bool masked_;
  int64_t blocks_;  // In each head.
  Gemm by_keys_;
  Gemm by_values_;
  size_t keys_;
  size_t values_;
};

}  // namespace

KernelPointer MakeAttention(const KernelSource& source) {
  return std::make_unique<Attention>(source);
}

}  // namespace nnsl::cpu
