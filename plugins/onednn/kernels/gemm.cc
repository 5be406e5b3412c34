#include "plugins/onednn/kernels/gemm.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "plugins/onednn/machine.h"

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
  const int64_t both_bytes = input_bytes + ColumnsOf({0, panel_count()}).size() * (bytes_ ? 1 : 4);
  int64_t rows = machine.l2_bytes / 4 / both_bytes;
  if (packed <= machine.l1_bytes / 2) rows = machine.l1_bytes / 2 / both_bytes;
  // Weights that do not stay in the cache should pass through it as seldom as they can.
  if (packed > machine.l2_bytes / 2)
    rows = std::max<int64_t>(machine.l2_bytes / 2 / input_bytes, 192);
  return std::max(rows / kWholeTiles, int64_t{2}) * kWholeTiles;
}

void Gemm::PackFloats(const Column& column, float* lane, int64_t width) const {
  lane[0] = column.float_bias;
  const auto* weights = static_cast<const float*>(column.weights);
  const int64_t depth = layout_.depth();
  for (int64_t k = 0; k < depth; ++k) lane[(k + 1) * width] = weights[k];
}

void Gemm::PackBytes(const Column& column, int32_t* lane, int64_t width) const {
  const auto* weights = static_cast<const uint8_t*>(column.weights);
  const uint32_t flip = zeros_.unsigned_weights ? 0x80808080U : 0;
  const int64_t length = layout_.run_length;
  int32_t* step = lane + 2 * width;
  for (const uint8_t* run = weights; run < weights + layout_.depth(); run += length) {
    int64_t k = 0;
    for (uint32_t quad = 0; k + 4 <= length; k += 4, step += width) {
      std::memcpy(&quad, run + k, 4);
      *step = static_cast<int32_t>(quad ^ flip);
    }
    if (k == length) continue;
    for (int64_t i = 0; k + i < length; ++i)
      reinterpret_cast<uint8_t*>(step)[i] = run[k + i] ^ flip;
    step += width;
  }

  // Sums wrap as the vector instructions' do, so a result that fits is right whatever came between.
  uint32_t sum = zeros_.row_factor() * layout_.depth();
  for (int64_t k = 0; k < layout_.depth(); ++k) sum += static_cast<int8_t>(weights[k] ^ flip);
  lane[0] = static_cast<int32_t>(column.byte_bias - zeros_.activation * sum);
  lane[width] = std::bit_cast<int32_t>(column.factor);
}

void Gemm::Pack(const std::function<Column(int64_t)>& column, std::byte* packed) const {
  for (const PanelPlan& panel : panels_) {
    const int64_t width = int64_t{panel.vectors} * ThisMachine().lanes;
    for (int32_t i = 0; i < panel.columns; ++i) {
      const Column source = column(panel.first_column + i);
      if (source.weights == nullptr) continue;
      if (bytes_) {
        PackBytes(source, reinterpret_cast<int32_t*>(packed + panel.offset) + i, width);
      } else {
        PackFloats(source, reinterpret_cast<float*>(packed + panel.offset) + i, width);
      }
    }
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
