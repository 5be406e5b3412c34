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
        from_input_(hidden_.type, {steps_, kGates * units_}, {features_},
                    {source.input().zero_point}),
        from_hidden_(hidden_.type, {1, kGates * units_}, {units_}, {hidden_.zero_point}),
        block_(std::min(from_input_.block_rows(), steps_)) {
    const float clip = source.node.as<ir::Lstm>()->cell_clip;
    cell_ = {.units = static_cast<size_t>(units_),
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
    ReserveScratch(std::max(from_input_.scratch_bytes({nullptr, block_, features_}),
                            from_hidden_.scratch_bytes({nullptr, 1})));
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
  // Four consecutive inputs one after the other.
  static std::vector<uint8_t> JoinGates(const KernelSource& source, int first) {
    const size_t gate_bytes = source.input(first).bytes();
    std::vector<uint8_t> joined(kGates * gate_bytes);
    for (int gate = 0; gate < kGates; ++gate) {
      const ir::Tensor& tensor = source.input(first + gate);
      std::memcpy(&joined[gate * gate_bytes], tensor.data, tensor.bytes());
    }
    return joined;
  }

  // The biases go with the input's weights.
  size_t ReserveWeights(const KernelSource& source, const Gemm& gemm, int first) const {
    return source.pool.Reserve(gemm.packed_bytes(), [this, source, &gemm,
                                                     first](std::byte* packed) {
      const std::vector<uint8_t> weights = JoinGates(source, first);
      const std::vector<uint8_t> joined_biases = JoinGates(source, ir::Lstm::kBiases);
      const void* biases = first == ir::Lstm::kInputWeights ? joined_biases.data() : nullptr;
      if (cell_.quantized)
        return gemm.PackBytes(weights.data(), static_cast<const int32_t*>(biases), nullptr, packed);
      gemm.PackFloats(
          {reinterpret_cast<const float*>(weights.data()), 1, source.input(first).shape[1]},
          static_cast<const float*>(biases), packed);
    });
  }

  void RunSequence(const Task& task, int64_t sequence) const {
    const int64_t element_bytes = ElementBytes(hidden_.type);
    const int64_t unit_bytes = units_ * element_bytes;
    const int64_t state_offset = sequence * units_ * ElementBytes(state_.type);
    const int64_t first_row = time_major_ ? sequence : sequence * steps_;
    const int64_t row_step = time_major_ ? traits_.units : 1;
    const int64_t width = kGates * units_;
    auto* state = task.Scratch<float>(states_);
    auto* values = task.Scratch<float>(hiddens_);
    auto* hidden = task.Scratch<std::byte>(cell_.quantized ? hidden_bytes_ : hiddens_);
    auto* input_products = task.Scratch<float>(input_products_);
    auto* hidden_products = task.Scratch<float>(hidden_products_);
    std::fill(state + units_, state + padded_units_, 0);
    simd::Decode(state_, task.Input<std::byte>(ir::Lstm::kCell) + state_offset, units_, state);
    std::memcpy(hidden, task.Input<std::byte>(ir::Lstm::kHidden) + sequence * unit_bytes,
                unit_bytes);

    for (int64_t step = 0, used = block_; step < steps_; ++step, ++used) {
      const int64_t row = first_row + step * row_step;
      if (used == block_) {
        used = 0;
        const int64_t row_bytes = features_ * element_bytes;
        from_input_.Multiply({task.Input<std::byte>(0) + row * row_bytes,
                              std::min(block_, steps_ - step), row_step * row_bytes},
                             task.Constant<std::byte>(input_weights_), from_input_.panels(),
                             {input_products, width}, task.Scratch<std::byte>());
      }
      from_hidden_.Multiply({hidden, 1}, task.Constant<std::byte>(recurrent_weights_),
                            from_hidden_.panels(), {hidden_products, width},
                            task.Scratch<std::byte>());
      simd::StepLstm(cell_, input_products + used * width, hidden_products, state, values);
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
