// The entry points for the diagnostic callbacks, and for what those are passed.
#include "sl/api/boundary.h"
#include "sl/run/diagnostics.h"

void SL_ANeuralNetworksDiagnostic_registerCallbacks(
    ANeuralNetworksDiagnosticCompilationFinishedCallback compilation_callback,
    ANeuralNetworksDiagnosticExecutionFinishedCallback execution_callback, void* callback_context) {
  nnsl::sl::RegisterCallbacks({compilation_callback, execution_callback, callback_context});
}

// A getter has no result code, so it answers a null pointer with zero.
#define NNSL_GETTER(Result, Info, name, field)                          \
  Result SL_ANeuralNetworksDiagnostic##Info##_##name(                   \
      const ANeuralNetworksDiagnostic##Info* info) {                    \
    using Value = Result;                                               \
    return info == nullptr ? Value{} : static_cast<Value>(info->field); \
  }
#define NNSL_FACT_GETTERS(Result, name, field)            \
  NNSL_GETTER(Result, CompilationInfo, name, facts.field) \
  NNSL_GETTER(Result, ExecutionInfo, name, facts.field)

NNSL_FACT_GETTERS(int32_t, getSessionId, session_id)
NNSL_FACT_GETTERS(int64_t, getNnApiVersion, feature_level)
NNSL_FACT_GETTERS(const uint8_t*, getModelArchHash, structure_hash.data())
NNSL_FACT_GETTERS(const char*, getDeviceIds, device_ids.c_str())
NNSL_FACT_GETTERS(ANeuralNetworksDiagnosticDataClass, getInputDataClass, input_class)
NNSL_FACT_GETTERS(ANeuralNetworksDiagnosticDataClass, getOutputDataClass, output_class)
NNSL_FACT_GETTERS(bool, isCachingEnabled, caching)
NNSL_FACT_GETTERS(bool, isControlFlowUsed, control_flow)
NNSL_FACT_GETTERS(bool, areDynamicTensorsUsed, dynamic_tensors)

NNSL_GETTER(int32_t, CompilationInfo, getErrorCode, result)
NNSL_GETTER(uint64_t, CompilationInfo, getCompilationTimeNanos, nanoseconds)

NNSL_GETTER(uint32_t, ExecutionInfo, getErrorCode, result)
NNSL_GETTER(ANeuralNetworksDiagnosticExecutionMode, ExecutionInfo, getExecutionMode, mode)
NNSL_GETTER(uint64_t, ExecutionInfo, getRuntimeExecutionTimeNanos, runtime_nanoseconds)
NNSL_GETTER(uint64_t, ExecutionInfo, getDriverExecutionTimeNanos, driver_nanoseconds)
NNSL_GETTER(uint64_t, ExecutionInfo, getHardwareExecutionTimeNanos, hardware_nanoseconds)
