// Errors inside nnsl, and their conversion to and from NNAPI's result codes at a C boundary.
#ifndef NNSL_HAL_GRAPH_STATUS_H_
#define NNSL_HAL_GRAPH_STATUS_H_

#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "nnsl/hal.h"
#include "nnsl/status_macros.h"

namespace nnsl {

// An error that reaches the client as exactly `code`, which is not NO_ERROR.
absl::Status MakeError(ResultCode code, std::string_view message);

// Errors for the three most common codes. The pieces are joined as by absl::StrCat.
template <typename... Pieces>
absl::Status BadData(const Pieces&... pieces) {
  return MakeError(ANEURALNETWORKS_BAD_DATA, absl::StrCat(pieces...));
}
template <typename... Pieces>
absl::Status BadState(const Pieces&... pieces) {
  return MakeError(ANEURALNETWORKS_BAD_STATE, absl::StrCat(pieces...));
}
template <typename... Pieces>
absl::Status OpFailed(const Pieces&... pieces) {
  return MakeError(ANEURALNETWORKS_OP_FAILED, absl::StrCat(pieces...));
}

// The same error with "`context`: " before its message. An OK status stays as it is.
absl::Status Annotate(const absl::Status& status, std::string_view context);

// The code that MakeError was given, or the nearest one for a status from elsewhere.
ResultCode ToResultCode(const absl::Status& status);

// What a HAL call returned, as a status. A result that is no ResultCode becomes OP_FAILED.
absl::Status FromResult(NnslResult result, const NnslMessage& message);

// The reverse: what a HAL function returns for `status`. A long message is cut short.
NnslResult ToResult(const absl::Status& status, NnslMessage* message);

// Calls `body`, which returns a status, and turns any exception into one.
template <typename Body>
absl::Status CatchExceptions(Body&& body) noexcept {
  try {
    return std::forward<Body>(body)();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError({});  // A status with no message needs no memory.
  } catch (const std::exception& exception) {
    return OpFailed(exception.what());
  } catch (...) {
    return OpFailed("an exception of unknown type");
  }
}

}  // namespace nnsl

#endif  // NNSL_HAL_GRAPH_STATUS_H_
