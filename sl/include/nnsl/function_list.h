/* The slots of the library's two tables, in order. Their types, their contents and the library's
 * exports are all made from these lists. A slot has the name and the type of its function. */
#ifndef NNSL_FUNCTION_LIST_H_
#define NNSL_FUNCTION_LIST_H_

#ifdef __cplusplus
#define NNSL_DECLARE_SLOT(function) decltype(&::function) function;
#else
#define NNSL_DECLARE_SLOT(function) __typeof__(function)* function;
#endif

#define NNSL_LEVEL_5_FUNCTIONS(X)                                            \
  X(ANeuralNetworksBurst_create)                                             \
  X(ANeuralNetworksBurst_free)                                               \
  X(ANeuralNetworksCompilation_createForDevices)                             \
  X(ANeuralNetworksCompilation_finish)                                       \
  X(ANeuralNetworksCompilation_free)                                         \
  X(ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput)          \
  X(ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput)         \
  X(ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput)            \
  X(ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput)           \
  X(ANeuralNetworksCompilation_setCaching)                                   \
  X(ANeuralNetworksCompilation_setPreference)                                \
  X(ANeuralNetworksCompilation_setPriority)                                  \
  X(ANeuralNetworksCompilation_setTimeout)                                   \
  X(ANeuralNetworksDevice_getExtensionSupport)                               \
  X(ANeuralNetworksDevice_getFeatureLevel)                                   \
  X(ANeuralNetworksDevice_getName)                                           \
  X(ANeuralNetworksDevice_getType)                                           \
  X(ANeuralNetworksDevice_getVersion)                                        \
  X(ANeuralNetworksDevice_wait)                                              \
  X(ANeuralNetworksEvent_createFromSyncFenceFd)                              \
  X(ANeuralNetworksEvent_free)                                               \
  X(ANeuralNetworksEvent_getSyncFenceFd)                                     \
  X(ANeuralNetworksEvent_wait)                                               \
  X(ANeuralNetworksExecution_burstCompute)                                   \
  X(ANeuralNetworksExecution_compute)                                        \
  X(ANeuralNetworksExecution_create)                                         \
  X(ANeuralNetworksExecution_enableInputAndOutputPadding)                    \
  X(ANeuralNetworksExecution_free)                                           \
  X(ANeuralNetworksExecution_getDuration)                                    \
  X(ANeuralNetworksExecution_getOutputOperandDimensions)                     \
  X(ANeuralNetworksExecution_getOutputOperandRank)                           \
  X(ANeuralNetworksExecution_setInput)                                       \
  X(ANeuralNetworksExecution_setInputFromMemory)                             \
  X(ANeuralNetworksExecution_setLoopTimeout)                                 \
  X(ANeuralNetworksExecution_setMeasureTiming)                               \
  X(ANeuralNetworksExecution_setOutput)                                      \
  X(ANeuralNetworksExecution_setOutputFromMemory)                            \
  X(ANeuralNetworksExecution_setReusable)                                    \
  X(ANeuralNetworksExecution_setTimeout)                                     \
  X(ANeuralNetworksExecution_startComputeWithDependencies)                   \
  X(ANeuralNetworksMemoryDesc_addInputRole)                                  \
  X(ANeuralNetworksMemoryDesc_addOutputRole)                                 \
  X(ANeuralNetworksMemoryDesc_create)                                        \
  X(ANeuralNetworksMemoryDesc_finish)                                        \
  X(ANeuralNetworksMemoryDesc_free)                                          \
  X(ANeuralNetworksMemoryDesc_setDimensions)                                 \
  X(ANeuralNetworksMemory_copy)                                              \
  X(ANeuralNetworksMemory_createFromAHardwareBuffer)                         \
  X(ANeuralNetworksMemory_createFromDesc)                                    \
  X(ANeuralNetworksMemory_createFromFd)                                      \
  X(ANeuralNetworksMemory_free)                                              \
  X(ANeuralNetworksModel_addOperand)                                         \
  X(ANeuralNetworksModel_addOperation)                                       \
  X(ANeuralNetworksModel_create)                                             \
  X(ANeuralNetworksModel_finish)                                             \
  X(ANeuralNetworksModel_free)                                               \
  X(ANeuralNetworksModel_getExtensionOperandType)                            \
  X(ANeuralNetworksModel_getExtensionOperationType)                          \
  X(ANeuralNetworksModel_getSupportedOperationsForDevices)                   \
  X(ANeuralNetworksModel_identifyInputsAndOutputs)                           \
  X(ANeuralNetworksModel_relaxComputationFloat32toFloat16)                   \
  X(ANeuralNetworksModel_setOperandExtensionData)                            \
  X(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams)                \
  X(ANeuralNetworksModel_setOperandValue)                                    \
  X(ANeuralNetworksModel_setOperandValueFromMemory)                          \
  X(ANeuralNetworksModel_setOperandValueFromModel)                           \
  X(ANeuralNetworks_getDefaultLoopTimeout)                                   \
  X(ANeuralNetworks_getDevice)                                               \
  X(ANeuralNetworks_getDeviceCount)                                          \
  X(ANeuralNetworks_getMaximumLoopTimeout)                                   \
  X(ANeuralNetworks_getRuntimeFeatureLevel)                                  \
  X(SL_ANeuralNetworksCompilation_setCachingFromFds)                         \
  X(SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded)                    \
  X(SL_ANeuralNetworksDevice_getPerformanceInfo)                             \
  X(SL_ANeuralNetworksDevice_forEachOperandPerformanceInfo)                  \
  X(SL_ANeuralNetworksDevice_getVendorExtensionCount)                        \
  X(SL_ANeuralNetworksDevice_getVendorExtensionName)                         \
  X(SL_ANeuralNetworksDevice_forEachVendorExtensionOperandTypeInformation)   \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getSessionId)                \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getNnApiVersion)             \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getModelArchHash)            \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getDeviceIds)                \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getErrorCode)                \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getInputDataClass)           \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getOutputDataClass)          \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_getCompilationTimeNanos)     \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_isCachingEnabled)            \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_isControlFlowUsed)           \
  X(SL_ANeuralNetworksDiagnosticCompilationInfo_areDynamicTensorsUsed)       \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getSessionId)                  \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getNnApiVersion)               \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getModelArchHash)              \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getDeviceIds)                  \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getExecutionMode)              \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getInputDataClass)             \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getOutputDataClass)            \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getErrorCode)                  \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getRuntimeExecutionTimeNanos)  \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getDriverExecutionTimeNanos)   \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_getHardwareExecutionTimeNanos) \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_isCachingEnabled)              \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_isControlFlowUsed)             \
  X(SL_ANeuralNetworksDiagnosticExecutionInfo_areDynamicTensorsUsed)         \
  X(SL_ANeuralNetworksDiagnostic_registerCallbacks)

