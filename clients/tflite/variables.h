// What a model remembers from one run to the next: recurrent state, resource variables, and how far
// it has come in its random numbers.
//
// NNAPI models have no memory, so each variable becomes one more input and one more output, and
// each draw of random numbers an input.
#ifndef NNSL_CLIENTS_TFLITE_VARIABLES_H_
#define NNSL_CLIENTS_TFLITE_VARIABLES_H_

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

struct Variable {
  std::string name;  // Unique in the file, and the same for each of its signatures.
  Tensor initial;    // Static: its value before the first run.
  Tensor before;     // The input that brings its value from the last run.
  Tensor current;    // Its value at this point of the run.
};

// The random numbers of one operator.
struct Noise {
  enum class Kind {
    kUniform,      // In [0, 1), each from 32 bits of the generator.
    kFineUniform,  // The same from 64.
    kNormal,
  };
  Kind kind;
  int32_t origin;  // Each operator has a generator of its own.
  int64_t seed;    // If both are 0, the system chooses.
  int64_t seed2;
  int64_t stride;  // The generator moves on by at least this many of its blocks.
};

struct Draw {
  Noise noise;
  Tensor values;  // An input of float32.
};

// Thrown in a body of IF or WHILE that cannot be one NNAPI model, because it has effects or its
// shapes depend on values. The operator catches it, and follows the course of each run instead.
struct NeedsStages : std::exception {};

class Variables {
 public:
  enum class Phase {
    kRunning,
    kInitializing,  // In a subgraph that runs once: assignments set initial values.
    kConditional,   // In a body that may or may not run: to use a variable throws NeedsStages.
  };

  // The handle of the variable with that name, which is made if it is new.
  int64_t Handle(const std::string& name);

  // A variable that nothing has initialized starts as zeros of `type`.
  Tensor Read(int64_t handle, Graph& graph, const TensorType& type);
  void Write(int64_t handle, Tensor value);

  Tensor AddDraw(const Noise& noise, Graph& graph, const Shape& shape);
  const std::vector<Draw>& draws() const { return draws_; }

  Phase phase() const { return phase_; }
  void set_phase(Phase phase) { phase_ = phase; }

  // Those that the run reads or writes.
  std::vector<Variable> Used() const;

 private:
  Variable& Find(int64_t handle);

  std::vector<Variable> variables_;
  std::map<std::string, int64_t> handles_;
  std::vector<Draw> draws_;
  Phase phase_ = Phase::kRunning;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_VARIABLES_H_
