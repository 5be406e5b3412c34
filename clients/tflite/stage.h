// What the importer makes of a file: one NNAPI model, or several that run one after another.
//
// Every NNAPI model here has static shapes. Where a shape depends on the values of the inputs, a
// stage ends by computing the numbers that decide it: its answer. The stages that follow are
// imported for that answer, and serve every run that gives the same one.
#ifndef NNSL_CLIENTS_TFLITE_STAGE_H_
#define NNSL_CLIENTS_TFLITE_STAGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clients/tflite/tensor/graph.h"
#include "clients/tflite/tensor/nnapi_model.h"
#include "clients/tflite/variables.h"

namespace nnsl::tflite {

// Where the bytes of one of an NNAPI model's inputs or outputs are.
struct Place {
  enum class Kind {
    kInput,      // Of the subgraph.
    kOutput,     // Of the subgraph.
    kState,      // One of Stage::state, as the last run left it.
    kNextState,  // The same for the next run.
    kBuffer,     // One of Stage::buffer_lengths, of this stage or an earlier one.
  };
  Kind kind;
  size_t index = 0;
  size_t stage = 0;  // A buffer's, counted from the first of the run.
};

struct StateInfo {
  std::string name;  // The same for every import of the file.
  Bytes initial;
};

// A buffer to fill with random numbers before the stage runs.
struct DrawInfo {
  Noise noise;
  size_t buffer;
};

// The file must outlive it.
struct Stage {
  std::shared_ptr<const Graph> graph;
  NnapiModel nnapi;
  std::vector<Place> inputs;  // In the order of the NNAPI model's. No empty tensor has one.
  std::vector<Place> outputs;
  std::vector<size_t> buffer_lengths;
  std::vector<StateInfo> state;
  std::vector<DrawInfo> draws;
  int64_t footprint = 0;  // The bytes of all its tensors, as a guide to what compiling it costs.

  // The answer is the bytes of this many leading buffers. The last stage has none.
  size_t answer_count = 0;
  std::vector<Shape> output_shapes;  // Only the last stage knows them, and writes the outputs.

  bool is_last() const { return answer_count == 0; }
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_STAGE_H_
