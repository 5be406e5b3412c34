#include "testing/models/model_check.h"

#include <algorithm>
#include <utility>

#include "nnsl/runtime.h"

namespace nnsl::tflite {

using enum schema::TensorType;

TensorSpec F32(Extents shape, Values values) {
  return {FLOAT32, std::move(shape), std::move(values)};
}
TensorSpec I32(Extents shape, Values values) {
  return {INT32, std::move(shape), std::move(values)};
}
TensorSpec I64(Extents shape, Values values) {
  return {INT64, std::move(shape), std::move(values)};
}
TensorSpec Bool(Extents shape, Values values) {
  return {BOOL, std::move(shape), std::move(values)};
}
TensorSpec S8(std::vector<float> scales, int zero_point, Extents shape, Values values) {
  return {INT8, std::move(shape), std::move(values), std::move(scales), zero_point};
}

BuiltModel::BuiltModel(std::vector<uint8_t> file) : file_(std::move(file)) {
  session_.SetDrivers("reference");
  session_.LoadMemory(file_.data(), file_.size());
}

std::vector<Values> BuiltModel::Run(const std::vector<TensorSpec>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) session_.ResizeInput(i, inputs[i].shape);
  session_.Prepare();
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::ranges::copy(inputs[i].Encode(), ElementsOf<uint8_t>(session_.input(i)).begin());
  }
  session_.Run();
  std::vector<Values> outputs(session_.output_count());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = ValuesOf(session_.output(i));
  return outputs;
}

std::string BuiltModel::Failure(const std::vector<TensorSpec>& inputs) {
  try {
    Run(inputs);
    return "";
  } catch (const SessionError& error) {
    return error.what();
  }
}

std::vector<std::string> BuiltModel::Operations() {
  const NnslPlacement* placements = nullptr;
  uint32_t count = 0;
  nnsl_get_placements(session_.Internals().compilation, &placements, &count);
  std::vector<std::string> names(count);
  for (uint32_t i = 0; i < count; ++i) names[i] = placements[i].name;
  return names;
}

Values ValuesOf(const NnslTensorInfo& tensor) {
  // In the order of NnslElementType.
  constexpr schema::TensorType kTypes[] = {UINT8, FLOAT32, FLOAT16, INT8, UINT8,
                                           INT16, INT32,   INT64,   BOOL};
  return Decode(kTypes[tensor.type], tensor.data, tensor.length);
}

}  // namespace nnsl::tflite
