#include "clients/tflite/error.h"

#include "nnsl/runtime.h"

namespace nnsl::tflite {

void CheckResult(int result) {
  if (result != ANEURALNETWORKS_NO_ERROR) throw Error(result, nnsl_last_error());
}

}  // namespace nnsl::tflite
