#include "clients/tflite/tensor/folding.h"

#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/nnapi_model.h"

namespace nnsl::tflite {
namespace {

// What a compilation costs, in the steps of Graph::Spend.
constexpr size_t kStepsPerFold = 256;

template <typename T>
std::span<const T> ElementsOf(Tensor tensor) {
  Require(tensor->is_static, "the operand ", tensor.type(),
          " decides a shape or is an option, so it must not depend on the values of the inputs");
  Fold({tensor});
  return {reinterpret_cast<const T*>(tensor->data.data()), static_cast<size_t>(tensor.count())};
}

template <typename T>
Integers Saturated(std::span<const T> values) {
  Integers result(values.size());
  std::ranges::transform(values, result.begin(), [](int64_t value) {
    return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  });
  return result;
}

void RequireOneElement(Tensor tensor) {
  Require(tensor.count() == 1, "expected one value, not ", tensor.type());
}

}  // namespace

void Fold(const Tensors& tensors) {
  Tensors results;
  for (const Node* node : NodesFor(tensors)) {
    results.insert(results.end(), node->outputs.begin(), node->outputs.end());
  }
  if (results.empty()) return;
  Graph& graph = results.front().graph();
  graph.Spend(kStepsPerFold);
  std::vector<std::span<std::byte>> buffers;
  for (const Tensor result : results) buffers.push_back(graph.Allocate(result.type().byte_count()));

  const NnapiModel built = BuildModel({{UnusedInput(graph)}, results}, {});
  client::Compilation compilation(built.model, "reference");
  CheckResult(compilation.Finish());
  client::Execution execution(compilation);
  const uint8_t unused = 0;
  execution.SetInput(0, &unused, sizeof unused);
  for (size_t i = 0; i < buffers.size(); ++i) {
    execution.SetOutput(i, buffers[i].data(), buffers[i].size());
  }
  CheckResult(execution.Compute());

  for (size_t i = 0; i < results.size(); ++i) {
    results[i]->producer = nullptr;
    results[i]->data = buffers[i];
  }
}

void FoldIndices(const Tensors& outputs) {
  Tensors indices;
  for (const Node* node : NodesFor(outputs)) {
    for (const Tensor result : node->outputs) {
      const bool is_index = result.format().is_wide_integer() || result.format() == kBool;
      if (is_index && result->is_static) indices.push_back(result);
    }
  }
  Fold(indices);
}

Integers IntegersOf(Tensor tensor) {
  switch (tensor.element()) {
    case Element::kInt32:
      return Saturated(ElementsOf<int32_t>(tensor));
    case Element::kInt64:
      return Saturated(ElementsOf<int64_t>(tensor));
    case Element::kBool:
      return Saturated(ElementsOf<uint8_t>(tensor));
    default:
      Refuse("expected integers, not ", tensor.type());
  }
}

int64_t IntegerOf(Tensor tensor) {
  RequireOneElement(tensor);
  return IntegersOf(tensor).front();
}

float FloatOf(Tensor tensor) {
  RequireOneElement(tensor);
  return ElementsOf<float>(ToFloat(tensor)).front();
}

}  // namespace nnsl::tflite
