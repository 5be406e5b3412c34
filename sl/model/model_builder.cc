#include "sl/model/model_builder.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "android/NeuralNetworksOEM.h"
#include "sl/device/extensions.h"
#include "sl/model/operand_type.h"
#include "sl/model/validation.h"

namespace nnsl::sl {
namespace {

constexpr NnslMemory kNoValue = {.fd = -1};

absl::Status CheckSized(const void* data, size_t length) {
  if ((data == nullptr) == (length == 0)) return absl::OkStatus();
  return BadData("a pointer must be null exactly when its length is 0");
}

absl::Status CheckChannelScales(const NnslOperand& operand,
                                const ANeuralNetworksSymmPerChannelQuantParams& channels) {
  if (Type{operand.type} != Type::kInt8PerChannel) {
    return BadData(Type{operand.type}, " takes no per-channel scales");
  }
  NNSL_RETURN_IF_ERROR(CheckSized(channels.scales, channels.scaleCount));
  const Shape shape = operand.shape;
  if (std::cmp_greater_equal(channels.channelDim, shape.rank) ||
      std::cmp_not_equal(channels.scaleCount, shape.extents[channels.channelDim])) {
    return BadData(channels.scaleCount, " scales on axis ", channels.channelDim,
                   " do not match shape ", shape);
  }
  for (const float scale : std::span(channels.scales, channels.scaleCount)) {
    if (!std::isfinite(scale) || scale <= 0) return BadData("scale ", scale, " is not positive");
  }
  return absl::OkStatus();
}

}  // namespace

ModelBuilder::ModelBuilder() { model_->storage.push_back(arena_); }

absl::Status ModelBuilder::AddOperand(const ANeuralNetworksOperandType& type) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  const size_t index = model_->operands.size();
  if (index == kMaxOperands) return BadData("a model has at most ", kMaxOperands, " operands");
  const absl::StatusOr<Shape> shape = ReadOperandType(type);
  if (!shape.ok()) return Annotate(shape.status(), absl::StrCat("operand ", index));
  NoteExtension(type.type);
  model_->dimensions.resize(index + 1);
  model_->dimensions[index] = Keep(std::span(type.dimensions, type.dimensionCount));
  model_->operands.push_back({.type = type.type,
                              .lifetime = NNSL_TEMPORARY,
                              .shape = *shape,
                              .scale = type.scale,
                              .zero_point = type.zeroPoint,
                              .value = kNoValue});
  return absl::OkStatus();
}

absl::Status ModelBuilder::SetValue(uint32_t index, const void* data, size_t length) {
  NNSL_ASSIGN_OR_RETURN(NnslOperand* const operand, EditOperand(index));
  NNSL_RETURN_IF_ERROR(CheckSized(data, length));
  if (data == nullptr) {
    operand->lifetime = NNSL_OMITTED;
    operand->value = kNoValue;
    return absl::OkStatus();
  }
  return SetConstant(*operand, {.data = const_cast<void*>(data), .length = length, .fd = -1},
                     length <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES);
}

absl::Status ModelBuilder::SetValue(uint32_t index, std::shared_ptr<Memory> memory, size_t offset,
                                    size_t length) {
  NNSL_ASSIGN_OR_RETURN(NnslOperand* const operand, EditOperand(index));
  NNSL_ASSIGN_OR_RETURN(const NnslMemory value, memory->Part(offset, length));
  if (value.data == nullptr) return BadData("opaque memory cannot hold a constant");
  NNSL_RETURN_IF_ERROR(memory->CheckAccess(Direction::kInput));
  if (model_->storage.back() != memory) {
    const CpuAccess once(memory->mapping());  // Constants do not change from here on.
    model_->storage.push_back(std::move(memory));
  }
  return SetConstant(*operand, value, false);
}

absl::Status ModelBuilder::SetValue(uint32_t index, const ModelBuilder& body) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  NNSL_ASSIGN_OR_RETURN(const std::shared_ptr<const Model> finished, body.Finished());
  NNSL_ASSIGN_OR_RETURN(NnslOperand* const operand, EditOperand(index));
  if (finished->nesting == kMaxNesting) {
    return BadData("models nest at most ", kMaxNesting, " deep");
  }
  model_->bodies[index] = finished;
  model_->nesting = std::max(model_->nesting, finished->nesting + 1);
  operand->lifetime = NNSL_SUBGRAPH;
  operand->value = kNoValue;
  return absl::OkStatus();
}

