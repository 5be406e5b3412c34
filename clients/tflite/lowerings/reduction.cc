// Operators that summarise or rank the elements along axes.
#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/sequential.h"

namespace nnsl::tflite {
namespace {

template <OperationCode kCode>
void Reduction(const Operator& op) {
  constexpr bool kHasQuant8Form = kCode == ANEURALNETWORKS_MEAN ||
                                  kCode == ANEURALNETWORKS_REDUCE_MAX ||
                                  kCode == ANEURALNETWORKS_REDUCE_MIN;
  constexpr bool kIsLogical =
      kCode == ANEURALNETWORKS_REDUCE_ALL || kCode == ANEURALNETWORKS_REDUCE_ANY;
  Tensor x = op.input(0);
  const bool stays_quantized =
      kHasQuant8Form && x.format().is_quant8() && x.format() == op.output_format();
  if (!stays_quantized && !kIsLogical) x = ToNumber(x);
  op.SetOutput(Reduce(kCode, x, op.integers(1), op.options<schema::ReducerOptions>().keep_dims()));
}

// Input 0 in a format that NNAPI can put in order.
Tensor Orderable(const Operator& op) {
  const Tensor x = op.input(0);
  if (x.format().is_quant8()) return x;
  const Tensor number = ToNumber(x);
  return number.format() == kInt64 ? Cast(number, Element::kInt32) : number;
}

template <OperationCode kCode>
void ArgExtreme(const Operator& op) {
  const Tensor x = Orderable(op);
  const int64_t axis = x.shape().Axis(op.integer(1));
  op.SetOutput(op.graph().Add(kCode, {x, axis}, {kInt32, x.shape().Without(axis)}));
}

void TopK(const Operator& op) {
  const int64_t count = op.integer(1);
  const Ranked top = Largest(Orderable(op), count);
  op.SetOutputs({top.values, top.indices});
}

void Cumsum(const Operator& op) {
  const auto& options = op.options<schema::CumsumOptions>();
  const int64_t axis = op.integer(1);
  op.SetOutput(RunningSum(ToNumber(op.input(0)), axis, options.exclusive(), options.reverse()));
}

constexpr std::string_view kInt32Values = "Integer values must fit 32 bits.";

constexpr Lowering kReductionLowerings[] = {
    {"ARG_MAX", ArgExtreme<ANEURALNETWORKS_ARGMAX>, kInt32Values},
    {"ARG_MIN", ArgExtreme<ANEURALNETWORKS_ARGMIN>, kInt32Values},
    {"CUMSUM", Cumsum},
    {"MEAN", Reduction<ANEURALNETWORKS_MEAN>},
    {"REDUCE_ALL", Reduction<ANEURALNETWORKS_REDUCE_ALL>},
    {"REDUCE_ANY", Reduction<ANEURALNETWORKS_REDUCE_ANY>},
    {"REDUCE_MAX", Reduction<ANEURALNETWORKS_REDUCE_MAX>},
    {"REDUCE_MIN", Reduction<ANEURALNETWORKS_REDUCE_MIN>},
    {"REDUCE_PROD", Reduction<ANEURALNETWORKS_REDUCE_PROD>},
    {"SUM", Reduction<ANEURALNETWORKS_REDUCE_SUM>},
    {"TOPK_V2", TopK, kInt32Values},
};

}  // namespace

Family ReductionFamily() { return {"Reductions", kReductionLowerings}; }

}  // namespace nnsl::tflite
