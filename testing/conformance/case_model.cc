#include "testing/conformance/case_model.h"

#include <algorithm>

#include "hal/graph/status.h"
#include "testing/conformance/memory_file.h"

namespace nnsl::conformance {
namespace {

// Far beyond what the library accepts. It stops a file whose subgraphs refer to each other.
constexpr int kDeepestNesting = 256;

bool IsExtension(int32_t code) { return ExtensionPrefix(code) == NNSL_EXTENSION_PREFIX; }

}  // namespace

absl::Status CallStatus(const client::Library& library, int result, std::string_view action) {
  if (result == ANEURALNETWORKS_NO_ERROR) return absl::OkStatus();
  return OpFailed(action, " gave result code ", result, ": ", library.nnsl_last_error());
}

CaseModel::CaseModel(const client::Library& library, const Case& test)
    : library_(library), test_(test), bodies_(test.referenced.size()), main_(library) {}

absl::StatusOr<std::unique_ptr<CaseModel>> CaseModel::Build(const client::Library& library,
                                                            const Case& test) {
  std::unique_ptr<CaseModel> built(new CaseModel(library, test));
  NNSL_RETURN_IF_ERROR(built->Fill(built->main_, test.main, 0));
  return built;
}

absl::Status CaseModel::Fill(client::Model& model, const Subgraph& subgraph, int depth) {
  if (depth > kDeepestNesting) return BadData("subgraphs are nested without end");
  for (const CaseOperand& operand : subgraph.operands) {
    NNSL_RETURN_IF_ERROR(AddOperand(model, operand, depth));
  }
  for (const auto& [code, inputs, outputs] : subgraph.operations) {
    model.AddOperation(
        IsExtension(code) ? model.ExtensionOperationType(NNSL_EXTENSION_NAME, code) : code, inputs,
        outputs);
  }
  model.SetRelaxed(test_.relaxed);
  return CallStatus(library_, model.Finish(subgraph.inputs, subgraph.outputs),
                    "building the model");
}

absl::Status CaseModel::AddOperand(client::Model& model, const CaseOperand& operand, int depth) {
  if (operand.lifetime == Lifetime::kSubgraph) {
    const std::vector<double> value = Decode(Type::kInt32, operand.data);
    if (value.size() != 1 || value[0] < 0 || static_cast<size_t>(value[0]) >= bodies_.size()) {
      return BadData("an operand refers to no subgraph");
    }
    const auto which = static_cast<size_t>(value[0]);
    if (bodies_[which] == nullptr) {
      auto body = std::make_unique<client::Model>(library_);
      NNSL_RETURN_IF_ERROR(Fill(*body, test_.referenced[which], depth + 1));
      bodies_[which] = std::move(body);
    }
    model.AddBody(*bodies_[which]);
    return absl::OkStatus();
  }

  auto type = static_cast<int32_t>(operand.type);
  if (IsExtension(type)) type = model.ExtensionOperandType(NNSL_EXTENSION_NAME, type);
  std::vector<uint32_t> dimensions = operand.dimensions;
  if (test_.dynamic_outputs && depth == 0 && operand.lifetime == Lifetime::kOutput) {
    std::ranges::fill(dimensions, 0);
  }
  const uint32_t index = model.AddOperand(type, dimensions, operand.scale, operand.zero_point);
  if (operand.type == Type::kInt8PerChannel) {
    model.SetChannelScales(index, operand.channel_axis, operand.channel_scales);
  }
  if (operand.lifetime == Lifetime::kConstant) {
    model.SetValue(index, operand.data.data(), operand.data.size());
  } else if (operand.lifetime == Lifetime::kConstantInMemory) {
    NNSL_ASSIGN_OR_RETURN(const MemoryFile file, MemoryFile::Create(operand.data));
    const client::Memory& memory = constants_.emplace_back(file.Map(library_));
    model.SetValue(index, memory, 0, operand.data.size());
  } else if (operand.lifetime == Lifetime::kOmitted) {
    model.SetValue(index, nullptr, 0);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> CaseModel::IsSupportedBy(const ANeuralNetworksDevice* device) const {
  const size_t count = test_.main.operations.size();
  const auto supported = std::make_unique<bool[]>(count);
  NNSL_RETURN_IF_ERROR(CallStatus(library_,
                                  library_.ANeuralNetworksModel_getSupportedOperationsForDevices(
                                      main_.get(), &device, 1, supported.get()),
                                  "asking what is supported"));
  return std::count(&supported[0], &supported[count], false) == 0;
}

absl::StatusOr<client::Compilation> CaseModel::Compile(const ANeuralNetworksDevice* device) const {
  client::Compilation compilation(main_, {device});
  NNSL_RETURN_IF_ERROR(CallStatus(library_, compilation.Finish(), "compiling"));
  return compilation;
}

}  // namespace nnsl::conformance
