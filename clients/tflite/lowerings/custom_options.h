// The options of a custom operator, which TensorFlow's converter writes as a FlexBuffers map.
#ifndef NNSL_CLIENTS_TFLITE_LOWERINGS_CUSTOM_OPTIONS_H_
#define NNSL_CLIENTS_TFLITE_LOWERINGS_CUSTOM_OPTIONS_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "clients/tflite/error.h"
#include "clients/tflite/operator.h"
#include "flatbuffers/flexbuffers.h"

namespace nnsl::tflite {

// An option that is missing reads as 0.
class CustomOptions {
 public:
  explicit CustomOptions(const Operator& op) : map_(Verified(op)) {}

  bool has(const char* key) const { return !map_[key].IsNull(); }
  bool flag(const char* key) const { return map_[key].AsBool(); }
  float number(const char* key) const { return map_[key].AsFloat(); }
  // Drops any fraction.
  int64_t integer(const char* key) const {
    const double value = map_[key].AsDouble();  // Asking for an integer would wrap it.
    Require(std::abs(value) <= INT32_MAX, "its option ", key, " does not fit in 32 bits");
    return static_cast<int64_t>(value);
  }

 private:
  static flexbuffers::Map Verified(const Operator& op) {
    // A copy is aligned, which the verifier demands.
    const Bytes bytes = op.graph().Copy(op.custom_options());
    const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
    std::vector<uint8_t> seen;  // Keeps the time linear when values are shared.
    Require(!bytes.empty() && flexbuffers::VerifyBuffer(data, bytes.size(), &seen),
            "its options are corrupt");
    return flexbuffers::GetRoot(data, bytes.size()).AsMap();
  }

  flexbuffers::Map map_;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_LOWERINGS_CUSTOM_OPTIONS_H_
