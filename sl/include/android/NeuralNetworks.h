/* The Neural Networks API: build a model, compile it for some devices, and execute it.
 *
 * These hold for every function unless its comment says otherwise:
 *
 *   Results    An int is a ResultCode. A null pointer gives UNEXPECTED_NULL, a call in the wrong
 *              state BAD_STATE, and a bad value BAD_DATA. nnsl_last_error says more.
 *   Ownership  Arguments are copied. A function that creates an object stores NULL when it fails.
 *              Freeing NULL does nothing. An object may be freed before those made from it.
 *   Threading  An object is built by one thread at a time. Once finished, any number may use it.
 */
#ifndef NNSL_ANDROID_NEURAL_NETWORKS_H_
#define NNSL_ANDROID_NEURAL_NETWORKS_H_

#include <android/NeuralNetworksTypes.h>
#include <android/hardware_buffer.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The runtime and its devices ------------------------------------------------------------- */

/* The FeatureLevelCode that this library behaves as. */
int64_t ANeuralNetworks_getRuntimeFeatureLevel(void);

/* How many nanoseconds a WHILE loop may take by default, and at most. */
uint64_t ANeuralNetworks_getDefaultLoopTimeout(void);
uint64_t ANeuralNetworks_getMaximumLoopTimeout(void);

/* Loads the drivers that are selected now, and counts their devices. */
int ANeuralNetworks_getDeviceCount(uint32_t* numDevices);

/* A device of the list last counted. The handle and its strings live as long as the process. */
int ANeuralNetworks_getDevice(uint32_t devIndex, ANeuralNetworksDevice** device);

/* A name of the form "vendor-device". */
int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice* device, const char** name);

/* A DeviceTypeCode. */
int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice* device, int32_t* type);

/* Text that differs between any two builds of the driver. */
int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice* device, const char** version);

/* A FeatureLevelCode, never above the runtime's. */
int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice* device,
                                          int64_t* featureLevel);

/* Blocks until a device that gave DEAD_OBJECT can compile again. */
int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice* device);

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Maps `size` bytes of a file from a page-aligned offset. `protect` is as for mmap. The
 * descriptor is duplicated. */
int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory** memory);

/* Shares the bytes of a hardware buffer, and holds a reference to it. */
int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer* ahwb,
                                                    ANeuralNetworksMemory** memory);

/* Allocates one tensor for the roles of a finished descriptor, on their device if it has memory
 * of its own. Executions use it whole, with offset and length 0. It cannot be read before an
 * execution or a copy has filled it. */
int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc* desc,
                                         ANeuralNetworksMemory** memory);

/* Copies between memories of the same size, or between two with compatible descriptors. */
int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory* src, const ANeuralNetworksMemory* dst);

void ANeuralNetworksMemory_free(ANeuralNetworksMemory* memory);

/* Starts the description of a tensor that only executions and copies will touch. */
int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc** desc);

/* Lets the memory serve as that input or output of a finished compilation. All roles must agree
 * in type and shape. `frequency`, in (0, 1], says how likely the role is. */
int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc* desc,
                                           const ANeuralNetworksCompilation* compilation,
                                           uint32_t index, float frequency);
int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc* desc,
                                            const ANeuralNetworksCompilation* compilation,
                                            uint32_t index, float frequency);

/* Fixes extents that the roles leave unknown. A 0 leaves one open. */
int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc* desc, uint32_t rank,
                                            const uint32_t* dimensions);

/* Ends the description, which needs at least one role. */
int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc* desc);

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc* desc);

/* ---- Models ---------------------------------------------------------------------------------- */

/* Starts an empty model. After some failures of the calls below, it can only be freed. */
int ANeuralNetworksModel_create(ANeuralNetworksModel** model);

/* Adds an operand. Operands are numbered from 0 in the order of these calls. Each must become an
 * input, a constant, or the output of one operation. */
int ANeuralNetworksModel_addOperand(ANeuralNetworksModel* model,
                                    const ANeuralNetworksOperandType* type);

/* Makes an operand constant, or omits it if `buffer` is NULL and `length` is 0. A value of more
 * than 128 bytes is not copied, and must stay unchanged for as long as the model is in use. */
int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel* model, int32_t index,
                                         const void* buffer, size_t length);

/* Makes an operand constant, without a copy. Memory from a descriptor is refused. */
int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel* model, int32_t index,
                                                   const ANeuralNetworksMemory* memory,
                                                   size_t offset, size_t length);

/* Makes an operand of type MODEL refer to a finished model, as a body for IF or WHILE. */
int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel* model, int32_t index,
                                                  const ANeuralNetworksModel* value);

/* Gives a TENSOR_QUANT8_SYMM_PER_CHANNEL operand its scales, which it must have. */
int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel* model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams* channelQuant);

/* Adds an operation on existing operands. Operations may come in any order. */
int ANeuralNetworksModel_addOperation(ANeuralNetworksModel* model,
                                      ANeuralNetworksOperationType type, uint32_t inputCount,
                                      const uint32_t* inputs, uint32_t outputCount,
                                      const uint32_t* outputs);

/* Names the operands that executions supply and receive: at least one of each. */
int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel* model, uint32_t inputCount,
                                                  const uint32_t* inputs, uint32_t outputCount,
                                                  const uint32_t* outputs);

/* Allows float32 to be computed with the range and precision of float16. The main model's
 * setting also holds for its bodies. */
int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel* model, bool allow);

/* Validates the model and ends its building. */
int ANeuralNetworksModel_finish(ANeuralNetworksModel* model);

/* Says for each operation of a finished model, in the order of adding, whether any of the
 * devices takes it. */
int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel* model, const ANeuralNetworksDevice* const* devices,
    uint32_t numDevices, bool* supportedOps);

