#include "plugins/onednn/kernels/gemm.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/transpose.h"

namespace nnsl::cpu {

Gemm::Gemm(Type type, int64_t columns, RowLayout layout, const ByteZeros& zeros)
    : bytes_(type != Type::kFloat32), layout_(std::move(layout)), zeros_(zeros) {
  const int64_t steps_per_run = CeilDivide(layout_.run_length, bytes_ ? 4 : 1);
  step_offsets_.reserve(steps_per_run * layout_.run_offsets.size());
  for (const uint32_t offset : layout_.run_offsets) {
    for (uint32_t step = 0; step < steps_per_run; ++step)
      step_offsets_.push_back(offset + 4 * step);
  }

  const Machine& machine = ThisMachine();
  const int64_t vector_bytes = (std::ssize(step_offsets_) + (bytes_ ? 2 : 1)) * machine.lanes * 4;
  // Every tile of rows reads the whole panel, so it and the next one must fit the cache.
  const int64_t widest = std::clamp<int64_t>(machine.l2_bytes * 2 / 5 / vector_bytes, 2,
                                             simd::WidestPanel(machine.registers));
  const Range vectors = {0, CeilDivide(columns, machine.lanes)};
  const int64_t count = CeilDivide(vectors.size(), widest);
  for (int64_t panel = 0; panel < count; ++panel) {
    const Range piece = vectors.Piece(panel, count);
    const int64_t first = piece.begin * machine.lanes;
    panels_.push_back({packed_bytes_, first, static_cast<int32_t>(piece.size()),
                       static_cast<int32_t>(std::min(piece.end * machine.lanes, columns) - first)});
    packed_bytes_ += piece.size() * vector_bytes;
  }
}

Range Gemm::ColumnsOf(Range panels) const {
  const PanelPlan& last = panels_[panels.end - 1];
  return {panels_[panels.begin].first_column, last.first_column + last.columns};
}

double Gemm::cycles_per_row() const {
  return static_cast<double>(packed_bytes_) / sizeof(float) / ThisMachine().float_rate();
}

int64_t Gemm::block_rows() const {
  constexpr int64_t kWholeTiles = 24;  // A multiple of every tile's height.
  const Machine& machine = ThisMachine();
  const auto packed = static_cast<int64_t>(packed_bytes_);
  const int64_t input_bytes = std::ssize(step_offsets_) * 4;
  const int64_t both_bytes = input_bytes + ColumnsOf(panels()).size() * (bytes_ ? 1 : 4);
  int64_t rows = machine.l2_bytes / 4 / both_bytes;
  if (packed <= machine.l1_bytes / 2) rows = machine.l1_bytes / 2 / both_bytes;
  // Weights that do not stay in the cache should pass through it as seldom as they can.
  if (packed > machine.l2_bytes / 2)
    rows = std::max<int64_t>(machine.l2_bytes / 2 / input_bytes, 192);
  return std::max(rows / kWholeTiles, int64_t{2}) * kWholeTiles;
}

void Gemm::PackFloats(const FloatMatrix& weights, const float* biases, std::byte* packed) const {
  const int64_t depth = layout_.depth();
  for (const PanelPlan& panel : panels_) {
    const int64_t width = int64_t{panel.vectors} * ThisMachine().lanes;
    auto* header = reinterpret_cast<float*>(packed + panel.offset);
    for (int64_t i = 0; i < panel.columns; ++i)
      header[i] = biases == nullptr ? 0 : biases[panel.first_column + i];
    const float* from = weights.data + panel.first_column * weights.column_stride;
    float* steps = header + width;
    if (weights.depth_stride == 1) {
      simd::TransposeWords(from, weights.column_stride * 4, panel.columns, depth, steps, width * 4);
    } else {
      for (int64_t k = 0; k < depth; ++k, from += weights.depth_stride) {
        for (int64_t i = 0; i < panel.columns; ++i)
          steps[k * width + i] = from[i * weights.column_stride];
      }
    }
    if (weights.factor == 1) continue;
    for (float& weight : std::span(steps, depth * width)) weight *= weights.factor;
  }
}

void Gemm::PackBytes(const uint8_t* weights, const int32_t* biases, const float* factors,
                     std::byte* packed) const {
  const uint8_t flip = zeros_.unsigned_weights ? 0x80 : 0;
  const int64_t depth = layout_.depth();
  const int64_t length = layout_.run_length;
  const int64_t steps = std::ssize(step_offsets_);
  std::vector<int8_t>
      rows;  // A panel's columns as signed bytes, with each run filled up to whole steps.
  for (const PanelPlan& panel : panels_) {
    const int64_t width = int64_t{panel.vectors} * ThisMachine().lanes;
    auto* header = reinterpret_cast<uint32_t*>(packed + panel.offset);
    rows.resize(panel.columns * steps * 4);
    int8_t* to = rows.data();
    for (int64_t i = 0; i < panel.columns; ++i) {
      const int64_t column = panel.first_column + i;
      // Sums wrap as the vector instructions' do, so a result that fits is right in the end.
      uint32_t sum = zeros_.row_factor() * depth;
      for (int64_t first = 0; first < depth; first += length, to += RoundUp(length, 4)) {
        const uint8_t* from = weights + column * depth + first;
        for (int64_t k = 0; k < length; ++k) sum += to[k] = static_cast<int8_t>(from[k] ^ flip);
      }
      header[i] = (biases == nullptr ? 0 : biases[column]) - zeros_.activation * sum;
      if (factors != nullptr) header[width + i] = std::bit_cast<uint32_t>(factors[column]);
    }
    simd::TransposeWords(rows.data(), steps * 4, panel.columns, steps, header + 2 * width,
                         width * 4);
  }
}

void Gemm::SumRows(const simd::Rows& rows, int32_t* terms) const {
  simd::SumRows(rows, layout_.run_offsets.data(), static_cast<int>(layout_.run_offsets.size()),
                static_cast<int>(layout_.run_length), zeros_.row_factor(), terms);
}

void Gemm::Multiply(const simd::Rows& rows, const std::byte* packed, Range panels,
                    const simd::Destination& destination) const {
  const int64_t element_bytes = bytes_ && destination.stage != nullptr ? 1 : 4;
  for (int64_t index = panels.begin; index < panels.end; ++index) {
    const PanelPlan& plan = panels_[index];
    const simd::Panel panel = {packed + plan.offset, step_offsets_.data(),
                               static_cast<int32_t>(step_offsets_.size()), plan.vectors,
                               plan.columns};
    simd::Destination columns = destination;
    columns.output = static_cast<std::byte*>(columns.output) + plan.first_column * element_bytes;
    if (columns.residual != nullptr) {
      columns.residual =
          static_cast<const std::byte*>(columns.residual) + plan.first_column * element_bytes;
      columns.residual_columns -= plan.first_column;
    }
    (bytes_ ? simd::MultiplyBytes : simd::MultiplyFloats)(rows, panel, columns);
  }
}

}  // namespace nnsl::cpu
