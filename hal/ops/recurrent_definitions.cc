// The signatures of the recurrent operations. recurrent.cc decodes them.
#include <array>

#include "hal/ops/families.h"
#include "hal/ops/recurrent.h"
#include "hal/ops/recurrent_slots.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

absl::Status InferRecurrent(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const RecurrentParams params, DecodeRecurrent(operation));
  std::ranges::copy(params.outputs, outputs.begin());
  return absl::OkStatus();
}

// For the quantized operations, whose outputs continue the states that came in.
absl::Status InferQuantized(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const RecurrentParams params, DecodeRecurrent(operation));
  const Direction& direction = params.directions[0];
  for (const auto& [output, input] : {std::pair(direction.output, direction.hidden),
                                      std::pair(direction.last_hidden, direction.hidden),
                                      std::pair(direction.last_cell, direction.cell)}) {
    if (output != kAbsent &&
        QuantizationOf(operation.output(output)) != QuantizationOf(operation.input(input))) {
      return BadData("output ", output, " must be quantized as input ", input);
    }
  }
  return InferRecurrent(operation, outputs);
}

absl::Status InferQuantizedLstm(Operation operation, std::span<Shape> outputs) {
  NNSL_RETURN_IF_ERROR(DecodeQuantizedLstm(operation).status());
  return InferQuantized(operation, outputs);
}

absl::Status InferLstmOf16Bits(Operation operation, std::span<Shape> outputs) {
  const Quantization first = QuantizationOf(operation.input(1));
  for (int weights = 2; weights <= 2 * kGateCount; ++weights) {
    if (QuantizationOf(operation.input(weights)) != first) {
      return BadData("input ", weights, " must be quantized as input 1");
    }
  }
  return InferRecurrent(operation, outputs);
}

absl::Status InferSvdf(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const SvdfParams params, DecodeSvdf(operation));
  outputs[0] = {params.batches, ToExtent(int64_t{params.units} * params.rank * params.memory)};
  outputs[1] = {params.batches, params.units};
  return absl::OkStatus();
}

// An auxiliary input with no weights came with level 4.
FeatureLevelCode LevelOfLinking(Operation operation) {
  const Arguments arguments(operation);
  const bool has_weights = arguments.Position(kAuxWeightNames[kCellGate], kForward) != kAbsent;
  return arguments.Has("aux_input") && !has_weights ? kLevel4 : kLevel3;
}

// Each row of the input meets every weight once.
double RecurrentWork(Operation operation) {
  double weights = 0;
  for (int position = 1; position < operation.input_count(); ++position) {
    if (operation.input(position).rank() == 2) weights += RoughCount(operation.input(position));
  }
  return weights * RoughCount(operation.input(0)) / RoughExtent(operation.input(0), -1);
}

// ---- Parts of signatures ------------------------------------------------------------------------

constexpr Slot Matrix(std::string_view name, TypeRule type = SameAsMain) {
  return Tensor(name, type).Rank(2);
}
constexpr Slot Vector(std::string_view name, TypeRule type = SameAsMain) {
  return Tensor(name, type).Rank(1);
}

template <size_t kSize>
constexpr std::array<Slot, kSize> InGroup(std::array<Slot, kSize> slots, std::string_view group) {
  for (Slot& slot : slots) slot = slot.In(group);
  return slots;
}

// A slot like `model` for each gate.
constexpr std::array<Slot, kGateCount> PerGate(const GateNames& names, Slot model) {
  std::array<Slot, kGateCount> slots;
  for (int index = 0; index < kGateCount; ++index) {
    model.name = names[index];
    slots[index] = model;
  }
  return slots;
}

// The same, where the input gate may be left out.
constexpr std::array<Slot, kGateCount> PerCoupledGate(const GateNames& names, const Slot& model) {
  std::array slots = PerGate(names, model);
  slots[kInputGate] = slots[kInputGate].Omittable();
  return slots;
}

// The 17 inputs that LSTM and its kin list for one direction.
constexpr auto LstmWeights(TypeRule weights, TypeRule peephole, TypeRule bias) {
  const std::array peepholes = PerGate(kPeepholeNames, Vector({}, peephole).Omittable());
  return Join(PerCoupledGate(kWeightNames, Matrix({}, weights)),
              PerCoupledGate(kRecurrentWeightNames, Matrix({}, weights)),
              std::array{peepholes[kInputGate], peepholes[kForgetGate], peepholes[kOutputGate]},
              PerCoupledGate(kBiasNames, Vector({}, bias)),
              std::array{Matrix("projection", weights).Omittable(),
                         Vector("projection_bias", bias).Omittable()});
}

