// The entry points for building a model and reading it back.
#include "absl/strings/str_format.h"
#include "hal/ops/operation.h"
#include "sl/api/boundary.h"
#include "sl/api/handles.h"
#include "sl/device/extensions.h"

using nnsl::BadData;
using nnsl::sl::Call;
using nnsl::sl::Return;

namespace {

absl::StatusOr<int32_t> ExtensionCode(const char* extension, uint16_t code) {
  NNSL_ASSIGN_OR_RETURN(const uint16_t prefix, nnsl::sl::PrefixOfExtension(extension));
  return NNSL_EXTENSION_CODE(prefix, code);
}

absl::StatusOr<ANeuralNetworksModel*> Expose(const ANeuralNetworksModel& model,
                                             std::span<const uint32_t> operands, bool cut) {
  NNSL_ASSIGN_OR_RETURN(const auto finished, model.Finished());
  auto copy = std::make_unique<ANeuralNetworksModel>();
  NNSL_RETURN_IF_ERROR(copy->Expose(*finished, operands, cut));
  return copy.release();
}

}  // namespace

int ANeuralNetworksModel_create(ANeuralNetworksModel** model) {
  return Return(model, {}, [] { return new ANeuralNetworksModel; });
}

void ANeuralNetworksModel_free(ANeuralNetworksModel* model) { delete model; }

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel* model,
                                    const ANeuralNetworksOperandType* type) {
  return Call({model, type}, [&] { return model->AddOperand(*type); });
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel* model, int32_t index,
                                         const void* buffer, size_t length) {
  return Call({model, {buffer, length}}, [&] { return model->SetValue(index, buffer, length); });
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel* model, int32_t index,
                                                   const ANeuralNetworksMemory* memory,
                                                   size_t offset, size_t length) {
  return Call({model, memory},
              [&] { return model->SetValue(index, memory->object, offset, length); });
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel* model, int32_t index,
                                                  const ANeuralNetworksModel* value) {
  return Call({model, value}, [&] { return model->SetValue(index, *value); });
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel* model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams* channel_quant) {
  return Call({model, channel_quant},
              [&] { return model->SetChannelScales(index, *channel_quant); });
}

int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel* model, int32_t index,
                                                 const void* data, size_t length) {
  return Call({model, {data, length}},
              [&] { return model->SetExtensionData(index, data, length); });
}

int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel* model,
                                                 const char* extension_name,
                                                 uint16_t operand_code_within_extension,
                                                 int32_t* type) {
  return Return(type, {model, extension_name},
                [&] { return ExtensionCode(extension_name, operand_code_within_extension); });
}

int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel* model,
                                                   const char* extension_name,
                                                   uint16_t operation_code_within_extension,
                                                   ANeuralNetworksOperationType* type) {
  return Return(type, {model, extension_name},
                [&] { return ExtensionCode(extension_name, operation_code_within_extension); });
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel* model,
                                      ANeuralNetworksOperationType type, uint32_t input_count,
                                      const uint32_t* inputs, uint32_t output_count,
                                      const uint32_t* outputs) {
  return Call({model, inputs, outputs}, [&] {
    return model->AddOperation(type, {inputs, input_count}, {outputs, output_count});
  });
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel* model, uint32_t input_count,
                                                  const uint32_t* inputs, uint32_t output_count,
                                                  const uint32_t* outputs) {
  return Call({model, inputs, outputs}, [&] {
    return model->IdentifyArguments({inputs, input_count}, {outputs, output_count});
  });
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel* model, bool allow) {
  return Call({model}, [&] { return model->SetRelaxed(allow); });
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel* model) {
  return Call({model}, [&] { return model->Finish(); });
}

int nnsl_get_operation_name(ANeuralNetworksOperationType type, char* name, size_t capacity) {
  return Call({name}, [&] { absl::SNPrintF(name, capacity, "%s", nnsl::OperationName(type)); });
}

int nnsl_get_model_info(const ANeuralNetworksModel* model, NnslModelInfo* info) {
  return Return(info, {model}, [&]() -> absl::StatusOr<NnslModelInfo> {
    NNSL_ASSIGN_OR_RETURN(const auto finished, model->Finished());
    return NnslModelInfo{.operand_count = static_cast<uint32_t>(finished->operands.size()),
                         .operation_count = static_cast<uint32_t>(finished->operations.size()),
                         .input_count = static_cast<uint32_t>(finished->inputs.size()),
                         .output_count = static_cast<uint32_t>(finished->outputs.size()),
                         .inputs = finished->inputs.data(),
                         .outputs = finished->outputs.data(),
                         .run_order = finished->run_order.data()};
  });
}

int nnsl_get_operation_info(const ANeuralNetworksModel* model, uint32_t operation,
                            NnslOperationInfo* info) {
  return Return(info, {model}, [&]() -> absl::StatusOr<NnslOperationInfo> {
    NNSL_ASSIGN_OR_RETURN(const auto finished, model->Finished());
    if (operation >= finished->operations.size())
      return BadData("there is no operation ", operation);
    const NnslOperation& found = finished->operations[operation];
    return NnslOperationInfo{found.type, found.input_count, found.output_count, found.inputs,
                             found.outputs};
  });
}

int nnsl_get_operand_type(const ANeuralNetworksModel* model, uint32_t operand,
                          ANeuralNetworksOperandType* type) {
  return Return(type, {model}, [&]() -> absl::StatusOr<ANeuralNetworksOperandType> {
    NNSL_ASSIGN_OR_RETURN(const auto finished, model->Finished());
    if (operand >= finished->operands.size()) return BadData("there is no operand ", operand);
    const NnslOperand& found = finished->operands[operand];
    return ANeuralNetworksOperandType{found.type,
                                      static_cast<uint32_t>(std::max(found.shape.rank, 0)),
                                      finished->dimensions[operand], found.scale, found.zero_point};
  });
}

int nnsl_expose_operands(const ANeuralNetworksModel* model, const uint32_t* operands,
                         uint32_t count, ANeuralNetworksModel** exposed) {
  return Return(exposed, {model, {operands, count}},
                [&] { return Expose(*model, {operands, count}, /*cut=*/false); });
}

int nnsl_cut_operands(const ANeuralNetworksModel* model, const uint32_t* operands, uint32_t count,
                      ANeuralNetworksModel** cut) {
  return Return(cut, {model, {operands, count}},
                [&] { return Expose(*model, {operands, count}, /*cut=*/true); });
}
