#include "clients/tflite/model_builder.h"

#include <cstring>
#include <span>

namespace nnsl::tflite {
namespace {

// Where weights that follow the flatbuffer begin. The flatbuffer is padded to this length.
constexpr size_t kTrailerOffset = 1 << 16;

// Calls `body` with a value of the C++ type that stores the elements.
template <typename Body>
void WithStorage(schema::TensorType type, const Body& body) {
  using enum schema::TensorType;
  switch (type) {
    case FLOAT32:
      return body(float{});
    case INT32:
      return body(int32_t{});
    case INT64:
      return body(int64_t{});
    case INT16:
      return body(int16_t{});
    case FLOAT16:
      return body(uint16_t{});  // The bits.
    case INT8:
      return body(int8_t{});
    default:
      return body(uint8_t{});
  }
}

schema::Builtin FindBuiltin(const std::string& name) {
  for (const schema::Builtin builtin : schema::EnumValuesBuiltin()) {
    if (name == schema::EnumNameBuiltin(builtin)) return builtin;
  }
  return schema::Builtin::CUSTOM;
}

}  // namespace

std::vector<uint8_t> TensorSpec::Encode() const {
  std::vector<uint8_t> bytes;
  WithStorage(type, [&]<typename T>(T) {
    for (const double value : values) {
      const auto stored = static_cast<T>(value);
      bytes.resize(bytes.size() + sizeof stored);
      std::memcpy(&bytes[bytes.size() - sizeof stored], &stored, sizeof stored);
    }
  });
  return bytes;
}

std::vector<double> Decode(schema::TensorType type, const void* data, size_t length) {
  std::vector<double> values;
  WithStorage(type, [&]<typename T>(T) {
    const std::span stored(static_cast<const T*>(data), length / sizeof(T));
    values.assign(stored.begin(), stored.end());
  });
  return values;
}

int32_t ModelBuilder::Input(TensorSpec spec) {
  spec.values.clear();
  return inputs_.emplace_back(Tensor(spec));
}

int32_t ModelBuilder::Tensor(const TensorSpec& spec) {
  const uint32_t buffer = spec.values.empty() ? 0 : AddBuffer(spec.Encode());
  const std::vector<int64_t> zero_points(spec.scales.size(), spec.zero_point);
  const auto quantization = schema::CreateQuantizationDirect(builder_, &spec.scales, &zero_points);
  const auto sparsity = spec.sparsity ? spec.sparsity(builder_) : 0;
  tensors_.push_back(schema::CreateTensorDirect(builder_, &spec.shape, spec.type, buffer,
                                                spec.name.c_str(), quantization, spec.is_variable,
                                                sparsity));
  return static_cast<int32_t>(tensors_.size()) - 1;
}

void ModelBuilder::Operator(const std::string& name, const Indices& inputs, const Indices& outputs,
                            const OptionsWriter& options,
                            const std::vector<uint8_t>& custom_options) {
  const auto [code, is_new] = code_indices_.try_emplace(name, codes_.size());
  if (is_new) {
    codes_.push_back(
        schema::CreateOperatorCodeDirect(builder_, 0, name.c_str(), 1, FindBuiltin(name)));
  }
  const auto [kind, table] = options ? options(builder_) : OptionsWriter::result_type();
  operators_.push_back(schema::CreateOperatorDirect(builder_, code->second, &inputs, &outputs, kind,
                                                    table, &custom_options));
}

int32_t ModelBuilder::Apply(const std::string& name, const Indices& inputs, TensorSpec output,
                            const OptionsWriter& options) {
  output.values.clear();
  const int32_t result = Tensor(output);
  Operator(name, inputs, {result}, options);
  return result;
}

void ModelBuilder::EndSubgraph(const Indices& outputs, const std::string& signature) {
  const auto aliases = [&](const std::string& prefix, const Indices& tensors) {
    Offsets<schema::Alias> list;
    for (const int32_t tensor : tensors) {
      const std::string name = prefix + std::to_string(list.size());
      list.push_back(schema::CreateAliasDirect(builder_, name.c_str(), tensor));
    }
    return list;
  };
  if (!signature.empty()) {
    const auto in = aliases("x", inputs_);
    const auto out = aliases("y", outputs);
    signatures_.push_back(
        schema::CreateSignatureDirect(builder_, &in, &out, signature.c_str(), subgraphs_.size()));
  }
  subgraphs_.push_back(
      schema::CreateSubgraphDirect(builder_, &tensors_, &inputs_, &outputs, &operators_));
  tensors_.clear();
  operators_.clear();
  inputs_.clear();
}

std::vector<uint8_t> ModelBuilder::Finish() {
  schema::FinishModelBuffer(builder_, schema::CreateModelDirect(builder_, 3, &codes_, &subgraphs_,
                                                                &buffers_, &signatures_));
  std::vector<uint8_t> file(builder_.GetBufferPointer(),
                            builder_.GetBufferPointer() + builder_.GetSize());
  if (!trailer_.empty()) {
    file.resize(kTrailerOffset);
    file.insert(file.end(), trailer_.begin(), trailer_.end());
  }
  return file;
}

uint32_t ModelBuilder::AddBuffer(const std::vector<uint8_t>& bytes) {
  if (outside_) {
    buffers_.push_back(
        schema::CreateBuffer(builder_, 0, kTrailerOffset + trailer_.size(), bytes.size()));
    trailer_.insert(trailer_.end(), bytes.begin(), bytes.end());
  } else {
    buffers_.push_back(schema::CreateBufferDirect(builder_, &bytes));
  }
  return buffers_.size() - 1;
}

}  // namespace nnsl::tflite
