#include "hal/ops/examples/example_graph.h"

#include <algorithm>
#include <utility>

#include "hal/ops/storage.h"

namespace nnsl::examples {
namespace {

constexpr int kUsualRank = 4;

Value DeclareSlot(const Slot& slot, Type main) {
  const auto fits = [&](const TypeInfo& info) { return slot.type(main, info.type); };
  const Type type = slot.type(main, main) ? main : std::ranges::find_if(AllTypes(), fits)->type;
  Value value(type, {}, {});
  if (IsTensor(type)) {
    value.shape.rank = std::clamp(kUsualRank, slot.min_rank, slot.max_rank);
    std::ranges::fill(value.shape, kUnknown);
  }
  if (IsQuantized(type) && type != Type::kInt8PerChannel) {
    constexpr Quantization kAny = {0.5F, 0};
    const Quantization required =
        slot.quantization ? slot.quantization->required(kAny, type) : kAny;
    value.scale = required.scale;
    value.zero_point = required.zero_point;
  }
  return value;
}

}  // namespace

std::vector<std::byte> Encode(const Value& value) {
  std::vector<double> elements = value.elements;
  elements.resize(value.shape.count());
  return VisitStorage(value.type, [&]<typename Element>(Element) {
    const std::vector<Element> stored(elements.begin(), elements.end());
    const std::span bytes = std::as_bytes(std::span(stored));
    return std::vector(bytes.begin(), bytes.end());
  });
}

std::vector<double> Decode(Type type, std::span<const std::byte> bytes) {
  return VisitStorage(type, [&]<typename Element>(Element) {
    std::vector<Element> stored(bytes.size() / sizeof(Element));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(stored)).begin());
    return std::vector<double>(stored.begin(), stored.end());
  });
}

ExampleGraph::ExampleGraph(const Example& example) {
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  for (const Value& input : example.inputs) {
    const bool is_known =
        input.shape.is_known() && (input.shape.rank > 0 || !input.elements.empty());
    inputs.push_back(AddOperand(input, input.omitted ? NNSL_OMITTED
                                       : is_known    ? NNSL_CONSTANT
                                                     : NNSL_INPUT));
  }
  for (const Value& output : example.outputs) outputs.push_back(AddOperand(output, NNSL_OUTPUT));
  AddOperation(example.code, std::move(inputs), std::move(outputs));
  operations_[0].number = 7;
}

uint32_t ExampleGraph::AddOperand(const Value& value, NnslLifetime lifetime) {
  const auto index = static_cast<uint32_t>(operands_.size());
  const std::vector<float>& scales = scales_.emplace_back(value.channel_scales);
  NnslOperand& operand = operands_.emplace_back(NnslOperand{
      .type = static_cast<int32_t>(value.type),
      .lifetime = lifetime,
      .shape = value.shape,
      .scale = value.scale,
      .zero_point = value.zero_point,
      .per_channel = {value.channel_axis, static_cast<uint32_t>(scales.size()), scales.data()},
      .value = {.fd = -1}});
  if (lifetime == NNSL_CONSTANT) {
    std::vector<std::byte>& bytes = constants_.emplace_back(Encode(value));
    operand.value = {bytes.data(), bytes.size(), -1};
  }
  if (lifetime == NNSL_INPUT) inputs_.push_back(index);
  if (lifetime == NNSL_OUTPUT) outputs_.push_back(index);
  Refresh();
  return index;
}

void ExampleGraph::AddOperation(int32_t code, std::vector<uint32_t> inputs,
                                std::vector<uint32_t> outputs) {
  const std::vector<uint32_t>& in = lists_.emplace_back(std::move(inputs));
  const std::vector<uint32_t>& out = lists_.emplace_back(std::move(outputs));
  operations_.push_back({code, static_cast<uint32_t>(operations_.size()),
                         static_cast<uint32_t>(in.size()), static_cast<uint32_t>(out.size()),
                         in.data(), out.data()});
  Refresh();
}

void ExampleGraph::Refresh() {
  static constexpr NnslExtensionPrefix kExtension = {NNSL_EXTENSION_NAME, NNSL_EXTENSION_PREFIX};
  graph_ = {.size = sizeof(NnslGraph),
            .operands = operands_.data(),
            .operations = operations_.data(),
            .inputs = inputs_.data(),
            .outputs = outputs_.data(),
            .extensions = &kExtension,
            .operand_count = static_cast<uint32_t>(operands_.size()),
            .operation_count = static_cast<uint32_t>(operations_.size()),
            .input_count = static_cast<uint32_t>(inputs_.size()),
            .output_count = static_cast<uint32_t>(outputs_.size()),
            .extension_count = 1};
}

Example Declare(const Definition& definition, const Signature& signature, Type main) {
  Example example = {definition.id.code};
  for (const Slot& slot : signature.inputs) example.inputs.push_back(DeclareSlot(slot, main));
  for (const Slot& slot : signature.outputs) {
    Value& output = example.outputs.emplace_back(DeclareSlot(slot, main));
    if (IsTensor(output.type)) output.shape = Shape::UnknownRank();
  }
  return example;
}

}  // namespace nnsl::examples
