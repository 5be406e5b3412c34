// Runs models that tests have built.
#ifndef NNSL_TESTING_MODELS_MODEL_CHECK_H_
#define NNSL_TESTING_MODELS_MODEL_CHECK_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "clients/tflite/model_builder.h"
#include "nnsl/session_cpp.h"

namespace nnsl::tflite {

using Values = std::vector<double>;
using Extents = std::vector<int32_t>;

TensorSpec F32(Extents shape = {}, Values values = {});
TensorSpec I32(Extents shape = {}, Values values = {});
TensorSpec I64(Extents shape = {}, Values values = {});
TensorSpec Bool(Extents shape = {}, Values values = {});
TensorSpec S8(std::vector<float> scales, int zero_point, Extents shape = {}, Values values = {});

struct Driver {
  const char* name;
  const char* device;
  const char* alone;  // The driver list that leaves nothing to fall back on.
};

inline void PrintTo(const Driver& driver, std::ostream* out) { *out << driver.name; }

inline constexpr Driver kDrivers[] = {
    {"reference", "nnapi-reference", "reference"},
#ifdef NNSL_HAS_ONEDNN
    {"onednn", "nnsl-onednn", "onednn,-reference"},
#endif
};

// A session on the reference driver, which owns its model's bytes.
class BuiltModel {
 public:
  explicit BuiltModel(std::vector<uint8_t> file);

  Session& session() { return session_; }

  // Returns the values of each output, as they are stored.
  std::vector<Values> Run(const std::vector<TensorSpec>& inputs);
  // The message with which such a run fails, or "" if it does not.
  std::string Failure(const std::vector<TensorSpec>& inputs = {});
  // The names of the NNAPI operations that the model becomes.
  std::vector<std::string> Operations();

 private:
  std::vector<uint8_t> file_;
  Session session_;
};

Values ValuesOf(const NnslTensorInfo& tensor);

}  // namespace nnsl::tflite

#endif  // NNSL_TESTING_MODELS_MODEL_CHECK_H_
