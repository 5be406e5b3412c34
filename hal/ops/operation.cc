#include "hal/ops/operation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "hal/graph/status.h"
#include "hal/ops/definition.h"
#include "hal/ops/signature.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

const Definition& DefinitionOf(Operation operation) { return *FindDefinition(operation.code()); }

absl::Status Described(Operation operation, const absl::Status& status) {
  return status.ok() ? status : Annotate(status, Describe(operation));
}

absl::Status CheckRank(const Placed& placed) {
  const Slot& slot = placed.slot;
  const int rank = placed.operand.rank();
  if (!IsTensor(placed.operand.type()) || rank == kUnknown) return absl::OkStatus();
  if (rank >= slot.min_rank && rank <= slot.max_rank) return absl::OkStatus();
  return BadData(placed.Label(), " has rank ", rank, ", but must have rank ", slot.min_rank,
                 slot.max_rank == slot.min_rank ? "" : absl::StrCat(" to ", slot.max_rank));
}

absl::Status CheckQuantization(const Placed& placed, Operand main) {
  const Operand operand = placed.operand;
  if (placed.slot.quantization == nullptr || !IsQuantized(operand.type())) return absl::OkStatus();
  const Quantization required =
      placed.slot.quantization->required(QuantizationOf(main), operand.type());
  if (QuantizationOf(operand) == required) return absl::OkStatus();
  return BadData(placed.Label(), " has scale ", operand.scale(), " and zero point ",
                 operand.zero_point(), ", but must have ", required.scale, " and ",
                 required.zero_point, ", to be ", placed.slot.quantization->description);
}

absl::Status CheckDeclarations(const Definition& definition, Operation operation) {
  NNSL_RETURN_IF_ERROR(CheckSignature(definition, operation));
  const Signature& signature = SignatureOf(definition, operation);
  const Operand main = MainOperand(signature, operation);
  for (int index = 0; index < OperandCount(operation); ++index) {
    const Placed placed = PlacedAt(signature, operation, index);
    if (!placed.slot.early) continue;
    NNSL_RETURN_IF_ERROR(CheckRank(placed));
    NNSL_RETURN_IF_ERROR(CheckQuantization(placed, main));
  }
  return definition.rule != nullptr ? definition.rule(operation) : absl::OkStatus();
}

bool IsResolved(const Placed& input) {
  const Operand operand = input.operand;
  return operand.is_omitted() ||
         (operand.shape().is_known() && (operand.is_constant() || !input.slot.parameter));
}

absl::Status CheckResolvedOperand(const Placed& placed, Operand main) {
  if (placed.is_input) {
    if (placed.operand.is_omitted()) {
      return placed.slot.omittable ? absl::OkStatus()
                                   : BadData(placed.Label(), " is required, but has no value");
    }
    if (!IsResolved(placed)) return BadData(placed.Label(), " is not known yet");
    NNSL_RETURN_IF_ERROR(CheckRank(placed));
  }
  return CheckQuantization(placed, main);
}

absl::Status CheckSize(const Placed& output, Shape shape) {
  std::ranges::replace(shape, kUnknown, 1);
  if (std::ranges::count(shape, kExtentOverflow) == 0 &&
      shape.count() * ElementBytes(output.operand.type()) < kTensorByteLimit) {
    return absl::OkStatus();
  }
  return BadData(output.Label(), " would be too large: a tensor holds less than 4 GiB, and has ",
                 "extents below ", kExtentOverflow);
}

absl::Status Infer(const Definition& definition, Operation operation, std::span<Shape> outputs) {
  if (definition.infer == nullptr) return BadData("its shapes come from the models that it runs");
  const Signature& signature = SignatureOf(definition, operation);
  const Operand main = MainOperand(signature, operation);
  for (int index = 0; index < OperandCount(operation); ++index) {
    NNSL_RETURN_IF_ERROR(CheckResolvedOperand(PlacedAt(signature, operation, index), main));
  }
  NNSL_RETURN_IF_ERROR(definition.infer(operation, outputs));
  for (int position = 0; position < operation.output_count(); ++position) {
    const Placed output = PlacedAt(signature, operation, operation.input_count() + position);
    NNSL_RETURN_IF_ERROR(CheckSize(output, outputs[position]));
  }
  return absl::OkStatus();
}

}  // namespace

bool IsDefined(int32_t code) { return FindDefinition(code) != nullptr; }

std::string OperationName(int32_t code) {
  if (const Definition* definition = FindDefinition(code)) return std::string(definition->id.name);
  return absl::StrCat("operation 0x", absl::Hex(static_cast<uint32_t>(code)));
}

std::string Describe(Operation operation) {
  return absl::StrCat(OperationName(operation.code()), " (operation ", operation.number(), ")");
}

absl::Status Validate(Operation operation) {
  return Described(operation, CheckDeclarations(DefinitionOf(operation), operation));
}

FeatureLevelCode RequiredFeatureLevel(Operation operation) {
  const Definition& definition = DefinitionOf(operation);
  const Signature& signature = SignatureOf(definition, operation);
  const Type main = MainOperand(signature, operation).type();
  FeatureLevelCode level =
      std::max(definition.since, std::ranges::find(definition.types, main, &MainType::type)->since);
  for (int index = 0; index < OperandCount(operation); ++index) {
    const Placed placed = PlacedAt(signature, operation, index);
    level = std::max({level, placed.slot.since, InfoOf(placed.operand.type()).since});
  }
  return definition.level != nullptr ? std::max(level, definition.level(operation)) : level;
}

bool IsParameter(Operation operation, int input) {
  const Signature& signature = SignatureOf(DefinitionOf(operation), operation);
  return SlotAt(signature.inputs, operation.input_count(), input).parameter;
}

bool HasDataDependentShape(Operation operation) {
  return DefinitionOf(operation).data_dependent_shape;
}

bool IsResolved(Operation operation) {
  const Signature& signature = SignatureOf(DefinitionOf(operation), operation);
  for (int position = 0; position < operation.input_count(); ++position) {
    if (!IsResolved(PlacedAt(signature, operation, position))) return false;
  }
  return true;
}

absl::Status InferShapes(Operation operation, std::span<Shape> outputs) {
  return Described(operation, Infer(DefinitionOf(operation), operation, outputs));
}

double EstimateWork(Operation operation) {
  if (const auto work = DefinitionOf(operation).work) return work(operation);
  double largest = 1;
  for (int i = 0; i < operation.input_count(); ++i) {
    largest = std::max(largest, RoughCount(operation.input(i)));
  }
  for (int i = 0; i < operation.output_count(); ++i) {
    largest = std::max(largest, RoughCount(operation.output(i)));
  }
  return largest;
}

}  // namespace nnsl
