// Matrix products.
#include "hal/ops/matmul.h"

#include <vector>

#include "plugins/reference/bias.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

// Where a vector of `depth` elements lies: a row of the left matrices, or a column of the right.
struct Place {
  int64_t first;
  int64_t step;
};

Place PlaceOf(const MatmulParams& params, int input, int64_t batch, int64_t vector) {
  const int64_t count = input == 0 ? params.rows : params.columns;
  const int64_t matrix = batch * count * params.depth;
  const bool is_stored_row = input == 0 ? !params.transpose_left : params.transpose_right;
  return is_stored_row ? Place{matrix + vector * params.depth, 1} : Place{matrix + vector, count};
}

void Multiply(const MatmulParams& params, const Call& call, const std::vector<double>& bias) {
  const auto read = [&](int input, int64_t batch, int64_t vector) {
    const Place place = PlaceOf(params, input, batch, vector);
    return call.input(input).Read(place.first, params.depth, place.step);
  };
  const Output output = call.output();
  std::vector<std::vector<double>> rows(params.rows);
  for (int64_t batch = 0; batch < params.batches; ++batch) {
    for (int32_t r = 0; r < params.rows; ++r) rows[r] = read(0, batch, r);
    for (int32_t c = 0; c < params.columns; ++c) {
      const std::vector<double> column = read(1, batch, c);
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
  ForEachIndex({static_cast<int32_t>(params.batches), params.rows, params.columns},
               [&](int64_t position, const Index& at) {
                 const Place row = PlaceOf(params, 0, at[0], at[1]);
                 const Place column = PlaceOf(params, 1, at[0], at[2]);
                 uint32_t sum = 0;
                 for (int64_t k = 0; k < params.depth; ++k) {
                   sum += static_cast<uint32_t>(left.Integer(row.first + k * row.step)) *
                          static_cast<uint32_t>(right.Integer(column.first + k * column.step));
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
