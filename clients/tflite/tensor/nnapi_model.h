// Writes a graph out as an NNAPI model.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_NNAPI_MODEL_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_NNAPI_MODEL_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "clients/tflite/tensor/graph.h"
#include "nnsl/client.h"

namespace nnsl::tflite {

struct ModelOptions {
  // Constants that lie within `shared_bytes` are passed as parts of `shared_memory`.
  Bytes shared_bytes;
  const ANeuralNetworksMemory* shared_memory = nullptr;
  bool relaxed = false;
  // Names a node's origin, for a message about it. May be empty.
  std::function<std::string(int32_t)> describe_origin;
};

// A finished model. The graph must outlive it.
struct NnapiModel {
  std::vector<NnapiModel> bodies;
  client::Model model{linkedNnApiSupportLibrary()};
  std::vector<int32_t> origins;  // Of each operation.
};

// The function has an input and an output at least, and none of them is empty.
NnapiModel BuildModel(const Function& function, const ModelOptions& options);

// An input for a function that has none of its own, because NNAPI demands one. It is one byte.
Tensor UnusedInput(Graph& graph);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_NNAPI_MODEL_H_
