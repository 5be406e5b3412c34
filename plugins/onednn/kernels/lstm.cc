// A whole sequence through an LSTM. The four gates' weights stand side by side as one matrix, and
// the products with the input, which wait for no state, are computed many steps at a time.
#include "plugins/onednn/simd/lstm.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/spans.h"

namespace nnsl::cpu {
namespace {

constexpr int kGates = 4;

// The units are the sequences of the batch.
class Lstm final : public Kernel {
 public:
  explicit Lstm(const KernelSource& source)
      : time_major_(source.node.as<ir::Lstm>()->time_major),
        steps_(source.input().shape[time_major_ ? 0 : 1]),
        features_(source.input().shape[2]),
        units_(source.input(ir::Lstm::kHidden).shape[1]),
        padded_units_(RoundUp(units_, ThisMachine().lanes)),
        hidden_(simd::Format::Of(source.input(ir::Lstm::kHidden))),
        state_(simd::Format::Of(source.input(ir::Lstm::kCell))),
        from_input_(hidden_.type, kGates * padded_units_, {features_}, {source.input().zero_point}),
        from_hidden_(hidden_.type, kGates * padded_units_, {units_}, {hidden_.zero_point}),
        block_(std::min(from_input_.block_rows(), steps_)) {
    const float clip = source.node.as<ir::Lstm>()->cell_clip;
    cell_ = {.units = static_cast<size_t>(padded_units_),
             .clip = clip > 0 ? clip : std::numeric_limits<float>::infinity(),
             .quantized = hidden_.type != Type::kFloat32,
             .state_scale = state_.scale};
    for (int gate = 0; gate < kGates; ++gate) {
      cell_.input_scales[gate] =
          source.input().scale * source.input(ir::Lstm::kInputWeights + gate).scale;
      cell_.recurrent_scales[gate] =
          hidden_.scale * source.input(ir::Lstm::kRecurrentWeights + gate).scale;
    }
    input_weights_ = ReserveWeights(source, from_input_, ir::Lstm::kInputWeights);
    recurrent_weights_ = ReserveWeights(source, from_hidden_, ir::Lstm::kRecurrentWeights);

    traits_ = {.name = "lstm",
               .units = source.input(ir::Lstm::kHidden).shape[0],
               .access = std::vector(ir::Lstm::kInputWeights, Access::kWhole)};
    traits_.access.resize(source.node.inputs.size(), Access::kPacked);
    traits_.cycles = static_cast<double>(traits_.units * steps_) *
                     (from_input_.cycles_per_row() + 2 * from_hidden_.cycles_per_row());
    const size_t vector_bytes = padded_units_ * sizeof(float);
    input_products_ = ReserveScratch(block_ * kGates * vector_bytes);
    hidden_products_ = ReserveScratch(kGates * vector_bytes);
    states_ = ReserveScratch(vector_bytes);
    hiddens_ = ReserveScratch(vector_bytes);
    hidden_bytes_ = ReserveScratch(padded_units_);
  }

  bool Run(const Task& task) const override {
    for (int64_t sequence = task.units.begin; sequence < task.units.end; ++sequence)
      RunSequence(task, sequence);
    return true;
  }

 private:
  // The biases go with the input's weights.
  size_t ReserveWeights(const KernelSource& source, const Gemm& gemm, int first) const {
    const auto column = [this, &graph = source.graph, &node = source.node,
                         first](int64_t n) -> Column {
      const auto gate = static_cast<int>(n / padded_units_);
      const int64_t unit = n % padded_units_;
      if (unit >= units_) return {};
      const ir::Tensor& weights = graph.input(node, first + gate);
      Column result = {weights.as<std::byte>() + unit * (weights.bytes() / units_)};
      const ir::Tensor& biases = graph.input(node, ir::Lstm::kBiases + gate);
      if (first == ir::Lstm::kInputWeights && cell_.quantized)
        result.byte_bias = biases.as<int32_t>()[unit];
      if (first == ir::Lstm::kInputWeights && !cell_.quantized)
        result.float_bias = biases.as<float>()[unit];
      return result;
    };
    return source.pool.Reserve(gemm.packed_bytes(),
                               [&gemm, column](std::byte* packed) { gemm.Pack(column, packed); });
  }

  void RunSequence(const Task& task, int64_t sequence) const {
    const int64_t element_bytes = ElementBytes(hidden_.type);
    const int64_t unit_bytes = units_ * element_bytes;
    const int64_t state_offset = sequence * units_ * ElementBytes(state_.type);
    const int64_t first_row = time_major_ ? sequence : sequence * steps_;
    const int64_t row_step = time_major_ ? traits_.units : 1;
    const int64_t width = kGates * padded_units_;
    auto* state = task.Scratch<float>(states_);
    auto* values = task.Scratch<float>(hiddens_);
    auto* hidden = task.Scratch<std::byte>(cell_.quantized ? hidden_bytes_ : hiddens_);
    auto* input_products = task.Scratch<float>(input_products_);
    auto* hidden_products = task.Scratch<float>(hidden_products_);
    std::fill(state + units_, state + padded_units_, 0);
    simd::Decode(state_, task.Input<std::byte>(ir::Lstm::kCell) + state_offset, units_, state);
    std::memcpy(hidden, task.Input<std::byte>(ir::Lstm::kHidden) + sequence * unit_bytes,
                unit_bytes);

    for (int64_t step = 0; step < steps_; ++step) {
      const int64_t row = first_row + step * row_step;
      if (step % block_ == 0) {
        const int64_t row_bytes = features_ * element_bytes;
        from_input_.Multiply({task.Input<std::byte>(0) + row * row_bytes,
                              std::min(block_, steps_ - step), row_step * row_bytes},
                             task.Constant<std::byte>(input_weights_),
                             {0, from_input_.panel_count()}, {input_products, width});
      }
      from_hidden_.Multiply({hidden, 1}, task.Constant<std::byte>(recurrent_weights_),
                            {0, from_hidden_.panel_count()}, {hidden_products, width});
      simd::StepLstm(cell_, input_products + step % block_ * width, hidden_products, state, values);
      if (cell_.quantized) simd::Encode(hidden_, values, padded_units_, hidden);
      std::memcpy(task.Output<std::byte>(0) + row * unit_bytes, hidden, unit_bytes);
    }
    std::memcpy(task.Output<std::byte>(1) + sequence * unit_bytes, hidden, unit_bytes);
    simd::Encode(state_, state, units_, task.Output<std::byte>(2) + state_offset);
  }

  bool time_major_;
  int64_t steps_;
  int64_t features_;
  int64_t units_;
  int64_t padded_units_;
  simd::Format hidden_;
  simd::Format state_;
  Gemm from_input_;
  Gemm from_hidden_;
  int64_t block_;
  simd::LstmCell cell_;
  size_t input_weights_;  // In the pool, as is the next. The rest are in the scratch area.
  size_t recurrent_weights_;
  size_t input_products_;
  size_t hidden_products_;
  size_t states_;
  size_t hiddens_;
  size_t hidden_bytes_;
};

}  // namespace

KernelPointer MakeLstm(const KernelSource& source) { return std::make_unique<Lstm>(source); }

}  // namespace nnsl::cpu
