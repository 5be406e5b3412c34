// The operations that are driven by seeds: LSH_PROJECTION and RANDOM_MULTINOMIAL.
#ifndef NNSL_HAL_OPS_RANDOM_H_
#define NNSL_HAL_OPS_RANDOM_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace nnsl {

enum class Projection {
  kSparseWithoutOffset = 1,  // One integer for each function, its first bit the highest.
  kDense = 2,                // One integer for each bit.
  kSparse = 3,               // As the first, plus the function's index times 2^bits.
};

// The inputs are seeds [functions, bits], the input, and optional weights for its rows.
struct ProjectionParams {
  Projection projection = Projection::kDense;
  int32_t functions = 0;
  int32_t bits = 0;
  Shape output;
};

absl::StatusOr<ProjectionParams> DecodeProjection(Operation operation);

// Input 0 is logits [batches, classes], and input 2 is two seeds.
struct MultinomialParams {
  int32_t classes = 0;
  Shape output;  // [batches, samples]
};

absl::StatusOr<MultinomialParams> DecodeMultinomial(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_RANDOM_H_
