// Turns one subgraph of a .tflite file, with given input shapes, into stages of NNAPI models.
#ifndef NNSL_CLIENTS_TFLITE_IMPORTER_H_
#define NNSL_CLIENTS_TFLITE_IMPORTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/tflite/file/model_file.h"
#include "clients/tflite/stage.h"

namespace nnsl::tflite {

// An input or output as the caller holds it.
struct Port {
  Shape shape;  // In the caller's order of axes.
  bool channels_first = false;
};

// The permutation that takes a channels-last tensor to channels-first, and its inverse.
Integers ToChannelsFirst(int64_t rank);
Integers ToChannelsLast(int64_t rank);

struct ImportRequest {
  int64_t subgraph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // Their shapes are not read.
  bool relaxed = false;
};

// Takes a stage, and returns its answer, or nothing to end the import there.
using StageTaker = absl::FunctionRef<std::optional<std::string>(Stage)>;

// Hands over each stage in turn, up to the last. The same answers always lead to the same stages.
void Import(const ModelFile& file, const ImportRequest& request, StageTaker take);

bool IsSupported(const char* operator_name);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_IMPORTER_H_
