#include "sl/cache/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "hal/host/host.h"

namespace nnsl::sl {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;
// Less is hashed sooner than a thread wakes.
constexpr size_t kBytesWorthSharing = size_t{2} << 20;

struct Pieces {
  std::vector<std::string_view> bytes;
  std::vector<XXH128_hash_t> hashes;

  static void Hash(void* context, size_t index, uint32_t /*thread*/) {
    auto& self = *static_cast<Pieces*>(context);
    self.hashes[index] = XXH3_128bits(self.bytes[index].data(), self.bytes[index].size());
  }
};

}  // namespace

struct Digest::State {
  XXH3_state_t hash;
};

Digest::Digest() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->hash); }

Digest::~Digest() = default;

Digest& Digest::AddBytes(const void* data, size_t length) {
  AddNumbers(uint64_t{length});
  if (length > 0) Update(data, length);
  return *this;
}

Digest& Digest::AddBlocks(std::span<const std::string_view> blocks) {
  Pieces pieces;
  size_t total = 0;
  for (const std::string_view block : blocks) {
    AddNumbers(uint64_t{block.size()});
    total += block.size();
    for (size_t begin = 0; begin < block.size(); begin += kPieceBytes) {
      pieces.bytes.push_back(block.substr(begin, kPieceBytes));
    }
  }
  const size_t count = pieces.bytes.size();
  pieces.hashes.resize(count);
  if (total >= kBytesWorthSharing) {
    Host().parallel_for(count, Pieces::Hash, &pieces);
  } else {
    for (size_t index = 0; index < count; ++index) Pieces::Hash(&pieces, index, 0);
  }
  return AddBytes(pieces.hashes.data(), count * sizeof(XXH128_hash_t));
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
  std::vector<std::string_view> values;
  values.reserve(graph.operand_count);
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    values.emplace_back(static_cast<const char*>(operand.value.data), operand.value.length);
  }
  return AddBlocks(values);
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
