// How a product is laid out, and how it is multiplied. gemm_packing.cc fills its panels.
#include "plugins/onednn/kernels/gemm.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/gemm_centered.h"
#include "plugins/onednn/simd/gemm_folded.h"

namespace nnsl::cpu {
namespace {

// Whether many of the first pairs of weights could saturate. A quarter do if all values are equally
// likely, but training leaves most near zero.
bool AreOftenLarge(std::span<const uint8_t> weights, const ByteZeros& zeros) {
  const size_t pairs = std::min<size_t>(weights.size() / 2, 512);
  const auto packed = [&](size_t i) { return (weights[i] ^ zeros.flip()) - 128; };
  size_t large = 0;
  for (size_t i = 0; i < pairs; ++i)
    large += std::abs(packed(2 * i) + packed(2 * i + 1)) > 128 ? 1 : 0;
  return large > pairs / 8;
}

Gemm::Method MethodFor(Type type, ProductSize size, const RowLayout& layout, const ByteZeros& zeros,
                       const uint8_t* weights) {
  using enum Gemm::Method;
  if (type != Type::kUint8 || !ThisMachine().pairs_only) return kPlain;
  const bool is_one_run = layout.run_offsets.size() == 1;
  const bool is_long = layout.run_length >= 96;
  const bool is_rectified = zeros.activation < 48;  // Most values then lie at one end.
  // A row or two wait for their weights, which as bytes are half as many as words.
  if (size.rows <= 2 && is_long) {
    const bool folds = is_one_run && !is_rectified && weights != nullptr &&
                       AreOftenLarge(std::span(weights, layout.depth() * size.columns), zeros);
    return folds ? kFolded : kGuarded;
  }
  // Centering a row must be worth it for enough columns.
  if (zeros.activations_are_sums && !is_rectified && is_one_run && layout.run_length >= 24 &&
      size.rows > 2 && size.columns >= 48) {
    return kCentered;
  }
  // Pairs of bytes are multiplied a quarter faster than words, less the cost of making up for those
  // that saturate. That is small in a long column, where most weights are well below the largest,
  // if most activations are small too, or if all columns share one scale, as unsigned ones do.
  return is_long && (is_rectified || zeros.unsigned_weights) ? kGuarded : kWidened;
}

// The stack with which a row of float32 takes the fewest instructions.
int32_t StackFor(int64_t columns, const RowLayout& layout) {
  const int64_t lanes = ThisMachine().lanes;
  if (columns > lanes && 2 * columns != 3 * lanes) return 1;
  const auto cost = [&](int32_t stack) {
    const int64_t vectors = CeilDivide(columns * stack, lanes);
    if (stack > 1 && (vectors > simd::MostStackedVectors(stack) || stack > layout.run_length))
      return INT64_MAX;
    const int64_t steps = CeilDivide(layout.run_length, stack) * std::ssize(layout.run_offsets);
    // In halves of a product. A single vector also waits for its loads.
    return steps * std::max<int64_t>(2 * vectors, 3) + stack / 2 * 6 * CeilDivide(columns, lanes);
  };
  return std::ranges::min({1, 2, 4}, {}, cost);
}

// For `vectors` vectors of columns, each of which has that many bytes of weights.
int64_t CountPanels(Type type, int64_t rows, int64_t vectors, int64_t bytes) {
  const Machine& machine = ThisMachine();
  if (rows <= machine.registers / 8) return CeilDivide(vectors, simd::kWidestPanel);
  // If all rows fit one tile, the weights stream through only once.
  for (int widest = simd::kWidestPanel; widest > 1; --widest) {
    if (rows <= simd::TileRows(machine.registers, widest) && vectors * bytes > machine.l2_bytes / 2)
      return CeilDivide(vectors, widest);
  }
  // Every tile of rows reads the whole panel, so it and the next one must fit the cache.
  const int64_t widest = std::min<int64_t>(machine.l2_bytes * 2 / 5 / bytes, machine.registers / 8);
  if (widest > 2) return CeilDivide(vectors, widest);
  // Three vectors need fewer loads from the rows than two, but more from the panel. A single one
  // has a load for each product, so the odd one out joins its neighbours.
  const bool suits_three = type == Type::kFloat32 && 3 * bytes <= machine.l1_bytes / 2;
  return suits_three ? CeilDivide(vectors, 3) : std::max<int64_t>(vectors / 2, 1);
}

}  // namespace

Gemm::Gemm(Type type, ProductSize size, RowLayout layout, const ByteZeros& zeros,
           const uint8_t* weights)
    : method_(MethodFor(type, size, layout, zeros, weights)),
      type_(method_ == Method::kWidened ? Type::kInt16 : type),
      lanes_(ThisMachine().lanes),
      layout_(std::move(layout)),
      zeros_(zeros),
      row_factor_(type_ == Type::kUint8
                      ? (method_ == Method::kCentered ? 0 : 128) - zeros.flip() - zeros.weight
                      : 0),
      stack_(type == Type::kFloat32 && weights != nullptr ? StackFor(size.columns, layout_) : 1),
      run_steps_(CeilDivide(layout_.run_length * ElementBytes(type_), int64_t{4} * stack_)),
      sentinel_run_(method_ == Method::kGuarded ? RoundUp(run_steps_, lanes_) * 4 : 0) {
  const Machine& machine = ThisMachine();
  step_offsets_.reserve(run_steps_ * layout_.run_offsets.size());
  for (const uint32_t offset : layout_.run_offsets) {
    for (uint32_t step = 0; step < run_steps_; ++step)
      step_offsets_.push_back(offset * (method_ == Method::kWidened ? 2 : 1) +
                              step * (method_ == Method::kFolded ? 8 : 4 * stack_));
    if (is_stacked()) step_offsets_.back() = offset + (layout_.run_length - stack_) * 4;
  }

  const auto vector_bytes = [&] {
    return (steps() + (type == Type::kFloat32 ? 1 : 2)) * lanes_ * 4;
  };
  const Range vectors = {0, CeilDivide(size.columns * stack_, lanes_)};
  const int64_t count =
      is_stacked() ? 1 : CountPanels(type_, size.rows, vectors.size(), vector_bytes());
  for (int64_t panel = 0; panel < count; ++panel) {
    const Range piece = vectors.Piece(panel, count);
    const int64_t first = piece.begin * lanes_;
    panels_.push_back({0, first, static_cast<int32_t>(piece.size()),
                       static_cast<int32_t>(std::min(piece.end * lanes_, size.columns) - first)});
  }
  if (weights != nullptr && row_factor_ != 0 && !machine.pairs_only) TryRepeatingSteps(weights);
  for (simd::Panel& panel : panels_) {
    panel.offset = packed_bytes_;
    packed_bytes_ += panel.vectors * vector_bytes();
    if (sentinel_run_ > 0) packed_bytes_ += lanes_ * 4 + sentinel_run_ * layout_.run_offsets.size();
  }
}

Range Gemm::ColumnsOf(Range panels) const {
  const simd::Panel& last = panels_[panels.end - 1];
  return {panels_[panels.begin].first_column, last.first_column + last.columns};
}

int64_t Gemm::widest_panel() const {
  return lanes_ * std::ranges::max(panels_, {}, &simd::Panel::vectors).vectors;
}

Range Gemm::BytesOf(int64_t panel) const {
  const size_t end = panel + 1 < std::ssize(panels_) ? panels_[panel + 1].offset : packed_bytes_;
  return {static_cast<int64_t>(panels_[panel].offset), static_cast<int64_t>(end)};
}

double Gemm::cycles_per_row() const {
  return static_cast<double>(packed_bytes_) / sizeof(float) / ThisMachine().float_rate() *
         (multiplies_pairs() ? 2 : 1);
}

std::vector<uint64_t> Gemm::Signature() const {
  const auto facts =
      std::to_array<int64_t>({ElementBytes(type_), panels().size(), ColumnsOf(panels()).size(),
                              layout_.run_length, layout_.depth(), zeros_.activation, zeros_.weight,
                              zeros_.unsigned_weights, static_cast<int64_t>(method_), stack_});
  return {facts.begin(), facts.end()};
}

int64_t Gemm::block_rows() const {
  constexpr int64_t kWholeTiles = 24;  // A multiple of nearly every height of tile.
  const Machine& machine = ThisMachine();
  const auto packed = static_cast<int64_t>(packed_bytes_);
  const int64_t input_bytes = steps() * 4 * stack_;
  const int64_t output_bytes = ColumnsOf(panels()).size() * (type_ == Type::kFloat32 ? 4 : 1);
  // Each long row of the output is a stream of its own, and the prefetchers follow only so many.
  if (output_bytes >= std::max<int64_t>(1024, 8 * input_bytes) && packed <= machine.l2_bytes / 2)
    return kWholeTiles;
  const int64_t both_bytes = input_bytes + output_bytes;
  int64_t rows = machine.l2_bytes / 4 / both_bytes;
  if (packed <= machine.l1_bytes / 2) rows = machine.l1_bytes / 2 / both_bytes;
  // Weights that do not stay in the cache should pass through it as seldom as they can.
  if (packed > machine.l2_bytes / 2)
    rows = std::max<int64_t>(machine.l2_bytes / 2 / input_bytes, 192);
  return std::max(rows / kWholeTiles, int64_t{2}) * kWholeTiles;
}

bool Gemm::AreApart(const simd::Rows& rows) const {
  return layout_.run_offsets.size() == 1 && rows.stride > layout_.run_length;
}

int64_t Gemm::Extent(const simd::Rows& rows) const {
  const int64_t last = rows.count - 1;
  return (last < rows.width
              ? last * rows.stride
              : last / rows.width * rows.line_stride + last % rows.width * rows.stride) +
         layout_.run_offsets.back() + layout_.run_length;
}

size_t Gemm::scratch_bytes(const simd::Rows& rows) const {
  switch (method_) {
    case Method::kCentered:
      return simd::CenteredScratchBytes(rows.count, layout_.run_length, 4 * lanes_);
    case Method::kFolded:
      return simd::FoldedScratchBytes(rows.count, layout_.run_length, 4 * lanes_);
    case Method::kWidened:
      return 2 * (AreApart(rows) ? rows.count * layout_.run_length : Extent(rows));
    default:
      return row_factor_ == 0 ? 0 : (rows.count + 1) * sizeof(int32_t);
  }
}

simd::Rows Gemm::Widen(const simd::Rows& rows, std::byte* scratch) const {
  auto* words = reinterpret_cast<int16_t*>(scratch);
  if (!AreApart(rows)) {
    simd::WidenRuns(rows.data, 0, 1, Extent(rows), words);
    return {scratch, rows.count, 2 * rows.stride, rows.width, 2 * rows.line_stride};
  }
  const std::byte* line = rows.data;
  for (int64_t first = 0, count = 0; first < rows.count; first += count, line += rows.line_stride) {
    count = std::min(rows.width, rows.count - first);
    simd::WidenRuns(line, rows.stride, count, layout_.run_length,
                    words + first * layout_.run_length);
  }
  return {scratch, rows.count, 2 * layout_.run_length};
}

void Gemm::Multiply(simd::Rows rows, const std::byte* packed, Range panels,
                    const simd::Destination& destination, std::byte* scratch) const {
  const auto some = std::span(panels_).subspan(panels.begin, panels.size());
  if (method_ == Method::kCentered || method_ == Method::kFolded) {
    const auto multiply =
        method_ == Method::kFolded ? simd::MultiplyFolded : simd::MultiplyCentered;
    return multiply(rows, {layout_.run_length, row_factor_, scratch}, MatrixOf(packed, some),
                    destination);
  }
  if (method_ == Method::kWidened) rows = Widen(rows, scratch);
  if (row_factor_ != 0) {
    auto* terms = reinterpret_cast<int32_t*>(scratch);
    simd::SumRows(rows, layout_.run_offsets.data(), static_cast<int>(layout_.run_offsets.size()),
                  static_cast<int>(layout_.run_length), row_factor_, terms);
    rows.terms = terms;
  }
  MultiplyPanels(rows, packed, some, destination);
}

void Gemm::MultiplyPanels(const simd::Rows& rows, const std::byte* packed,
                          std::span<const simd::Panel> panels,
                          const simd::Destination& destination) const {
  const auto multiply = type_ == Type::kFloat32 ? simd::MultiplyFloats
                        : type_ == Type::kInt16 ? simd::MultiplyWords
                                                : simd::MultiplyBytes;
  multiply(rows, MatrixOf(packed, panels), destination);
}

simd::Matrix Gemm::MatrixOf(const std::byte* packed, std::span<const simd::Panel> panels) const {
  const auto repeated = static_cast<int32_t>(repeated_.size());
  const bool overlaps = layout_.run_length % stack_ != 0;
  return {packed,
          panels,
          step_offsets_.data(),
          static_cast<int32_t>(steps()) - repeated,
          static_cast<int32_t>(overlaps ? 1 : run_steps_),
          repeated,
          stack_};
}

}  // namespace nnsl::cpu
