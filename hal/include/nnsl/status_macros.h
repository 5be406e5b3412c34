// Early returns for C++ code that uses absl::Status: nnsl, its clients, and plugins on the SDK.
#ifndef NNSL_STATUS_MACROS_H_
#define NNSL_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define NNSL_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status nnsl_status = (expression); !nnsl_status.ok()) { \
      return nnsl_status;                                             \
    }                                                                 \
  } while (false)

// NNSL_ASSIGN_OR_RETURN(const int axis, DecodeAxis(operation));
#define NNSL_ASSIGN_OR_RETURN(target, ...) \
  NNSL_ASSIGN_OR_RETURN_VIA(NNSL_JOIN(nnsl_result_, __LINE__), target, __VA_ARGS__)
#define NNSL_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define NNSL_JOIN(a, b) NNSL_JOIN_EXPANDED(a, b)
#define NNSL_JOIN_EXPANDED(a, b) a##b

#endif  // NNSL_STATUS_MACROS_H_
