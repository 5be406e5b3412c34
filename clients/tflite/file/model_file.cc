#include "clients/tflite/file/model_file.h"

#include <algorithm>
#include <utility>

#include "clients/tflite/error.h"

namespace nnsl::tflite {
namespace {

constexpr size_t kAlignment = 16;
constexpr size_t kHeaderLength = 8;  // The root's offset and the identifier.
constexpr uint32_t kFormatVersion = 3;

void VerifyFlatbuffer(std::span<const std::byte> bytes) {
  Require(bytes.size() >= kHeaderLength && schema::ModelBufferHasIdentifier(bytes.data()),
          "not a TensorFlow Lite model");
  // In a larger file, the rest is weights that follow the flatbuffer.
  const size_t length = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier::Options options;
  options.max_tables = length / sizeof(flatbuffers::uoffset_t);  // One for each reference.
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), length, options);
  Require(schema::VerifyModelBuffer(verifier), "the model is truncated or corrupt");
}

void CheckIndex(int64_t index, size_t count, const char* kind) {
  Require(index >= 0 && std::cmp_less(index, count), "the model is corrupt: it refers to ", kind,
          " ", index, " of ", count);
}

}  // namespace

ModelFile::ModelFile(const std::string& path) {
  try {
    mapping_ = std::make_unique<MappedFile>(path);
    Read(mapping_->bytes());
  } catch (const Error& error) {
    throw error.Within(path);
  }
}

ModelFile::ModelFile(std::span<const std::byte> bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % kAlignment != 0) {
    aligned_copy_.assign(bytes.begin(), bytes.end());
    bytes = aligned_copy_;
  }
  Read(bytes);
}

const schema::Subgraph& ModelFile::subgraph(int64_t index) const {
  CheckIndex(index, subgraph_count(), "subgraph");
  return *model_->subgraphs()->Get(index);
}

std::span<const std::byte> ModelFile::CustomOptions(const schema::Operator& op) const {
  return Locate(op.custom_options(), op.custom_options_offset(), op.custom_options_size());
}

std::span<const std::byte> ModelFile::StoredBytes(const schema::Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};  // By convention, the empty one.
  CheckIndex(tensor.buffer(), ListOf(model_->buffers()).size(), "buffer");
  const schema::Buffer& buffer = *model_->buffers()->Get(tensor.buffer());
  return Locate(buffer.data(), buffer.offset(), buffer.size());
}

void ModelFile::Read(std::span<const std::byte> bytes) {
  VerifyFlatbuffer(bytes);
  bytes_ = bytes;
  model_ = schema::GetModel(bytes.data());
  Require(model_->version() == kFormatVersion, "the model has format version ", model_->version(),
          ", not ", kFormatVersion);
  Require(!ListOf(model_->subgraphs()).empty(), "the model has no subgraph");
  NameOperators();
  CheckIndices();
}

void ModelFile::NameOperators() {
  for (const schema::OperatorCode* code : ListOf(model_->operator_codes())) {
    const auto builtin =
        std::max(code->builtin(), static_cast<schema::Builtin>(code->small_builtin()));
    const char* name = builtin == schema::Builtin::CUSTOM ? TextOf(code->custom_name())
                                                          : schema::EnumNameBuiltin(builtin);
    if (*name == '\0') {
      invented_names_.push_back(
          std::make_unique<std::string>(absl::StrCat("BUILTIN_", static_cast<int32_t>(builtin))));
      name = invented_names_.back()->c_str();
    }
    operator_names_.push_back(name);
  }
}

void ModelFile::CheckIndices() const {
  // Tables can share one list, so a small file could otherwise take quadratic time.
  size_t indices_left = bytes_.size();
  const auto check_tensors = [&](const auto* list, const schema::Subgraph& graph, bool optional) {
    for (const int32_t index : ListOf(list)) {
      Require(indices_left-- > 0, "the model is corrupt: it has more operands than bytes");
      if (!optional || index != -1) CheckIndex(index, ListOf(graph.tensors()).size(), "tensor");
    }
  };
  for (const schema::Subgraph* graph : *model_->subgraphs()) {
    check_tensors(graph->inputs(), *graph, false);
    check_tensors(graph->outputs(), *graph, false);
    for (const schema::Tensor* tensor : ListOf(graph->tensors())) StoredBytes(*tensor);
    for (const schema::Operator* op : ListOf(graph->operators())) {
      CheckIndex(op->code_index(), operator_names_.size(), "operator code");
      check_tensors(op->inputs(), *graph, true);
      check_tensors(op->outputs(), *graph, false);
    }
  }
  for (const schema::Signature* signature : signatures()) {
    CheckIndex(signature->subgraph(), subgraph_count(), "subgraph");
  }
}

std::span<const std::byte> ModelFile::Locate(const flatbuffers::Vector<uint8_t>* inside,
                                             uint64_t offset, uint64_t size) const {
  if (offset <= 1) return std::as_bytes(std::span(ListOf(inside).data(), ListOf(inside).size()));
  Require(offset <= bytes_.size() && size <= bytes_.size() - offset,
          "the model is truncated: it has ", bytes_.size(), " bytes, and refers to ", size,
          " at offset ", offset);
  return bytes_.subspan(offset, size);
}

}  // namespace nnsl::tflite
