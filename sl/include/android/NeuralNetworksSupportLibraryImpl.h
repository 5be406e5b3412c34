/* The Support Library's table of function pointers, and the SL_ functions that only it has on
 * Android. The conventions of NeuralNetworks.h hold here too. */
#ifndef NNSL_ANDROID_NEURAL_NETWORKS_SUPPORT_LIBRARY_IMPL_H_
#define NNSL_ANDROID_NEURAL_NETWORKS_SUPPORT_LIBRARY_IMPL_H_

#include <android/NeuralNetworks.h>
#include <android/NeuralNetworksExtensions.h>
#include <nnsl/function_list.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Time and energy relative to the CPU. Less is better. */
typedef struct {
  float execTime;
  float powerUsage;
} SL_ANeuralNetworksPerformanceInfo;

/* The performance of operations whose first input has that type. */
typedef struct {
  int32_t operandType;
  SL_ANeuralNetworksPerformanceInfo performanceInfo;
} SL_ANeuralNetworksOperandPerformanceInfo;

typedef struct {
  uint32_t byteSize; /* Of one element. */
  uint16_t type;     /* The code within its extension. */
  bool isTensor;
} SL_ANeuralNetworksExtensionOperandTypeInformation;

typedef enum {
  SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_RELAXED_SCALAR = 0,
  SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_RELAXED_TENSOR = 1,
  SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_IF = 2,
  SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_WHILE = 3,
} SL_ANeuralNetworksPerformanceInfoCode;

/* As setCaching, in files that the caller has opened for reading and writing: as many of each
 * kind as the device needs. The descriptors are duplicated. */
int SL_ANeuralNetworksCompilation_setCachingFromFds(
    ANeuralNetworksCompilation* compilation, const int* modelCacheFds, uint32_t numModelCacheFiles,
    const int* dataCacheFds, uint32_t numDataCacheFiles, const uint8_t* token);

/* At most 32 of each kind. A device that reports 0 and 0 does not cache. */
int SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(const ANeuralNetworksDevice* device,
                                                         uint32_t* numModelCacheFiles,
                                                         uint32_t* numDataCacheFiles);

/* The performance for an SL_ANeuralNetworksPerformanceInfoCode. */
int SL_ANeuralNetworksDevice_getPerformanceInfo(const ANeuralNetworksDevice* device,
                                                int32_t performanceInfoKind,
                                                SL_ANeuralNetworksPerformanceInfo* performanceInfo);

/* Calls back once for each of NNAPI's operand types that holds data. */
int SL_ANeuralNetworksDevice_forEachOperandPerformanceInfo(
    const ANeuralNetworksDevice* device, void* context,
    void (*callback)(SL_ANeuralNetworksOperandPerformanceInfo, void*));

/* The device's extensions, and the operand types of each. */
int SL_ANeuralNetworksDevice_getVendorExtensionCount(const ANeuralNetworksDevice* device,
                                                     uint32_t* vendorExtensionCount);
int SL_ANeuralNetworksDevice_getVendorExtensionName(const ANeuralNetworksDevice* device,
                                                    uint32_t vendorExtensionIndex,
                                                    const char** extensionName);
int SL_ANeuralNetworksDevice_forEachVendorExtensionOperandTypeInformation(
    const ANeuralNetworksDevice* device, uint32_t vendorExtensionIndex, void* context,
    void (*callback)(SL_ANeuralNetworksExtensionOperandTypeInformation, void*));

/* ---- Diagnostics ----------------------------------------------------------------------------- */

typedef enum {
  ANNDIAG_NO_ERROR = 0,
  ANNDIAG_FAILED_TO_LOAD_SL = 1,
  ANNDIAG_FAILED_TO_REGISTER_SERVICE = 2,
  ANNDIAG_GENERAL_ERROR = 3,
  ANNDIAG_INVALID_ARGUMENT = 4,
} ANeuralNetworksDiagnosticResultCode;

/* What the types of a model's inputs, or of its outputs, have in common. */
typedef enum {
  ANNDIAG_DATA_CLASS_UNKNOWN = 0,
  ANNDIAG_DATA_CLASS_OTHER = 1,
  ANNDIAG_DATA_CLASS_FLOAT32 = 2,
  ANNDIAG_DATA_CLASS_FLOAT16 = 3,
  ANNDIAG_DATA_CLASS_QUANT = 4,
  ANNDIAG_DATA_CLASS_MIXED = 5,
} ANeuralNetworksDiagnosticDataClass;

typedef enum {
  ANNDIAG_EXECUTION_MODE_UNKNOWN = 0,
  ANNDIAG_EXECUTION_MODE_ASYNC = 1,
  ANNDIAG_EXECUTION_MODE_SYNC = 2,
  ANNDIAG_EXECUTION_MODE_BURST = 3,
  ANNDIAG_EXECUTION_MODE_ASYNC_WITH_DEPS = 4,
} ANeuralNetworksDiagnosticExecutionMode;

/* What a callback receives. It, and all that it points to, is valid during that call only. */
typedef struct ANeuralNetworksDiagnosticCompilationInfo ANeuralNetworksDiagnosticCompilationInfo;
typedef struct ANeuralNetworksDiagnosticExecutionInfo ANeuralNetworksDiagnosticExecutionInfo;