absl::Status ModelBuilder::SetChannelScales(
    uint32_t index, const ANeuralNetworksSymmPerChannelQuantParams& channels) {
  NNSL_ASSIGN_OR_RETURN(NnslOperand* const operand, EditOperand(index));
  if (const absl::Status status = CheckChannelScales(*operand, channels); !status.ok()) {
    return Annotate(status, absl::StrCat("operand ", index));
  }
  operand->per_channel = {channels.channelDim, channels.scaleCount,
                          Keep(std::span(channels.scales, channels.scaleCount))};
  return absl::OkStatus();
}

absl::Status ModelBuilder::SetExtensionData(uint32_t index, const void* data, size_t length) {
  NNSL_ASSIGN_OR_RETURN(NnslOperand* const operand, EditOperand(index));
  if (ExtensionPrefix(operand->type) == 0) {
    return BadData("operand ", index, " is ", Type{operand->type}, ", not an extension's type");
  }
  NNSL_RETURN_IF_ERROR(CheckSized(data, length));
  operand->extension_data = Keep(data, length);
  operand->extension_data_length = length;
  return absl::OkStatus();
}

absl::Status ModelBuilder::AddOperation(int32_t type, std::span<const uint32_t> inputs,
                                        std::span<const uint32_t> outputs) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  const auto number = static_cast<uint32_t>(model_->operations.size());
  if (number == kMaxOperations) {
    return BadData("a model has at most ", kMaxOperations, " operations");
  }
  if (inputs.empty() || outputs.empty()) return BadData("an operation needs inputs and outputs");
  NNSL_RETURN_IF_ERROR(CheckOperands(inputs));
  NNSL_RETURN_IF_ERROR(CheckOperands(outputs));
  const NnslOperation operation = {.type = type,
                                   .number = number,
                                   .input_count = static_cast<uint32_t>(inputs.size()),
                                   .output_count = static_cast<uint32_t>(outputs.size()),
                                   .inputs = Keep(inputs),
                                   .outputs = Keep(outputs)};
  NNSL_RETURN_IF_ERROR(ValidateOperation(*model_, operation));
  NoteExtension(type);
  model_->operations.push_back(operation);
  return absl::OkStatus();
}

absl::Status ModelBuilder::IdentifyArguments(std::span<const uint32_t> inputs,
                                             std::span<const uint32_t> outputs) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  if (inputs.empty() || outputs.empty()) return BadData("a model needs inputs and outputs");
  NNSL_RETURN_IF_ERROR(SetLifetimes(inputs, NNSL_INPUT));
  if (absl::Status status = SetLifetimes(outputs, NNSL_OUTPUT); !status.ok()) {
    for (const uint32_t index : inputs) model_->operands[index].lifetime = NNSL_TEMPORARY;
    return status;
  }
  model_->inputs.assign(inputs.begin(), inputs.end());
  model_->outputs.assign(outputs.begin(), outputs.end());
  return absl::OkStatus();
}

absl::Status ModelBuilder::SetRelaxed(bool relaxed) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  model_->relaxed = relaxed;
  return absl::OkStatus();
}

absl::Status ModelBuilder::Finish() {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  state_ = State::kInvalid;
  NNSL_RETURN_IF_ERROR(ValidateAndSort(*model_));
  state_ = State::kFinished;
  return absl::OkStatus();
}

absl::Status ModelBuilder::Expose(const Model& source, std::span<const uint32_t> operands,
                                  bool cut) {
  *model_ = source;
  model_->storage.push_back(arena_);
  NNSL_RETURN_IF_ERROR(CheckOperands(operands));
  std::vector<uint32_t> hidden(operands.begin(), operands.end());
  std::erase_if(hidden, [&](uint32_t i) { return source.operands[i].lifetime == NNSL_OUTPUT; });
  NNSL_RETURN_IF_ERROR(SetLifetimes(hidden, NNSL_OUTPUT));
  model_->outputs.insert(model_->outputs.end(), hidden.begin(), hidden.end());
  if (cut) ReplaceWithInputs(operands);
  return Finish();
}

