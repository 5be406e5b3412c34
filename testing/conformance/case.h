// A conformance case: a model, one set of inputs, and the outputs that they must give.
#ifndef NNSL_TESTING_CONFORMANCE_CASE_H_
#define NNSL_TESTING_CONFORMANCE_CASE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hal/graph/type.h"

namespace nnsl::conformance {

using Bytes = std::vector<std::byte>;

// The values are those of the case files.
enum class Lifetime {
  kTemporary = 0,
  kInput = 1,             // In the main subgraph, the data is the input. With none it is omitted.
  kOutput = 2,            // In the main subgraph, the data is what the device must produce.
  kConstant = 3,          // Given to the model as a pointer.
  kConstantInMemory = 4,  // Given to the model as part of a memory object.
  kOmitted = 5,
  kSubgraph = 6,  // The data is a uint32 that indexes Case::referenced.
};

struct CaseOperand {
  Type type = Type::kFloat32;
  // As in NNAPI, a 0 is an unknown extent. Only in an expected output is it really 0.
  std::vector<uint32_t> dimensions;
  float scale = 0;
  int32_t zero_point = 0;
  Lifetime lifetime = Lifetime::kTemporary;
  std::vector<float> channel_scales;
  uint32_t channel_axis = 0;
  bool ignored = false;  // An output that may hold anything.
  Bytes data;

  bool is_constant() const {
    return lifetime == Lifetime::kConstant || lifetime == Lifetime::kConstantInMemory;
  }
};

struct CaseOperation {
  int32_t code = 0;  // nnsl's extension has the prefix that it has in the HAL, as do its types.
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
};

struct Subgraph {
  std::vector<CaseOperand> operands;
  std::vector<CaseOperation> operations;
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;

  const CaseOperand& input(size_t position) const { return operands[inputs[position]]; }
  const CaseOperand& output(size_t position) const { return operands[outputs[position]]; }
};

struct Case {
  std::string name;
  Subgraph main;
  std::vector<Subgraph> referenced;
  bool relaxed = false;
  bool expect_failure = false;
  bool dynamic_outputs = false;     // The model declares every extent of its outputs as unknown.
  bool exact_integers = false;      // Integers that are not quantized have no tolerance.
  float multinomial_tolerance = 0;  // When positive, output 0 is a sample of softmax(input 0).
};

// What an execution gave for one output.
struct Output {
  std::vector<uint32_t> dimensions;
  Bytes data;
};
using Outputs = std::vector<Output>;

// The stored numbers of a tensor, without its scale and zero point.
std::vector<double> Decode(Type type, std::span<const std::byte> data);

// The reverse. It rounds, and saturates a quantized type.
Bytes Encode(Type type, std::span<const double> values);

// The distinct operations that a case is about, in order of their codes. An ADD of a one-element
// constant to a model input is not among them if anything else is: cases use it to make an input
// internal.
std::vector<int32_t> TestedOperations(const Case& test);

// One operation as a subgraph, in which its operands are numbered inputs first, then outputs. They
// keep their data, and any input that was computed becomes an input of the subgraph. If none was,
// the first does.
Subgraph Isolate(const Subgraph& subgraph, const CaseOperation& operation);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_CASE_H_
