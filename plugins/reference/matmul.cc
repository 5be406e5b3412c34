// Matrix products.
#include "hal/ops/matmul.h"

#include <vector>

#include "plugins/reference/bias.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

// One of the `count` vectors of `depth` elements in a batch's matrix, which are its stored rows or
// else its stored columns.
std::vector<double> ReadVector(const Input& matrix, int64_t batch, int64_t vector, int64_t count,
                               int64_t depth, bool is_row) {
  const int64_t first = batch * count * depth;
  return is_row ? matrix.Read(first + vector * depth, depth)
                : matrix.Read(first + vector, depth, count);
}

void Multiply(const MatmulParams& params, const Call& call, const std::vector<double>& bias) {
  const Input left = call.input(0);
  const Input right = call.input(1);
  const Output output = call.output();
  std::vector<std::vector<double>> rows(params.rows);
  for (int64_t batch = 0; batch < params.batches; ++batch) {
    for (int32_t r = 0; r < params.rows; ++r) {
      rows[r] = ReadVector(left, batch, r, params.rows, params.depth, !params.transpose_left);
    }
    for (int32_t c = 0; c < params.columns; ++c) {
      const std::vector<double> column =
          ReadVector(right, batch, c, params.columns, params.depth, params.transpose_right);
      for (int32_t r = 0; r < params.rows; ++r) {
        output.Set((batch * params.rows + r) * params.columns + c,
                   params.activation(Dot(rows[r], column) + bias[c]));
      }
    }
  }
}

void FullyConnected(const MatmulParams& params, const Call& call) {
  Multiply(params, call, ReadBias(call));
}

// Exactly, but modulo 2^32.
void MultiplyIntegers(const MatmulParams& params, const Call& call) {
  const Input left = call.input(0);
  const Input right = call.input(1);
  ForEachIndex(
      {static_cast<int32_t>(params.batches), params.rows, params.columns},
      [&](int64_t position, const Index& at) {
        const auto element = [&](const Input& matrix, int64_t vector, int64_t count, int64_t k,
                                 bool is_row) {
          const int64_t within = is_row ? vector * params.depth + k : k * count + vector;
          return static_cast<uint32_t>(matrix.Integer(at[0] * count * params.depth + within));
        };
        uint32_t sum = 0;
        for (int64_t k = 0; k < params.depth; ++k) {
          sum += element(left, at[1], params.rows, k, !params.transpose_left) *
                 element(right, at[2], params.columns, k, params.transpose_right);
        }
        call.output().SetInteger(position, sum);
      });
}

void BatchMatmul(const MatmulParams& params, const Call& call) {
  if (call.input(0).is_integer()) return MultiplyIntegers(params, call);
  Multiply(params, call, std::vector<double>(params.columns));
}

constexpr Kernel kMatmulKernels[] = {
    {ANEURALNETWORKS_FULLY_CONNECTED, Decoded<DecodeFullyConnected, FullyConnected>},
    {ANEURALNETWORKS_BATCH_MATMUL, Decoded<DecodeBatchMatmul, BatchMatmul>},
};

}  // namespace

std::span<const Kernel> MatmulKernels() { return kMatmulKernels; }

}  // namespace nnsl::reference
