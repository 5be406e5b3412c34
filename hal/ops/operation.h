// What the rest of nnsl asks about an operation. Every answer comes from the operation's one
// definition. An error from here begins with Describe(operation).
#ifndef NNSL_HAL_OPS_OPERATION_H_
#define NNSL_HAL_OPS_OPERATION_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "hal/graph/graph.h"

namespace nnsl {

// Whether the code is NNAPI's or belongs to nnsl's own extension. The functions below that do not
// say otherwise need such an operation.
bool IsDefined(int32_t code);

// "CONV_2D", or "operation 0x20001" for any code that is not defined.
std::string OperationName(int32_t code);

// "CONV_2D (operation 12)", for any code.
std::string Describe(Operation operation);

// Checks what Android checks when an operation is added: counts, types and the main known ranks.
// It looks at no value or lifetime, so it suits a model that is still being built.
// The functions below need an operation that has passed.
absl::Status Validate(Operation operation);

// The first feature level that has this operation with these types and this signature.
FeatureLevelCode RequiredFeatureLevel(Operation operation);

// Whether that input must be a constant before shapes can be inferred and a device can prepare the
// operation: every scalar, and every tensor whose value decides a shape or a pattern of access.
bool IsParameter(Operation operation, int input);

// Whether the output shapes depend on the data, as those of BOX_WITH_NMS_LIMIT do.
bool HasDataDependentShape(Operation operation);

// Whether every input that is not omitted has a known shape, and a constant value if it is a
// parameter. InferShapes needs that.
bool IsResolved(Operation operation);

// Checks the parameters' values, the inputs' ranks and extents, the quantization and that no
// required input is omitted, and writes each output's shape. The shapes are within the limits of
// shape.h, and known except for extents that depend on the data. The outputs' declared shapes are
// not read. Not for IF and WHILE. An operation that passes can be given to its family's Decode.
absl::Status InferShapes(Operation operation, std::span<Shape> outputs);

// Roughly the multiply-adds or element visits of one run. An unknown extent counts as 1.
double EstimateWork(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_OPERATION_H_
