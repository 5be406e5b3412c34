// A matrix of weights as panels, in the form that simd/gemm.h multiplies by.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/simd/gemm.h"

namespace nnsl::cpu {

// Where the elements of a row of activations are: in equal runs, at these offsets in bytes.
struct RowLayout {
  int64_t run_length = 0;
  std::vector<uint32_t> run_offsets = {0};

  int64_t depth() const { return run_length * std::ssize(run_offsets); }
};

// Weights that are `factor` times data[k * depth_stride + column * column_stride].
struct FloatMatrix {
  const float* data;
  int64_t depth_stride;
  int64_t column_stride;
  float factor = 1;
};

// How bytes stand for integers.
struct ByteZeros {
  int32_t activation = 0;
  int32_t weight = 0;
  bool unsigned_weights = false;
  bool activations_are_sums = false;  // Of many terms, so that few lie far from their mean.

  static ByteZeros Of(const ir::Tensor& input, const ir::Tensor& filter) {
    return {input.zero_point, filter.zero_point, filter.type == Type::kUint8};
  }

  // A signed byte with its top bit flipped is an unsigned one 128 higher.
  uint8_t flip() const { return unsigned_weights ? 0 : 0x80; }
  // The function from a stored weight to its integer.
  auto WeightDecoder() const {
    return
        [flip = flip(), zero = flip() + weight](uint8_t stored) { return (stored ^ flip) - zero; };
  }
};

struct ProductSize {
  int64_t rows;  // That one call of Multiply can be expected to have.
  int64_t columns;
};

// For words, weights are packed without their zero point. So are bytes for a dot product if few
// of them then need nine bits, as is usual: the steps that have those are repeated for the excess.
// Otherwise unsigned ones are packed as signed ones 128 lower, and what is left of their zero point
// is corrected with the sum of each row.
class Gemm {
 public:
  // What is done to rows before they are multiplied. Only bytes on a machine that has only pairs
  // need anything.
  enum class Method {
    kPlain,
    kGuarded,   // They are tried against each panel's sentinel.
    kWidened,   // They become words.
    kCentered,  // See simd/gemm_centered.h. The weights are packed as unsigned bytes.
    kFolded,    // See simd/gemm_folded.h.
  };

  // `type` is that of the activations: kFloat32, kUint8 or kInt16.
  // Steps are repeated or stacked, or rows folded, only if `weights` shows the consecutive columns
  // that will be packed.
  Gemm(Type type, ProductSize size, RowLayout layout, const ByteZeros& zeros = {},
       const uint8_t* weights = nullptr);

  size_t packed_bytes() const { return packed_bytes_; }
  Range panels() const { return {0, std::ssize(panels_)}; }
  const simd::Panel& panel(int64_t index) const { return panels_[index]; }
  Range ColumnsOf(Range panels) const;
  int64_t widest_panel() const;        // In columns, with any lanes to spare.
  Range BytesOf(int64_t panel) const;  // Among the packed ones.
  double cycles_per_row() const;
  int64_t steps() const { return std::ssize(step_offsets_); }
  bool is_stacked() const { return stack_ > 1; }
  Method method() const { return method_; }
  bool multiplies_pairs() const { return type_ == Type::kUint8 && method_ != Method::kPlain; }
  // Equal for two that pack the same weights alike.
  std::vector<uint64_t> Signature() const;

  // How many rows to multiply at once, so that they stay in the cache from panel to panel.
  int64_t block_rows() const;

  // Null biases are zeros.
  void PackFloats(const FloatMatrix& weights, const float* biases, std::byte* packed) const;
  // From columns that are `stride` apart, or consecutive, into zeros. The packed biases also take
  // away the activations' zero point. Only sums that go through an OutputStage need factors.
  void PackBytes(const uint8_t* weights, const int32_t* biases, const float* factors,
                 std::byte* packed, int64_t stride = 0) const;

  // What Multiply needs for rows like these, or fewer of them.
  size_t scratch_bytes(const simd::Rows& rows) const;

  // Computes the columns of some panels. `destination` is that of column 0.
  void Multiply(simd::Rows rows, const std::byte* packed, Range panels,
                const simd::Destination& destination, std::byte* scratch = nullptr) const;

  // For float32 or words, with copies of this matrix's panels that may lie and lead anywhere.
  void MultiplyPanels(const simd::Rows& rows, const std::byte* packed,
                      std::span<const simd::Panel> panels,
                      const simd::Destination& destination) const;

 private:
  // Calls body(lane, columns) for each vector of a panel.
  template <typename Body>
  static void ForEachVector(const simd::Panel& panel, const Body& body);
  template <typename Integer>
  void PackIntegers(const uint8_t* weights, const int32_t* biases, const float* factors,
                    std::byte* packed, int64_t stride) const;

  void PackStacked(const float* weights, const float* biases, float* packed) const;
  void TryRepeatingSteps(const uint8_t* weights);
  void PackExcess(const uint8_t* column, int8_t* steps) const;
  void PackSentinel(std::span<const int16_t> pairs, std::byte* packed) const;

  simd::Matrix MatrixOf(const std::byte* packed, std::span<const simd::Panel> panels) const;

  // Whether rows have gaps between them, which are not worth widening.
  bool AreApart(const simd::Rows& rows) const;
  // The bytes from the first row's start to the last row's end.
  int64_t Extent(const simd::Rows& rows) const;
  simd::Rows Widen(const simd::Rows& rows, std::byte* scratch) const;

  Method method_;
  Type type_;  // That is multiplied.
  int64_t lanes_;
  RowLayout layout_;
  ByteZeros zeros_;
  int32_t row_factor_;  // What is left of the weights' zero point, negated.
  int32_t stack_;       // See simd/gemm.h. A run's last step may overlap the one before.
  int64_t run_steps_;
  int64_t sentinel_run_;  // The bytes that each run has of the sentinel, or 0 if there is none.
  std::vector<uint32_t> step_offsets_;
  std::vector<int64_t> repeated_;  // The steps that come again at the end.
  std::vector<simd::Panel> panels_;
  size_t packed_bytes_ = 0;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_
