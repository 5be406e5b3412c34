#include "sl/plan/device_step.h"

#include <algorithm>

#include "hal/ops/operation.h"
#include "sl/model/operand_type.h"
#include "sl/plan/analysis.h"

namespace nnsl::sl {
namespace {

// A program may hold packed weights and an arena, so few are kept. But one operation without
// weights, such as a SLICE at a position that a loop computes, meets many keys and costs little.
constexpr size_t kRecentKeys = 8;
constexpr size_t kRecentKeysOfSmallStep = 512;
constexpr size_t kSmallConstantBytes = 4096;

bool IsSmall(const Subgraph& subgraph) {
  return subgraph.operations.size() == 1 &&
         std::ranges::all_of(subgraph.operands, [](const NnslOperand& operand) {
           return operand.value.length <= kSmallConstantBytes;
         });
}

}  // namespace

DeviceStep::DeviceStep(const Device& device, Subgraph subgraph,
                       std::span<const uint32_t> input_slots, std::string name, Preparer& preparer)
    : device_(device),
      subgraph_(std::move(subgraph)),
      name_(std::move(name)),
      preparer_(preparer),
      capacity_(IsSmall(subgraph_) ? kRecentKeysOfSmallStep : kRecentKeys) {
  for (const uint32_t slot : input_slots) inputs_.push_back({slot});
  // An operation with such parameters is alone in its step.
  const NnslGraph graph = subgraph_.View();
  const Operation first = Graph(graph).operation(0);
  for (int position = 0; position < first.input_count(); ++position) {
    if (!IsRunTimeParameter(first, position)) continue;
    const Operand operand = first.input(position);
    const auto input = std::ranges::lower_bound(subgraph_.inputs, operand.index());
    inputs_[input - subgraph_.inputs.begin()].parameter_bytes =
        LayoutOf(operand.type()).element_bytes;
    has_parameters_ = true;
  }
}

void DeviceStep::WriteKey(std::span<const Tensor> slots, std::string& key) const {
  key.clear();
  for (const Input& input : inputs_) {
    const Tensor& tensor = slots[input.slot];
    key.push_back(static_cast<char>(tensor.omitted ? kMaxRank + 1 : tensor.shape.rank));
    if (tensor.omitted) continue;
    key.append(reinterpret_cast<const char*>(tensor.shape.extents),
               tensor.shape.rank * sizeof(int32_t));
    if (input.parameter_bytes == 0) continue;
    key.append(static_cast<const char*>(tensor.buffer.bytes.data),
               tensor.shape.count() * input.parameter_bytes);
  }
}

absl::StatusOr<std::shared_ptr<const Specialization>> DeviceStep::Specialize(
    std::span<const Tensor> slots, const std::string& key, NnslDeadline deadline,
    Culprit& culprit) const {
  // Held while preparing, so that threads that meet a new key together prepare it once.
  const std::lock_guard lock(mutex_);
  if (const auto found = recent_.find(key); found != recent_.end()) {
    found->second.last_use = ++uses_;
    return found->second.specialization;
  }

  auto made = std::make_shared<Specialization>();
  made->key = key;
  absl::Status valid = BindInputs(slots, *made);
  if (valid.ok()) valid = InferAllShapes(*made);
  // As on Android, operands that turn out not to fit their operation fail the computation.
  if (ToResultCode(valid) == ANEURALNETWORKS_BAD_DATA) return OpFailed(valid.message());
  culprit = &device_;
  NNSL_RETURN_IF_ERROR(valid);
  NNSL_ASSIGN_OR_RETURN(made->program,
                        preparer_.Prepare(device_, made->graph, name_ + key, deadline));
  culprit = nullptr;

  if (recent_.size() == capacity_) {
    const auto last_use = [](const auto& entry) { return entry.second.last_use; };
    recent_.erase(std::ranges::min_element(recent_, {}, last_use));
  }
  recent_.emplace(key, Recent{made, ++uses_});
  return made;
}

absl::Status DeviceStep::BindInputs(std::span<const Tensor> slots, Specialization& made) const {
  made.operands = subgraph_.operands;
  for (size_t position = 0; position < inputs_.size(); ++position) {
    const uint32_t index = subgraph_.inputs[position];
    const auto [slot, parameter_bytes] = inputs_[position];
    const Tensor& tensor = slots[slot];
    NnslOperand& operand = made.operands[index];
    if (tensor.omitted) {
      operand.lifetime = NNSL_OMITTED;
      continue;
    }
    if (!Merge(operand.shape, tensor.shape)) {
      return BadData("operand ", subgraph_.origins[index], " has shape ", tensor.shape,
                     ", and the model declares ", Shape(operand.shape));
    }
    operand.shape = tensor.shape;
    if (parameter_bytes == 0) {
      made.inputs.push_back(index);
      made.input_slots.push_back(slot);
      continue;
    }
    const auto* bytes = static_cast<const std::byte*>(tensor.buffer.bytes.data);
    auto& value =
        made.parameters.emplace_back(bytes, bytes + tensor.shape.count() * parameter_bytes);
    operand.lifetime = NNSL_CONSTANT;
    operand.value = {.data = value.data(), .length = value.size(), .fd = -1};
  }
  made.graph = subgraph_.View();
  made.graph.operands = made.operands.data();
  made.graph.inputs = made.inputs.data();
  made.graph.input_count = static_cast<uint32_t>(made.inputs.size());
  return absl::OkStatus();
}

absl::Status DeviceStep::InferAllShapes(Specialization& made) const {
  std::vector<Shape> shapes;
  for (uint32_t index = 0; index < made.graph.operation_count; ++index) {
    const Operation operation = Graph(made.graph).operation(index);
    shapes.assign(operation.output_count(), Shape::UnknownRank());
    NNSL_RETURN_IF_ERROR(InferOutputs(made.graph, index, shapes));
    for (int position = 0; position < operation.output_count(); ++position) {
      const Operand output = operation.output(position);
      const std::optional<Shape> merged = Merge(output.shape(), shapes[position]);
      if (!merged) {
        return BadData(Describe(operation), ": output ", position, " has shape ", shapes[position],
                       ", and the model declares ", output.shape());
      }
      // A declared extent that depends on the data is only a guess, which a driver must not trust.
      made.operands[output.index()].shape =
          IsDefined(operation.code()) ? shapes[position] : *merged;
    }
  }
  for (const uint32_t output : subgraph_.outputs) {
    made.output_shapes.emplace_back(made.operands[output].shape);
  }
  return absl::OkStatus();
}

absl::Status DeviceStep::InferOutputs(const NnslGraph& graph, uint32_t index,
                                      std::span<Shape> shapes) const {
  const Operation operation = Graph(graph).operation(index);
  if (IsDefined(operation.code())) return InferShapes(operation, shapes);
  const NnslShapeTable* table = device_.driver().shapes;
  if (table == nullptr) return absl::OkStatus();
  std::vector<NnslShape> answers(shapes.begin(), shapes.end());
  NNSL_RETURN_IF_ERROR(device_.Call(table->infer, device_.handle(), &graph, index, answers.data()));
  for (int position = 0; position < operation.output_count(); ++position) {
    shapes[position] = answers[position];
    if (!LayoutOf(operation.output(position).type()).Admits(shapes[position])) {
      return OpFailed(device_.name(), ": ", Describe(operation), " gets an impossible shape");
    }
  }
  return absl::OkStatus();
}

}  // namespace nnsl::sl