// The 12 inputs of an LSTM that has every gate, and nothing else.
constexpr auto PlainLstmWeights(TypeRule weights) {
  return Join(PerGate(kWeightNames, Matrix({}, weights)),
              PerGate(kRecurrentWeightNames, Matrix({}, weights)),
              PerGate(kBiasNames, Vector({}, OneOf<kInt32>)));
}

constexpr std::array kStep = {Matrix("input").Main()};
constexpr std::array kSteps = {Tensor("input").Main().Rank(3)};
constexpr std::array kAuxInput = {Tensor("aux_input").Rank(3).Omittable()};
constexpr Slot kHidden = Matrix("hidden");
constexpr Slot kCell = Matrix("cell");
constexpr Slot kResult = Tensor("output");
constexpr Slot kLastHidden = kHidden.Optional().Since(kLevel4);

// ---- RNN and SVDF -------------------------------------------------------------------------------

constexpr std::array kRnnCell = {Matrix(kWeightNames[kCellGate]),
                                 Matrix(kRecurrentWeightNames[kCellGate]),
                                 Vector(kBiasNames[kCellGate]), kHidden};
constexpr Slot kRnnAuxWeights = Matrix(kAuxWeightNames[kCellGate]).Omittable();
constexpr Slot kRnnActivation = kActivation.Omittable();

constexpr auto kRnn = Join(kStep, kRnnCell, std::array{kRnnActivation});
constexpr std::array kRnnOutputs = {kHidden, kResult};
constexpr auto kSequenceRnn = Join(kSteps, kRnnCell, std::array{kRnnActivation, Int("time_major")});
constexpr std::array kSequenceRnnOutputs = {kResult, kLastHidden};
constexpr auto kBidirectionalRnn =
    Join(kSteps, InGroup(kRnnCell, kForward), InGroup(kRnnCell, kBackward), kAuxInput,
         std::array{kRnnAuxWeights.In(kForward), kRnnAuxWeights.In(kBackward), kRnnActivation,
                    Flag("time_major"), Flag("merge_outputs")});
constexpr std::array kBidirectionalRnnOutputs = {
    kResult.In(kForward), kResult.In(kBackward).Optional(), kLastHidden.In(kForward),
    kLastHidden.In(kBackward)};

constexpr std::array kSvdf = {kStep[0],
                              Matrix("feature_weights"),
                              Matrix("time_weights"),
                              Vector("bias").Omittable(),
                              Matrix("state"),
                              Int("rank"),
                              kRnnActivation};
constexpr std::array kSvdfOutputs = {Matrix("state"), kResult};

// ---- LSTM ---------------------------------------------------------------------------------------

constexpr auto kWeights = LstmWeights(SameAsMain, SameAsMain, SameAsMain);
constexpr auto kAuxWeights = PerGate(kAuxWeightNames, Matrix({}).Omittable());
constexpr auto kNorms = PerGate(kNormNames, Vector({}).Omittable());
constexpr std::array kStates = {kHidden, kCell};
constexpr std::array kSettings = {kActivation, Real("cell_clip"), Real("projection_clip")};

constexpr auto kLstm = Join(kStep, kWeights, kStates, kSettings,
                            std::array{Defaulted(kNorms[0]), kNorms[1], kNorms[2], kNorms[3]});
constexpr std::array kLstmOutputs = {Matrix("scratch"), kHidden, kCell, kResult};
constexpr auto kSequenceLstm =
    Join(kSteps, kWeights, kStates, kSettings, std::array{Flag("time_major")}, kNorms);
constexpr std::array kSequenceLstmOutputs = {kResult, kLastHidden, kCell};
constexpr auto kBidirectionalLstm =
    Join(kSteps, InGroup(kWeights, kForward), InGroup(kWeights, kBackward),
         InGroup(kStates, kForward), InGroup(kStates, kBackward), kAuxInput,
         InGroup(kAuxWeights, kForward), InGroup(kAuxWeights, kBackward), kSettings,
         std::array{Flag("merge_outputs"), Flag("time_major")}, InGroup(kNorms, kForward),
         InGroup(kNorms, kBackward));
// With merge_outputs the states come one place earlier, so a list of five is complete too.
constexpr std::array kBidirectionalLstmOutputs = {
    kResult.In(kForward),     kResult.In(kBackward).Optional(),
    kLastHidden.In(kForward), kCell.In(kForward),
    kHidden.In(kBackward),    kCell.In(kBackward).Optional()};

