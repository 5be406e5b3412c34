// What a model remembers from one run to the next: recurrent state and resource variables.
//
// NNAPI models have no memory, so each variable becomes one more input and one more output.
#ifndef NNSL_CLIENTS_TFLITE_VARIABLES_H_
#define NNSL_CLIENTS_TFLITE_VARIABLES_H_

#include <cstdint>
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

class Variables {
 public:
  enum class Phase {
    kRunning,
    kInitializing,  // In a subgraph that runs once: assignments set initial values.
    kConditional,   // In a body that may or may not run: variables are out of reach.
  };

  // The handle of the variable with that name, which is made if it is new.
  int64_t Handle(const std::string& name);

  // A variable that nothing has initialized starts as zeros of `type`.
  Tensor Read(int64_t handle, Graph& graph, const TensorType& type);
  void Write(int64_t handle, Tensor value);

  Phase phase() const { return phase_; }
  void set_phase(Phase phase) { phase_ = phase; }

  // Those that the run reads or writes.
  std::vector<Variable> Used() const;

 private:
  Variable& Find(int64_t handle);

  std::vector<Variable> variables_;
  std::map<std::string, int64_t> handles_;
  Phase phase_ = Phase::kRunning;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_VARIABLES_H_
