// Turns one subgraph of a .tflite file, with given input shapes, into an NNAPI model.
#ifndef NNSL_CLIENTS_TFLITE_IMPORTER_H_
#define NNSL_CLIENTS_TFLITE_IMPORTER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/graph.h"
#include "clients/tflite/tensor/nnapi_model.h"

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

struct StateInfo {
  std::string name;  // The same for every import of the file.
  Bytes initial;
};

// The NNAPI model's inputs are the subgraph's that are not empty, then the state, and then one
// unused byte if there would otherwise be none. Its outputs are the subgraph's that are not empty,
// and then the state for the next run. The file must outlive it.
struct ImportedModel {
  std::unique_ptr<Graph> graph;
  NnapiModel nnapi;
  std::vector<Shape> output_shapes;
  std::vector<StateInfo> state;
};

ImportedModel Import(const ModelFile& file, const ImportRequest& request);

bool IsSupported(const char* operator_name);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_IMPORTER_H_
