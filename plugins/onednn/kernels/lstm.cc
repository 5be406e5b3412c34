// A whole sequence through an LSTM. The four gates' weights stand side by side as one matrix, and
// the products with the input, which wait for no state, are computed many steps at a time.
#include "plugins/onednn/simd/lstm.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {
namespace {

using simd::kGates;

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
        from_hidden_(hidden_.type, {1, kGates * padded_units_}, {units_}, {hidden_.zero_point}),
        block_(std::min(from_input_.block_rows(), steps_)) {
    const float clip = source.node.as<ir::Lstm>()->cell_clip;
    cell_ = {.units = static_cast<size_t>(units_),
             .clip = clip > 0 ? clip : std::numeric_limits<float>::infinity(),
             .quantized = hidden_.type != Type::kFloat32,
             .state_scale = state_.scale,
             .hidden_scale = hidden_.scale,
             .hidden_zero_point = hidden_.zero_point};
    for (int gate = 0; gate < kGates; ++gate) {
      cell_.input_scales[gate] =
          source.input().scale * source.input(ir::Lstm::kInputWeights + gate).scale;
      cell_.recurrent_scales[gate] =
          hidden_.scale * source.input(ir::Lstm::kRecurrentWeights + gate).scale;
    }
    input_weights_ = ReserveWeights(source, from_input_, ir::Lstm::kInputWeights, units_);
    recurrent_weights_ =
        ReserveWeights(source, from_hidden_, ir::Lstm::kRecurrentWeights, ThisMachine().lanes);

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
    hiddens_ = ReserveScratch((block_ + 1) * vector_bytes);
    cell_scratch_ = ReserveScratch(2 * vector_bytes);
  }

  bool Run(const Task& task) const override {
    for (int64_t sequence = task.units.begin; sequence < task.units.end; ++sequence)
      RunSequence(task, sequence);
    return true;
  }

 private:
  // The rows of four consecutive inputs, which take turns to give `group` rows. Zeros fill up the
  // last groups.
  std::vector<uint8_t> JoinGates(const KernelSource& source, int first, int64_t group) const {
    const size_t row_bytes = source.input(first).bytes() / units_;
    std::vector<uint8_t> joined(kGates * RoundUp(units_, group) * row_bytes);
    for (int64_t unit = 0; unit < units_; unit += group) {
      for (int gate = 0; gate < kGates; ++gate) {
        std::copy_n(source.input(first + gate).as<uint8_t>() + unit * row_bytes,
                    std::min(group, units_ - unit) * row_bytes,
                    &joined[(unit * kGates + gate * group) * row_bytes]);
      }
    }
    return joined;
  }

  // The biases go with the input's weights.
  size_t ReserveWeights(const KernelSource& source, const Gemm& gemm, int first,
                        int64_t group) const {
    return source.pool.Reserve(gemm.packed_bytes(), [this, source, &gemm, first,
                                                     group](std::byte* packed) {
      const std::vector<uint8_t> weights = JoinGates(source, first, group);
      const std::vector<uint8_t> joined_biases = JoinGates(source, ir::Lstm::kBiases, group);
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
    const int64_t row_bytes = features_ * element_bytes;
    auto* state = task.Scratch<float>(states_);
    auto* hidden = task.Scratch<std::byte>(hiddens_);
    std::fill(state + units_, state + padded_units_, 0);
    simd::Decode(state_, task.Input<std::byte>(ir::Lstm::kCell) + state_offset, units_, state);
    std::memcpy(hidden, task.Input<std::byte>(ir::Lstm::kHidden) + sequence * unit_bytes,
                unit_bytes);

    for (int64_t step = 0; step < steps_; step += block_) {
      const int64_t count = std::min(block_, steps_ - step);
      const int64_t row = first_row + step * row_step;
      from_input_.Multiply(
          {task.Input<std::byte>(0) + row * row_bytes, count, row_step * row_bytes},
          task.Constant<std::byte>(input_weights_), from_input_.panels(),
          {task.Scratch<float>(input_products_), kGates * units_}, task.Scratch<std::byte>());
      Recur(task, count);
      simd::CopyPlane({unit_bytes, count, 1, {unit_bytes}, {row_step * unit_bytes}},
                      hidden + unit_bytes, task.Output<std::byte>(0) + row * unit_bytes);
      std::memcpy(hidden, hidden + count * unit_bytes, unit_bytes);
    }
    std::memcpy(task.Output<std::byte>(1) + sequence * unit_bytes, hidden, unit_bytes);
    simd::Encode(state_, state, units_, task.Output<std::byte>(2) + state_offset);
  }

  // Takes the steps whose products with the input are in the scratch area.
  void Recur(const Task& task, int64_t count) const {
    const auto* weights = task.Constant<std::byte>(recurrent_weights_);
    const auto* from_input = task.Scratch<float>(input_products_);
    const int64_t panels = from_hidden_.panels().size();
    simd::LstmSteps steps = {
        .count = count,
        .from_input = from_input,
        .panels = weights,
        .panel_bytes = static_cast<int64_t>(from_hidden_.packed_bytes()) / panels,
        .depth = from_hidden_.steps(),
        .state = task.Scratch<float>(states_),
        .hidden = task.Scratch<std::byte>(hiddens_),
        .scratch = task.Scratch<float>(cell_scratch_)};
    if (!from_hidden_.multiplies_pairs()) return simd::RunLstm(cell_, steps);

    // Only Gemm makes up for saturation. It multiplies bytes in pairs only for cells so large that
    // a call for each step costs little.
    auto* products = task.Scratch<std::byte>(hidden_products_);
    steps.count = 1;
    steps.panels = products;
    steps.panel_bytes = kGates * ThisMachine().lanes * int64_t{sizeof(int32_t)};
    steps.depth = 0;
    for (int64_t step = 0; step < count; ++step, steps.hidden += units_) {
      from_hidden_.Multiply({steps.hidden, 1}, weights, from_hidden_.panels(),
                            {products, kGates * padded_units_}, task.Scratch<std::byte>());
      steps.from_input = from_input + step * kGates * units_;
      simd::RunLstm(cell_, steps);
    }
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
  size_t cell_scratch_;
};

}  // namespace

KernelPointer MakeLstm(const KernelSource& source) { return std::make_unique<Lstm>(source); }

}  // namespace nnsl::cpu
