// The operations' worked examples as models of the API.
#ifndef NNSL_TESTING_END_TO_END_EXAMPLE_MODEL_H_
#define NNSL_TESTING_END_TO_END_EXAMPLE_MODEL_H_

#include "hal/ops/examples/example.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {

// A finished model of one operation. The operands in `variables` are its inputs, in that order, and
// the others are constants.
Model ModelOf(const examples::Example& example, const Indices& variables);

bool Takes(const ANeuralNetworksDevice* device, const Model& model);

}  // namespace nnsl::testing

#endif  // NNSL_TESTING_END_TO_END_EXAMPLE_MODEL_H_
