// The rules for operations, and for a model as a whole.
#ifndef NNSL_SL_MODEL_VALIDATION_H_
#define NNSL_SL_MODEL_VALIDATION_H_

#include "absl/status/status.h"
#include "sl/model/model.h"

namespace nnsl::sl {

// Checks an operation, whose indices are the model's, against the operands as they are now.
absl::Status ValidateOperation(const Model& model, const NnslOperation& operation);

// The first feature level that can express an operation that has passed.
FeatureLevelCode LevelOf(Operation operation);

// Checks a complete model, and fills in its writers and its run order.
absl::Status ValidateAndSort(Model& model);

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_VALIDATION_H_
