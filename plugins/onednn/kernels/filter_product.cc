#include "plugins/onednn/kernels/filter_product.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "plugins/onednn/simd/dynamic_quantization.h"

namespace nnsl::cpu {
namespace {

// Only a choice of speed rests on the input's writer, so it is sought only nearby.
ByteZeros ZerosOf(const KernelSource& source) {
  constexpr int64_t kNearby = 32;
  const int64_t position = &source.node - source.graph.nodes.data();
  const auto before =
      std::span(source.graph.nodes).first(position).last(std::min(position, kNearby));
  ByteZeros zeros = ByteZeros::Of(source.input(), source.input(1));
  zeros.activations_are_sums = std::ranges::any_of(before, [&](const ir::Node& node) {
    return node.has_filter() && node.output() == source.node.inputs[0];
  });
  return zeros;
}

}  // namespace

FilterProduct::FilterProduct(const KernelSource& source, RowLayout layout)
    : pixels_(source.output().shape.count() / source.input(1).shape[0]),
      gemm_(source.input().type, {pixels_, source.input(1).shape[0]}, std::move(layout),
            ZerosOf(source), source.input(1).as<uint8_t>()),
      epilogue_(source),
      block_rows_(std::min(gemm_.block_rows(), pixels_)),
      zero_point_(source.input().zero_point),
      shares_columns_(
          SharesColumns(static_cast<int64_t>(gemm_.packed_bytes()),
                        static_cast<int64_t>(source.input().bytes() + source.output().bytes()))) {
  const ir::Tensor& filter = source.input(1);
  const int64_t depth = filter.shape.count() / filter.shape[0];
  if (IsHybrid(source.graph, source.node)) hybrid_ = MakeRescaling(source, depth);
  const ir::Tensor& bias = source.input(2);
  std::vector<float> factors(filter.type == Type::kFloat32 || hybrid_ ? 0 : filter.shape[0]);
  for (int n = 0; n < std::ssize(factors); ++n)
    factors[n] = epilogue_.Factor(source.input(), filter, n);

  // The steps of an unrolled loop, and the towers of a siamese network, share their weights.
  std::vector<uint64_t> key = gemm_.Signature();
  key.insert(key.end(),
             {reinterpret_cast<uintptr_t>(filter.data), reinterpret_cast<uintptr_t>(bias.data)});
  for (const float factor : factors) key.push_back(std::bit_cast<uint32_t>(factor));
  packed_ = source.pool.ReserveOnce(
      std::move(key), gemm_.packed_bytes(),
      [this, &filter, &bias, depth, factors = std::move(factors)](std::byte* packed) {
        if (filter.type == Type::kFloat32) {
          gemm_.PackFloats({filter.as<float>(), 1, depth}, bias.as<float>(), packed);
        } else {
          gemm_.PackBytes(filter.as<uint8_t>(), hybrid_ ? nullptr : bias.as<int32_t>(),
                          hybrid_ ? nullptr : factors.data(), packed);
        }
        filter.Unload();
      });
}

FilterProduct::Rescaling FilterProduct::MakeRescaling(const KernelSource& source, int64_t depth) {
  const ir::Tensor& filter = source.input(1);
  const int columns = filter.shape[0];
  const auto* biases = source.input(2).as<float>();
  Rescaling rescaling = {
      .pixels_per_grid = source.output().shape.count() / columns / source.input(kGrids).shape[0],
      .biases = {biases, biases + columns}};
  for (int n = 0; n < columns; ++n) {
    const int8_t* weights = filter.as<int8_t>() + n * depth;
    rescaling.weight_sums.push_back(std::accumulate(weights, weights + depth, 0));
    rescaling.scales.push_back(filter.ScaleOf(n));
  }
  return rescaling;
}

size_t FilterProduct::scratch_bytes(const simd::Rows& rows) const {
  return std::max(epilogue_.scratch_bytes(), gemm_.scratch_bytes(rows));
}

void FilterProduct::Describe(Traits& traits) const {
  if (gemm_.method() == Gemm::Method::kCentered) traits.name += " of centered bytes";
  if (gemm_.method() == Gemm::Method::kFolded) traits.name += " of folded bytes";
  if (gemm_.is_stacked()) traits.name += " of stacks";
  if (hybrid_) traits.name += " of dynamic bytes";
  epilogue_.Describe(traits);
  if (hybrid_) traits.access.push_back(Access::kWhole);
  // A few rows take as long as streaming the weights does, which is that of two.
  traits.cycles = gemm_.cycles_per_row() * static_cast<double>(std::max<int64_t>(pixels_, 2));
  traits.constant_bytes = gemm_.packed_bytes();
  traits.slices = shares_columns_ ? gemm_.panels().size() : 1;
}

void FilterProduct::Multiply(const Task& task, const simd::Rows& rows, int64_t pixel,
                             std::byte* scratch) const {
  const Range panels = gemm_.panels().Piece(task.slice, task.slices);
  const Range columns = gemm_.ColumnsOf(panels);
  simd::Destination destination = epilogue_.DestinationAt(task, pixel);
  if (hybrid_) destination.stage = nullptr;
  gemm_.Multiply(rows, task.Constant<std::byte>(packed_), panels, destination, scratch);
  epilogue_.Finish(destination, rows.count, columns, scratch);
  if (!hybrid_) return;

  for (int64_t row = 0; row < rows.count; ++row) {
    const Grid& grid = GridAt(task, pixel + row);
    const int64_t first = columns.begin;
    simd::Rescale(grid.scale, grid.zero_point, &hybrid_->weight_sums[first],
                  &hybrid_->scales[first], &hybrid_->biases[first], columns.size(),
                  static_cast<float*>(destination.output) + row * destination.output_pitch + first);
  }
}

}  // namespace nnsl::cpu
