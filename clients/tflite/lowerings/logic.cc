// Comparisons, and operators on booleans.
#include <algorithm>
#include <bit>
#include <cmath>

#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

template <OperationCode kCode>
void Comparison(const Operator& op) {
  op.SetOutput(Compare(kCode, op.input(0), op.input(1)));
}

template <OperationCode kCode>
void Connective(const Operator& op) {
  op.SetOutput(Binary(kCode, op.input(0), op.input(1), kBool));
}

void LogicalNot(const Operator& op) {
  op.SetOutput(Unary(ANEURALNETWORKS_LOGICAL_NOT, op.input(0), kBool));
}

void SelectBy(Tensor condition, const Operator& op) {
  op.SetOutput(Select(condition, Convert(op.input(1), op.output_format()),
                      Convert(op.input(2), op.output_format())));
}

void SelectV2(const Operator& op) { SelectBy(op.input(0), op); }

// In the first version, a vector of conditions picks whole slices of the first axis.
void SelectV1(const Operator& op) {
  Shape shape = op.input(0).shape();
  if (shape.rank() == 1 && op.input(1).rank() > 1) shape.resize(op.input(1).rank(), 1);
  SelectBy(Reshape(op.input(0), shape), op);
}

// A value's bucket is the number of boundaries that it has reached. A binary search finds its bits
// from the highest down, in a table that is filled up with a number that no value reaches.
void Bucketize(const Operator& op) {
  const auto& boundaries = ListOf(op.options<schema::BucketizeOptions>().boundaries());
  Graph& graph = op.graph();
  std::vector<float> filled(std::bit_ceil(boundaries.size() + 1), NAN);
  std::copy(boundaries.begin(), boundaries.end(), filled.begin() + 1);
  const Tensor table = graph.Literal<float>({kFloat32, {std::ssize(filled)}}, filled);
  const Tensor x = op.real(0);
  Tensor bucket = graph.Int(0);
  for (int64_t bit = std::ssize(filled) / 2; bit > 0; bit /= 2) {
    const Tensor higher = bucket + graph.Int(bit);
    const Tensor reached = Compare(ANEURALNETWORKS_GREATER_EQUAL, x, Gather(table, 0, higher));
    bucket = bucket + Cast(reached, Element::kInt32) * graph.Int(bit);
  }
  op.SetOutput(BroadcastTo(bucket, x.shape()));
}

constexpr Lowering kLogicLowerings[] = {
    {"BUCKETIZE", Bucketize},
    {"EQUAL", Comparison<ANEURALNETWORKS_EQUAL>},
    {"GREATER", Comparison<ANEURALNETWORKS_GREATER>},
    {"GREATER_EQUAL", Comparison<ANEURALNETWORKS_GREATER_EQUAL>},
    {"LESS", Comparison<ANEURALNETWORKS_LESS>},
    {"LESS_EQUAL", Comparison<ANEURALNETWORKS_LESS_EQUAL>},
    {"LOGICAL_AND", Connective<ANEURALNETWORKS_LOGICAL_AND>},
    {"LOGICAL_NOT", LogicalNot},
    {"LOGICAL_OR", Connective<ANEURALNETWORKS_LOGICAL_OR>},
    {"NOT_EQUAL", Comparison<ANEURALNETWORKS_NOT_EQUAL>},
    {"SELECT", SelectV1},
    {"SELECT_V2", SelectV2},
};

}  // namespace

Family LogicFamily() { return {"Comparisons and logic", kLogicLowerings}; }

}  // namespace nnsl::tflite
