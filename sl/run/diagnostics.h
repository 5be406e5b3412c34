// What the diagnostic callbacks are told. Any thread may call these functions.
#ifndef NNSL_SL_RUN_DIAGNOSTICS_H_
#define NNSL_SL_RUN_DIAGNOSTICS_H_

#include <array>
#include <span>
#include <string>

#include "android/NeuralNetworksSupportLibraryImpl.h"
#include "sl/model/model.h"

namespace nnsl::sl {

// What never changes about a compilation.
struct DiagnosticFacts {
  DiagnosticFacts(const Model& model, std::span<const Device* const> devices, bool caching);

  int32_t session_id;
  int64_t feature_level;
  std::array<uint8_t, 32> structure_hash;
  std::string device_ids;
  ANeuralNetworksDiagnosticDataClass input_class;
  ANeuralNetworksDiagnosticDataClass output_class;
  bool caching;
  bool control_flow;
  bool dynamic_tensors;
};

struct DiagnosticCallbacks {
  ANeuralNetworksDiagnosticCompilationFinishedCallback compilation = nullptr;
  ANeuralNetworksDiagnosticExecutionFinishedCallback execution = nullptr;
  void* context = nullptr;
};

void RegisterCallbacks(const DiagnosticCallbacks& callbacks);
DiagnosticCallbacks RegisteredCallbacks();

}  // namespace nnsl::sl

struct ANeuralNetworksDiagnosticCompilationInfo {
  const nnsl::sl::DiagnosticFacts& facts;
  ResultCode result;
  uint64_t nanoseconds;
};

struct ANeuralNetworksDiagnosticExecutionInfo {
  const nnsl::sl::DiagnosticFacts& facts;
  ResultCode result;
  ANeuralNetworksDiagnosticExecutionMode mode;
  uint64_t runtime_nanoseconds;
  uint64_t driver_nanoseconds;
  uint64_t hardware_nanoseconds;
};

#endif  // NNSL_SL_RUN_DIAGNOSTICS_H_