absl::StatusOr<std::shared_ptr<const Model>> ModelBuilder::Finished() const {
  if (state_ != State::kFinished) return BadState("the model is not finished, or is invalid");
  return model_;
}

absl::Status ModelBuilder::CheckBuilding() const {
  if (state_ == State::kBuilding) return absl::OkStatus();
  return BadState(state_ == State::kFinished ? "the model is finished" : "the model is invalid");
}

absl::Status ModelBuilder::CheckOperands(std::span<const uint32_t> indices) const {
  if (indices.size() > kMaxOperands)
    return BadData("a list has at most ", kMaxOperands, " operands");
  const size_t count = model_->operands.size();
  for (const uint32_t index : indices) {
    if (index >= count) return BadData("there is no operand ", index, ": the model has ", count);
  }
  return absl::OkStatus();
}

absl::StatusOr<NnslOperand*> ModelBuilder::EditOperand(uint32_t index) {
  NNSL_RETURN_IF_ERROR(CheckBuilding());
  NNSL_RETURN_IF_ERROR(CheckOperands({&index, 1}));
  return &model_->operands[index];
}

absl::Status ModelBuilder::SetConstant(NnslOperand& operand, NnslMemory value, bool copy) {
  const ptrdiff_t index = &operand - model_->operands.data();
  const Shape shape = operand.shape;
  const Layout layout = LayoutOf(Type{operand.type});
  if (!shape.is_known()) {
    return BadData("operand ", index, ": a constant needs a known shape, not ", shape);
  }
  if (value.length != layout.Bytes(shape) && operand.type != ANEURALNETWORKS_OEM_SCALAR) {
    return BadData("operand ", index, ": ", Type{operand.type}, " ", shape, " has ",
                   layout.Bytes(shape), " bytes, not ", value.length);
  }
  if (copy || !layout.IsAligned(value.data)) {
    value = {.data = Keep(value.data, value.length), .length = value.length, .fd = -1};
  }
  operand.lifetime = NNSL_CONSTANT;
  operand.value = value;
  return absl::OkStatus();
}

// Changes all the operands, which must be distinct temporaries, or none.
absl::Status ModelBuilder::SetLifetimes(std::span<const uint32_t> indices, NnslLifetime lifetime) {
  NNSL_RETURN_IF_ERROR(CheckOperands(indices));
  for (size_t done = 0; done < indices.size(); ++done) {
    NnslOperand& operand = model_->operands[indices[done]];
    if (operand.lifetime != NNSL_TEMPORARY) {
      for (const uint32_t index : indices.first(done)) {
        model_->operands[index].lifetime = NNSL_TEMPORARY;
      }
      return BadData("operand ", indices[done], " is already an input, an output or a constant");
    }
    operand.lifetime = lifetime;
  }
  return absl::OkStatus();
}

void ModelBuilder::ReplaceWithInputs(std::span<const uint32_t> operands) {
  std::vector<uint32_t> replacements(model_->operands.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  for (const uint32_t index : operands) {
    replacements[index] = static_cast<uint32_t>(model_->operands.size());
    model_->inputs.push_back(replacements[index]);
    model_->operands.emplace_back(model_->operands[index]).lifetime = NNSL_INPUT;
    model_->dimensions.push_back(model_->dimensions[index]);
  }
  for (NnslOperation& operation : model_->operations) {
    std::vector<uint32_t> inputs;
    for (const uint32_t input : InputsOf(operation)) inputs.push_back(replacements[input]);
    operation.inputs = Keep<uint32_t>(inputs);
  }
}

void ModelBuilder::NoteExtension(int32_t code) {
  const uint16_t prefix = ExtensionPrefix(code);
  std::vector<NnslExtensionPrefix>& noted = model_->extensions;
  if (prefix == 0 || std::ranges::count(noted, prefix, &NnslExtensionPrefix::prefix) > 0) return;
  noted.push_back({NameOfExtension(prefix), prefix});
}

void* ModelBuilder::Keep(const void* data, size_t length) {
  return length == 0 ? nullptr : std::memcpy(arena_->allocate(length), data, length);
}

}  // namespace nnsl::sl
