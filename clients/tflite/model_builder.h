// Writes small .tflite files, for tests that must not need TensorFlow.
#ifndef NNSL_CLIENTS_TFLITE_MODEL_BUILDER_H_
#define NNSL_CLIENTS_TFLITE_MODEL_BUILDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "clients/tflite/schema_generated.h"

namespace nnsl::tflite {

// A tensor, with values if it is a constant or a test's data.
struct TensorSpec {
  schema::TensorType type = schema::TensorType::FLOAT32;
  std::vector<int32_t> shape;
  std::vector<double> values;  // As they are stored.
  std::vector<float> scales;
  int64_t zero_point = 0;
  bool is_variable = false;
  std::string name;
  std::function<flatbuffers::Offset<schema::Sparsity>(flatbuffers::FlatBufferBuilder&)> sparsity;

  std::vector<uint8_t> Encode() const;
};

// The values in bytes of that type. The reverse of TensorSpec::Encode.
std::vector<double> Decode(schema::TensorType type, const void* data, size_t length);

// Writes an operator's options: Options(schema::CreateSoftmaxOptions, 1.0f).
using OptionsWriter = std::function<std::pair<schema::Options, flatbuffers::Offset<void>>(
    flatbuffers::FlatBufferBuilder&)>;

template <typename Table, typename... Fields>
OptionsWriter Options(flatbuffers::Offset<Table> (*create)(flatbuffers::FlatBufferBuilder&,
                                                           Fields...),
                      std::type_identity_t<Fields>... fields) {
  return [=](flatbuffers::FlatBufferBuilder& builder) {
    const schema::Options kind = schema::OptionsTraits<Table>::enum_value;
    return std::pair(kind, create(builder, fields...).Union());
  };
}

class ModelBuilder {
 public:
  using Indices = std::vector<int32_t>;

  // Each adds to the current subgraph. Those that add a tensor return its index.
  int32_t Input(TensorSpec spec);
  int32_t Tensor(const TensorSpec& spec);  // A constant, if it has values.
  // A name that no built-in operator has makes a custom one.
  void Operator(const std::string& name, const Indices& inputs, const Indices& outputs,
                const OptionsWriter& options = {}, const std::vector<uint8_t>& custom_options = {});
  // An operator with one new output, which is returned.
  int32_t Apply(const std::string& name, const Indices& inputs, TensorSpec output = {},
                const OptionsWriter& options = {});

  // Ends the current subgraph. In a signature, its inputs are "x0", ... and its outputs "y0", ...
  void EndSubgraph(const Indices& outputs, const std::string& signature = "");

  // Has constants that are added from now on follow the flatbuffer, as in files above 2 GiB.
  void StoreWeightsOutside() { outside_ = true; }

  std::vector<uint8_t> Finish();

 private:
  template <typename Table>
  using Offsets = std::vector<flatbuffers::Offset<Table>>;

  uint32_t AddBuffer(const std::vector<uint8_t>& bytes);

  flatbuffers::FlatBufferBuilder builder_;
  Offsets<schema::Buffer> buffers_{schema::CreateBuffer(builder_)};
  Offsets<schema::OperatorCode> codes_;
  std::map<std::string, uint32_t> code_indices_;
  Offsets<schema::Subgraph> subgraphs_;
  Offsets<schema::Signature> signatures_;
  Offsets<schema::Tensor> tensors_;
  Offsets<schema::Operator> operators_;
  Indices inputs_;
  bool outside_ = false;
  std::vector<uint8_t> trailer_;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_MODEL_BUILDER_H_
