// GATHER, EMBEDDING_LOOKUP and HASHTABLE_LOOKUP. Their indices are data: whoever runs them must
// check each one.
#ifndef NNSL_HAL_OPS_LOOKUP_H_
#define NNSL_HAL_OPS_LOOKUP_H_

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/axis.h"

namespace nnsl {

// output[outer, i, inner] = table[outer, indices[i], inner].
struct GatherParams {
  int table_input = 0;  // Positions among the inputs.
  int indices_input = 0;
  AxisView table;
  Shape output;
};

// For all three. HASHTABLE_LOOKUP's "indices" are first looked up among its keys, input 1.
absl::StatusOr<GatherParams> DecodeGather(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_LOOKUP_H_