typedef void (*ANeuralNetworksDiagnosticCompilationFinishedCallback)(
    const void* context, const ANeuralNetworksDiagnosticCompilationInfo* info);
typedef void (*ANeuralNetworksDiagnosticExecutionFinishedCallback)(
    const void* context, const ANeuralNetworksDiagnosticExecutionInfo* info);

/* Replaces the functions that are called, on any thread, after each compilation and each
 * computation. NULL turns one off. */
void SL_ANeuralNetworksDiagnostic_registerCallbacks(
    ANeuralNetworksDiagnosticCompilationFinishedCallback compilationCallback,
    ANeuralNetworksDiagnosticExecutionFinishedCallback executionCallback, void* callbackContext);

/* A number that is the same throughout the process. */
int32_t SL_ANeuralNetworksDiagnosticCompilationInfo_getSessionId(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
int32_t SL_ANeuralNetworksDiagnosticExecutionInfo_getSessionId(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* The runtime's feature level. */
int64_t SL_ANeuralNetworksDiagnosticCompilationInfo_getNnApiVersion(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
int64_t SL_ANeuralNetworksDiagnosticExecutionInfo_getNnApiVersion(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* 32 bytes that depend on the model's structure and not on its weights. */
const uint8_t* SL_ANeuralNetworksDiagnosticCompilationInfo_getModelArchHash(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
const uint8_t* SL_ANeuralNetworksDiagnosticExecutionInfo_getModelArchHash(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* "name=version" for each device of the compilation, joined by commas. */
const char* SL_ANeuralNetworksDiagnosticCompilationInfo_getDeviceIds(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
const char* SL_ANeuralNetworksDiagnosticExecutionInfo_getDeviceIds(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* The ResultCode of the compilation or the computation. */
int32_t SL_ANeuralNetworksDiagnosticCompilationInfo_getErrorCode(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
uint32_t SL_ANeuralNetworksDiagnosticExecutionInfo_getErrorCode(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* Facts about the model, and about how it was compiled and run. */
ANeuralNetworksDiagnosticDataClass SL_ANeuralNetworksDiagnosticCompilationInfo_getInputDataClass(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
ANeuralNetworksDiagnosticDataClass SL_ANeuralNetworksDiagnosticExecutionInfo_getInputDataClass(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
ANeuralNetworksDiagnosticDataClass SL_ANeuralNetworksDiagnosticCompilationInfo_getOutputDataClass(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
ANeuralNetworksDiagnosticDataClass SL_ANeuralNetworksDiagnosticExecutionInfo_getOutputDataClass(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
bool SL_ANeuralNetworksDiagnosticCompilationInfo_isCachingEnabled(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
bool SL_ANeuralNetworksDiagnosticExecutionInfo_isCachingEnabled(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
bool SL_ANeuralNetworksDiagnosticCompilationInfo_isControlFlowUsed(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
bool SL_ANeuralNetworksDiagnosticExecutionInfo_isControlFlowUsed(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
bool SL_ANeuralNetworksDiagnosticCompilationInfo_areDynamicTensorsUsed(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
bool SL_ANeuralNetworksDiagnosticExecutionInfo_areDynamicTensorsUsed(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
ANeuralNetworksDiagnosticExecutionMode SL_ANeuralNetworksDiagnosticExecutionInfo_getExecutionMode(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* Nanoseconds, or UINT64_MAX where nothing was measured. */
uint64_t SL_ANeuralNetworksDiagnosticCompilationInfo_getCompilationTimeNanos(
    const ANeuralNetworksDiagnosticCompilationInfo* info);
uint64_t SL_ANeuralNetworksDiagnosticExecutionInfo_getRuntimeExecutionTimeNanos(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
uint64_t SL_ANeuralNetworksDiagnosticExecutionInfo_getDriverExecutionTimeNanos(
    const ANeuralNetworksDiagnosticExecutionInfo* info);
uint64_t SL_ANeuralNetworksDiagnosticExecutionInfo_getHardwareExecutionTimeNanos(
    const ANeuralNetworksDiagnosticExecutionInfo* info);

/* ---- The table ------------------------------------------------------------------------------- */

/* The start of every edition of the table. Each edition begins with the one before it. */
typedef struct NnApiSLDriverImpl {
  int64_t implFeatureLevel; /* A FeatureLevelCode. */
} NnApiSLDriverImpl;

typedef struct NnApiSLDriverImplFL5 {
  NnApiSLDriverImpl base;
  NNSL_LEVEL_5_FUNCTIONS(NNSL_DECLARE_SLOT)
} NnApiSLDriverImplFL5;

typedef NnApiSLDriverImplFL5 NnApiSLDriverImplFL6;
typedef NnApiSLDriverImplFL6 NnApiSLDriverImplFL7;

typedef struct NnApiSLDriverImplFL8 {
  NnApiSLDriverImplFL5 base;
  NNSL_LEVEL_8_FUNCTIONS(NNSL_DECLARE_SLOT)
} NnApiSLDriverImplFL8;

/* The table, which lives as long as the process. nnsl's always has the slots of level 8, but says
 * 7 unless NNSL_FEATURE_LEVEL is set, because LiteRT refuses a table that says more. */
NnApiSLDriverImpl* ANeuralNetworks_getSLDriverImpl(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* NNSL_ANDROID_NEURAL_NETWORKS_SUPPORT_LIBRARY_IMPL_H_ */
