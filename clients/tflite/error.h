// How the importer and Session fail.
//
// A lowering is an expression over tensors, any step of which may find that the file makes no
// sense. So failure here is one exception type, which keeps those expressions readable. Session's C
// functions turn it into a result code, and it goes no further.
#ifndef NNSL_CLIENTS_TFLITE_ERROR_H_
#define NNSL_CLIENTS_TFLITE_ERROR_H_

#include <android/NeuralNetworksTypes.h>

#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"

namespace nnsl::tflite {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // A ResultCode.
  int code() const { return code_; }

  // The same error with "`context`: " before its message.
  Error Within(const std::string& context) const { return {code_, context + ": " + what()}; }

 private:
  int code_;
};

// Throws BAD_DATA. The pieces are joined as by absl::StrCat.
template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw Error(ANEURALNETWORKS_BAD_DATA, absl::StrCat(pieces...));
}

template <typename... Pieces>
void Require(bool condition, const Pieces&... pieces) {
  if (!condition) [[unlikely]]
    Refuse(pieces...);
}

// Throws the result of a call to the Support Library, with that library's message, if it failed.
void CheckResult(int result);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_ERROR_H_
