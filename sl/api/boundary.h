// What every C entry point does: reject null pointers, stop exceptions, and turn a status into a
// result code and the thread's last error.
#ifndef NNSL_SL_API_BOUNDARY_H_
#define NNSL_SL_API_BOUNDARY_H_

#include <initializer_list>
#include <type_traits>

#include "hal/graph/status.h"

namespace nnsl::sl {

// Whether a pointer argument is there.
struct Present {
  template <typename Pointee>
  Present(Pointee* pointer) : value(pointer != nullptr) {}  // NOLINT(*-explicit-*): for lists.
  // For an array, which may be null if it is empty.
  Present(const void* pointer, size_t length) : value(pointer != nullptr || length == 0) {}

  bool value;
};

// Both record the error, and return its code.
int Fail(const absl::Status& status) noexcept;
int FailForNull(const char* function) noexcept;

const char* LastError();

// Calls `body`, which returns a status or nothing, if all the required pointers are there.
template <typename Body>
int Call(std::initializer_list<Present> required, Body body,
         const char* function = __builtin_FUNCTION()) noexcept {
  for (const Present& pointer : required) {
    if (!pointer.value) return FailForNull(function);
  }
  const absl::Status status = CatchExceptions([&]() -> absl::Status {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return absl::OkStatus();
    } else {
      return body();
    }
  });
  return status.ok() ? ANEURALNETWORKS_NO_ERROR : Fail(status);
}

// As Call, for a `body` that returns a value, or a StatusOr of one, for `*result`. After a failure
// that is `otherwise`, if it is there at all.
template <typename Result, typename Body>
int Return(Result* result, std::initializer_list<Present> required, Body body,
           std::type_identity_t<Result> otherwise = {},
           const char* function = __builtin_FUNCTION()) noexcept {
  if (result == nullptr) return FailForNull(function);
  *result = otherwise;
  const auto store = [&]() -> absl::Status {
    NNSL_ASSIGN_OR_RETURN(*result, absl::StatusOr<Result>(body()));
    return absl::OkStatus();
  };
  return Call(required, store, function);
}

}  // namespace nnsl::sl

#endif  // NNSL_SL_API_BOUNDARY_H_
