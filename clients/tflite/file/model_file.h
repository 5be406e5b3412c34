// A .tflite file whose structure has been checked.
#ifndef NNSL_CLIENTS_TFLITE_FILE_MODEL_FILE_H_
#define NNSL_CLIENTS_TFLITE_FILE_MODEL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "clients/tflite/file/mapped_file.h"
#include "clients/tflite/schema_generated.h"

namespace nnsl::tflite {

// A flatbuffer leaves empty strings and vectors out. These give such a field as empty.
inline const char* TextOf(const flatbuffers::String* text) {
  return text == nullptr ? "" : text->c_str();
}
template <typename Element>
const flatbuffers::Vector<Element>& ListOf(const flatbuffers::Vector<Element>* list) {
  static constexpr flatbuffers::uoffset_t kEmpty[2] = {};
  return list != nullptr ? *list : *reinterpret_cast<const flatbuffers::Vector<Element>*>(kEmpty);
}

// Every offset in it stays within the file. So does every index of a tensor, a buffer, an operator
// code or a signature's subgraph. Nothing is known yet about types, shapes and options.
class ModelFile {
 public:
  explicit ModelFile(const std::string& path);
  // The bytes must outlive this object.
  explicit ModelFile(std::span<const std::byte> bytes);

  // Null if the model came from memory.
  const MappedFile* mapping() const { return mapping_.get(); }

  size_t subgraph_count() const { return model_->subgraphs()->size(); }
  // Refuses an index that is out of range.
  const schema::Subgraph& subgraph(int64_t index) const;
  const auto& signatures() const { return ListOf(model_->signatures()); }

  // "CONV_2D", or a custom operator's own name.
  const char* OperatorName(const schema::Operator& op) const {
    return operator_names_[op.code_index()];
  }
  std::span<const std::byte> CustomOptions(const schema::Operator& op) const;

  // A tensor's bytes as they are stored. Empty unless it is a constant.
  std::span<const std::byte> StoredBytes(const schema::Tensor& tensor) const;

 private:
  void Read(std::span<const std::byte> bytes);
  void NameOperators();
  void CheckIndices() const;
  std::span<const std::byte> Locate(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                                    uint64_t size) const;

  std::unique_ptr<MappedFile> mapping_;
  std::vector<std::byte> aligned_copy_;
  std::span<const std::byte> bytes_;
  const schema::Model* model_ = nullptr;
  std::vector<const char*> operator_names_;
  std::vector<std::unique_ptr<std::string>> invented_names_;  // Of codes newer than the schema.
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_FILE_MODEL_FILE_H_