// ---- Quantized LSTM -----------------------------------------------------------------------------

constexpr QuantizationRule kFourIntegerBits = {
    "quantized over [-16, 16)", [](Quantization, Type) { return Quantization{1.0F / 2048, 0}; }};

constexpr MainType kUint8Only[] = {{kUint8}};
constexpr MainType kInt8Only[] = {{kInt8}};
constexpr Slot kWideCell = Matrix("cell", OneOf<kInt16>);

constexpr auto kLstmOf16Bits =
    Join(std::array{kStep[0].Quantized(kMinusOneToOne)}, PlainLstmWeights(SameAsMain),
         std::array{kWideCell.Quantized(kFourIntegerBits), kHidden.Quantized(kMinusOneToOne)});
constexpr std::array kLstmOf16BitsOutputs = {kWideCell.Quantized(kFourIntegerBits),
                                             kResult.Quantized(kMinusOneToOne)};

constexpr auto kQuantizedLstm = Join(
    kStep, LstmWeights(OneOf<kInt8Symmetric>, OneOf<kInt16>, OneOf<kInt32>),
    std::array{kHidden, kWideCell}, PerGate(kNormNames, Vector({}, OneOf<kInt16>).Omittable()),
    std::array{Real("cell_clip").Omittable(), Real("projection_clip").Omittable()},
    PerGate(kScaleNames, Real({})), std::array{Int("hidden_zero_point"), Real("hidden_scale")});
constexpr std::array kQuantizedLstmOutputs = {kHidden, kWideCell, kResult};

constexpr auto kQuantizedSequenceLstm =
    Join(kSteps, PlainLstmWeights(OneOf<kInt8Symmetric>),
         std::array{kHidden, kWideCell, Real("cell_clip"), Flag("time_major")});
constexpr std::array kQuantizedSequenceLstmOutputs = {kResult, kHidden, kWideCell};

constexpr Definition Recurrent(Definition::Id id, FeatureLevelCode since, Signature signature,
                               std::span<const MainType> types = kFloats,
                               decltype(Definition::infer) infer = InferRecurrent) {
  return {id, since, types, signature, {}, infer, nullptr, nullptr, RecurrentWork};
}

constexpr Definition Bidirectional(Definition::Id id, Signature signature) {
  Definition definition = Recurrent(id, kLevel3, signature);
  definition.level = LevelOfLinking;
  return definition;
}

constexpr Definition kRecurrentDefinitions[] = {
    Recurrent(NNSL_NNAPI_ID(RNN), kLevel1, {kRnn, kRnnOutputs}),
    Recurrent(NNSL_NNAPI_ID(SVDF), kLevel1, {kSvdf, kSvdfOutputs}, kFloats, InferSvdf),
    Recurrent(NNSL_NNAPI_ID(LSTM), kLevel1, {kLstm, kLstmOutputs}),
    Recurrent(NNSL_NNAPI_ID(UNIDIRECTIONAL_SEQUENCE_RNN), kLevel3,
              {kSequenceRnn, kSequenceRnnOutputs}),
    Recurrent(NNSL_NNAPI_ID(UNIDIRECTIONAL_SEQUENCE_LSTM), kLevel3,
              {kSequenceLstm, kSequenceLstmOutputs}),
    Bidirectional(NNSL_NNAPI_ID(BIDIRECTIONAL_SEQUENCE_RNN),
                  {kBidirectionalRnn, kBidirectionalRnnOutputs}),
    Bidirectional(NNSL_NNAPI_ID(BIDIRECTIONAL_SEQUENCE_LSTM),
                  {kBidirectionalLstm, kBidirectionalLstmOutputs}),
    Recurrent(NNSL_NNAPI_ID(QUANTIZED_16BIT_LSTM), kLevel3, {kLstmOf16Bits, kLstmOf16BitsOutputs},
              kUint8Only, InferLstmOf16Bits),
    Recurrent(NNSL_NNAPI_ID(QUANTIZED_LSTM), kLevel4, {kQuantizedLstm, kQuantizedLstmOutputs},
              kInt8Only, InferQuantizedLstm),
    Recurrent(NNSL_EXTENSION_ID(QUANTIZED_SEQUENCE_LSTM), kLevel3,
              {kQuantizedSequenceLstm, kQuantizedSequenceLstmOutputs}, kInt8Only, InferQuantized),
};

}  // namespace

std::span<const Definition> RecurrentDefinitions() { return kRecurrentDefinitions; }

}  // namespace nnsl
