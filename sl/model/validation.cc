#include "sl/model/validation.h"

#include <cmath>
#include <functional>
#include <queue>

#include "android/NeuralNetworksOEM.h"
#include "hal/ops/operation.h"
#include "sl/device/extensions.h"
#include "sl/device/feature_level.h"
#include "sl/model/control_flow.h"
#include "sl/model/dependencies.h"

namespace nnsl::sl {
namespace {

bool NeedsWriter(const NnslOperand& operand) {
  return operand.lifetime == NNSL_TEMPORARY || operand.lifetime == NNSL_OUTPUT;
}

absl::Status CheckLevel(FeatureLevelCode needed, FeatureLevelCode allowed) {
  if (needed <= allowed) return absl::OkStatus();
  return BadData("it needs feature level ", LevelNumber(needed), ", and NNSL_FEATURE_LEVEL is ",
                 LevelNumber(allowed));
}

absl::Status ValidateOperand(const NnslOperand& operand, FeatureLevelCode level) {
  const Type type{operand.type};
  if ((type == Type::kModel) != (operand.lifetime == NNSL_SUBGRAPH)) {
    return BadData("an operand of type MODEL, and no other, has a model as its value");
  }
  if (type == Type::kInt32 &&
      (!std::isfinite(operand.scale) || operand.scale < 0 || operand.zero_point != 0)) {
    return BadData(type, " takes no zero point and no negative scale");
  }
  if (type == Type::kInt8PerChannel && operand.per_channel.scales == nullptr) {
    return BadData(type, " needs its scales");
  }
  if (operand.shape.rank == kUnknown) {
    NNSL_RETURN_IF_ERROR(CheckLevel(ANEURALNETWORKS_FEATURE_LEVEL_3, level));
  }
  return CheckLevel(InfoOf(type).since, level);
}

// A later call may have made an argument constant, or named other arguments.
absl::Status CheckArguments(const Model& model, Direction direction, NnslLifetime lifetime) {
  const std::vector<uint32_t>& listed = model.arguments(direction);
  const auto has_lifetime = [&](uint32_t index) {
    return model.operands[index].lifetime == lifetime;
  };
  if (std::ranges::all_of(listed, has_lifetime) &&
      std::ranges::count(model.operands, lifetime, &NnslOperand::lifetime) == std::ssize(listed)) {
    return absl::OkStatus();
  }
  return BadData("an operand that was named as an ", NameOf(direction), " no longer is one");
}

absl::Status FindWriters(Model& model) {
  model.writers.assign(model.operands.size(), kNoIndex);
  for (const NnslOperation& operation : model.operations) {
    for (const uint32_t output : OutputsOf(operation)) {
      if (!NeedsWriter(model.operands[output]) || model.writers[output] != kNoIndex) {
        return BadData(Describe(Operation(GraphOver(model.operands), operation)),
                       " writes operand ", output, ", which already has a value");
      }
      model.writers[output] = operation.number;
    }
  }
  for (size_t index = 0; index < model.operands.size(); ++index) {
    if (NeedsWriter(model.operands[index]) && model.writers[index] == kNoIndex) {
      return BadData("operand ", index, " is no input or constant, and no operation writes it");
    }
  }
  return absl::OkStatus();
}

// The client's own order is kept where it is valid, since it usually keeps few tensors alive.
absl::Status SortOperations(Model& model) {
  Dependencies dependencies(model);
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (uint32_t index = 0; index < model.operations.size(); ++index) {
    if (dependencies.IsReady(index)) ready.push(index);
  }
  model.run_order.clear();
  while (!ready.empty()) {
    model.run_order.push_back(ready.top());
    ready.pop();
    dependencies.Complete(model.run_order.back(), [&](uint32_t next) { ready.push(next); });
  }
  if (model.run_order.size() == model.operations.size()) return absl::OkStatus();
  return BadData("the operations depend on each other in a cycle");
}

}  // namespace

absl::Status ValidateOperation(const Model& model, const NnslOperation& operation) {
  const NnslGraph graph = GraphOver(model.operands);
  const Operation view(graph, operation);
  if (IsControlFlow(operation)) {
    return Annotate(ValidateControlFlow(model, operation), Describe(view));
  }
  if (IsDefined(operation.type)) return Validate(view);
  const uint16_t prefix = ExtensionPrefix(operation.type);
  const bool is_vendors = prefix != NNSL_EXTENSION_PREFIX && NameOfExtension(prefix) != nullptr;
  if (!is_vendors && operation.type != ANEURALNETWORKS_OEM_OPERATION) {
    return BadData(operation.type, " is no operation type");
  }
  for (const uint32_t input : InputsOf(operation)) {
    if (Type{model.operands[input].type} == Type::kModel) {
      return BadData(Describe(view), ": only IF and WHILE take a MODEL");
    }
  }
  return absl::OkStatus();
}

FeatureLevelCode LevelOf(Operation operation) {
  if (IsControlFlow(operation.raw())) return ANEURALNETWORKS_FEATURE_LEVEL_4;
  if (IsDefined(operation.code())) return RequiredFeatureLevel(operation);
  return ANEURALNETWORKS_FEATURE_LEVEL_3;  // The first with extensions.
}

absl::Status ValidateAndSort(Model& model) {
  if (model.operations.empty()) return BadData("the model has no operation");
  const FeatureLevelCode level = RuntimeFeatureLevel();
  for (size_t index = 0; index < model.operands.size(); ++index) {
    if (const absl::Status status = ValidateOperand(model.operands[index], level); !status.ok()) {
      return Annotate(status, absl::StrCat("operand ", index));
    }
  }
  const NnslGraph graph = GraphOver(model.operands);
  for (const NnslOperation& operation : model.operations) {
    // Its operands may have been given other scales or bodies since it was added.
    NNSL_RETURN_IF_ERROR(ValidateOperation(model, operation));
    const Operation view(graph, operation);
    if (const absl::Status status = CheckLevel(LevelOf(view), level); !status.ok()) {
      return Annotate(status, Describe(view));
    }
  }
  NNSL_RETURN_IF_ERROR(CheckArguments(model, Direction::kInput, NNSL_INPUT));
  NNSL_RETURN_IF_ERROR(CheckArguments(model, Direction::kOutput, NNSL_OUTPUT));
  NNSL_RETURN_IF_ERROR(FindWriters(model));
  return SortOperations(model);
}

}  // namespace nnsl::sl