#define NNSL_LEVEL_8_FUNCTIONS(X)                     \
  X(ANeuralNetworksCompilation_addExtensionAttribute) \
  X(ANeuralNetworksExecution_addExtensionAttribute)

/* The slots of NnslRuntime. A later version only adds to the end. */
#define NNSL_RUNTIME_FUNCTIONS(X)          \
  X(nnsl_last_error)                       \
  X(nnsl_thread_count)                     \
  X(nnsl_set_drivers)                      \
  X(nnsl_list_devices)                     \
  X(nnsl_free_device_list)                 \
  X(nnsl_get_operation_name)               \
  X(nnsl_get_model_info)                   \
  X(nnsl_get_operation_info)               \
  X(nnsl_get_operand_type)                 \
  X(nnsl_expose_operands)                  \
  X(nnsl_cut_operands)                     \
  X(nnsl_create_compilation)               \
  X(nnsl_get_placements)                   \
  X(nnsl_get_counter)                      \
  X(nnsl_profile_execution)                \
  X(nnsl_wrap_hardware_buffer)             \
  X(nnsl_get_hardware_buffer_fd)           \
  X(nnsl_create_fence)                     \
  X(nnsl_signal_fence)                     \
  X(AHardwareBuffer_allocate)              \
  X(AHardwareBuffer_acquire)               \
  X(AHardwareBuffer_release)               \
  X(AHardwareBuffer_describe)              \
  X(AHardwareBuffer_lock)                  \
  X(AHardwareBuffer_unlock)                \
  X(ANeuralNetworksExecution_startCompute) \
  X(nnsl_import_opaque_memory)

#endif /* NNSL_FUNCTION_LIST_H_ */
