#include "sl/cache/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <span>

namespace nnsl::sl {

struct Digest::State {
  XXH3_state_t hash;
};

Digest::Digest() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->hash); }

Digest::~Digest() = default;

Digest& Digest::AddBytes(const void* data, size_t length) {
  AddNumbers(uint64_t{length});
  Update(data, length);
  return *this;
}

Digest& Digest::AddStructure(const NnslGraph& graph) {
  const auto add_array = [this](const auto* elements, size_t count) {
    AddBytes(elements, count * sizeof *elements);
  };
  AddNumbers(graph.operand_count, graph.operation_count, graph.relaxed);
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    AddNumbers(operand.type, operand.lifetime, operand.shape.rank, operand.scale,
               operand.zero_point, operand.per_channel.channelDim);
    add_array(operand.shape.extents, std::max(operand.shape.rank, 0));
    add_array(operand.per_channel.scales, operand.per_channel.scaleCount);
    AddBytes(operand.extension_data, operand.extension_data_length);
  }
  for (const NnslOperation& operation : std::span(graph.operations, graph.operation_count)) {
    AddNumbers(operation.type, operation.number);
    add_array(operation.inputs, operation.input_count);
    add_array(operation.outputs, operation.output_count);
  }
  add_array(graph.inputs, graph.input_count);
  add_array(graph.outputs, graph.output_count);
  for (const NnslExtensionPrefix& extension : std::span(graph.extensions, graph.extension_count)) {
    AddText(extension.name).AddNumbers(extension.prefix);
  }
  return *this;
}

Digest& Digest::AddConstants(const NnslGraph& graph) {
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    AddBytes(operand.value.data, operand.value.length);
  }
  return *this;
}

std::string Digest::Value() const {
  XXH128_canonical_t value;
  XXH128_canonicalFromHash(&value, XXH3_128bits_digest(&state_->hash));
  return {std::begin(value.digest), std::end(value.digest)};
}

void Digest::Update(const void* data, size_t length) {
  XXH3_128bits_update(&state_->hash, data, length);
}

}  // namespace nnsl::sl
