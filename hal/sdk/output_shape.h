// For programs that learn the shape of an output only as they run.
#ifndef NNSL_HAL_SDK_OUTPUT_SHAPE_H_
#define NNSL_HAL_SDK_OUTPUT_SHAPE_H_

#include "hal/graph/graph.h"
#include "hal/graph/status.h"

namespace nnsl::sdk {

// Tells the host the shape of `output`, which has that position in the request. If this succeeds,
// the elements fit the buffer.
inline absl::Status ReportShape(Operand output, uint32_t position, const Shape& shape,
                                const NnslRequest& request, NnslReport& report) {
  if (!Merge(output.shape(), shape)) {
    return OpFailed("an output has shape ", shape, ", but was declared as ", output.shape());
  }
  if (!output.shape().is_known()) report.output_shapes[position] = shape;
  const size_t bytes = shape.count() * ElementBytes(output.type());
  if (bytes <= request.outputs[position].memory.length) return absl::OkStatus();
  return MakeError(ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                   absl::StrCat("an output of shape ", shape, " needs ", bytes, " bytes"));
}

}  // namespace nnsl::sdk

#endif  // NNSL_HAL_SDK_OUTPUT_SHAPE_H_
