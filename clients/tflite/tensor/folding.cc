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
  Settle({tensor});
  return {reinterpret_cast<const T*>(tensor->data.data()), static_cast<size_t>(tensor.count())};
}

Integers WideIntegersOf(Tensor tensor) {
  const auto widened = [](auto values) { return Integers(values.begin(), values.end()); };
  switch (tensor.element()) {
    case Element::kInt32:
      return widened(ElementsOf<int32_t>(tensor));
    case Element::kInt64:
      return widened(ElementsOf<int64_t>(tensor));
    case Element::kBool:
      return widened(ElementsOf<uint8_t>(tensor));
    default:
      Refuse("expected integers, not ", tensor.type());
  }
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
  int64_t bytes = 0;
  for (const Tensor result : results) bytes += result.type().byte_count();
  graph.RequireRoom(bytes);  // Before any of it is spent.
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

void Settle(const Tensors& tensors, const Tensors& kept) {
  const auto unknown = std::ranges::find(tensors, false, [](Tensor x) { return x->is_static; });
  if (unknown != tensors.end()) unknown->graph().Reveal(tensors, kept);
  Fold(tensors);
}

Integers IntegersOf(Tensor tensor) {
  Integers values = WideIntegersOf(tensor);
  std::ranges::for_each(values, ToInt32);
  return values;
}

Integers BoundsOf(Tensor tensor) {
  Integers values = WideIntegersOf(tensor);
  for (int64_t& value : values) value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  return values;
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