void ANeuralNetworksModel_free(ANeuralNetworksModel* model);

/* ---- Compilations ---------------------------------------------------------------------------- */

/* Starts a compilation that chooses its own devices, and moves to the CPU if one fails. */
int ANeuralNetworksCompilation_create(ANeuralNetworksModel* model,
                                      ANeuralNetworksCompilation** compilation);

/* Starts a compilation that uses only these distinct devices, and passes their failures on. */
int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel* model,
                                                const ANeuralNetworksDevice* const* devices,
                                                uint32_t numDevices,
                                                ANeuralNetworksCompilation** compilation);

/* A PreferenceCode. The default is PREFER_FAST_SINGLE_ANSWER. */
int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation* compilation,
                                             int32_t preference);

/* A PriorityCode. The default is PRIORITY_DEFAULT. */
int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation* compilation, int priority);

/* Lets finish give up after this many nanoseconds, unless 0. Needs exactly one named device. */
int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation* compilation,
                                          uint64_t duration);

/* Keeps compiled programs in a folder, under a token of BYTE_SIZE_OF_CACHE_TOKEN bytes. A cache
 * that cannot be read or written only costs time. */
int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation* compilation,
                                          const char* cacheDir, const uint8_t* token);

/* Places the operations, and prepares all whose shapes are already known. */
int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation);

/* The power of two that a buffer's address is best a multiple of. */
int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment);
int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment);

/* The power of two that a buffer's length is best a multiple of. */
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding);
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding);

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation* compilation);

/* ---- Executions ------------------------------------------------------------------------------ */

/* Starts an execution of a finished compilation. It is set up, then computes, and is then
 * complete. The setters work only in the first state, and the getters only in the last. */
int ANeuralNetworksExecution_create(ANeuralNetworksCompilation* compilation,
                                    ANeuralNetworksExecution** execution);

/* Lets a complete execution compute again, on the same buffers. */
int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution* execution, bool reusable);

/* Lets buffers be longer than their operands. It must come before any buffer is set. */
int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution* execution,
                                                         bool enable);

/* Says, once, where an input is. `type` supplies what the model left unknown of its shape, or is
 * NULL. A NULL buffer of length 0 omits the input. The bytes are read during each computation. */
int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution* execution, int32_t index,
                                      const ANeuralNetworksOperandType* type, const void* buffer,
                                      size_t length);
int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                const ANeuralNetworksOperandType* type,
                                                const ANeuralNetworksMemory* memory, size_t offset,
                                                size_t length);

/* Says, once, where an output goes. Its shape may stay unknown. A NULL buffer of length 0
 * discards the output. */
int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* buffer,
                                       size_t length);
int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                 const ANeuralNetworksOperandType* type,
                                                 const ANeuralNetworksMemory* memory, size_t offset,
                                                 size_t length);

/* Asks for the times of getDuration. Needs exactly one named device. */
int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution* execution, bool measure);

/* Lets a computation give up after this many nanoseconds, unless 0. Needs exactly one named
 * device. */
int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution* execution, uint64_t duration);

/* Limits each WHILE loop to this many nanoseconds, or to the maximum if that is less. */
int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution* execution, uint64_t duration);

/* Computes on the calling thread. OUTPUT_INSUFFICIENT_SIZE says that a buffer was too short for
 * an output's shape, which the getters then tell. */
int ANeuralNetworksExecution_compute(ANeuralNetworksExecution* execution);

/* As compute, with the resources of a burst of the same compilation. */
int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution* execution,
                                          ANeuralNetworksBurst* burst);

/* Starts computing and returns. The execution is complete once the event has been waited for. */
int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution* execution,
                                          ANeuralNetworksEvent** event);

/* As startCompute, but reads no input before all dependencies have succeeded, and fails if one
 * fails. Output shapes must be known. `duration`, unless 0, limits the nanoseconds after the
 * last dependency, and needs exactly one named device. The event has a fence. */
int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution* execution, const ANeuralNetworksEvent* const* dependencies,
    uint32_t num_dependencies, uint64_t duration, ANeuralNetworksEvent** event);

/* The shape of an output in the last computation. They fill it in and return
 * OUTPUT_INSUFFICIENT_SIZE if that output's buffer was too short. */
int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution* execution,
                                                  int32_t index, uint32_t* rank);
int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution* execution,
                                                        int32_t index, uint32_t* dimensions);

/* The nanoseconds of the last computation for a DurationCode, or UINT64_MAX if not measured. */
int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution* execution,
                                         int32_t durationCode, uint64_t* duration);

/* Frees an execution that is not computing. */
void ANeuralNetworksExecution_free(ANeuralNetworksExecution* execution);

/* Reserves resources for a rapid series of executions of a compilation, one at a time. */
int ANeuralNetworksBurst_create(ANeuralNetworksCompilation* compilation,
                                ANeuralNetworksBurst** burst);

void ANeuralNetworksBurst_free(ANeuralNetworksBurst* burst);

/* ---- Events ---------------------------------------------------------------------------------- */

/* Makes an event of a duplicate of a fence: a descriptor that polls POLLIN after success and
 * POLLERR after failure. */
int ANeuralNetworksEvent_createFromSyncFenceFd(int sync_fence_fd, ANeuralNetworksEvent** event);

/* Gives the caller a duplicate of the event's fence. An event without one gives -1 and BAD_DATA. */
int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent* event, int* sync_fence_fd);

/* Blocks until the event's work has ended, and returns its result. Several threads may wait. */
int ANeuralNetworksEvent_wait(ANeuralNetworksEvent* event);

/* Waits for the event's execution, if it has one, and frees the event. */
void ANeuralNetworksEvent_free(ANeuralNetworksEvent* event);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* NNSL_ANDROID_NEURAL_NETWORKS_H_ */
