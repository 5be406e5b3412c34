/* What nnsl offers beyond the Neural Networks API: choosing drivers, seeing what a compilation did,
 * profiling, and the descriptors behind hardware buffers and fences.
 *
 * Each function is both an export of libneuralnetworks.so and a slot of NnslRuntime. The
 * conventions of android/NeuralNetworks.h hold here too.
 *
 * A driver list has the syntax of NNSL_DRIVERS: names or paths of plugins, separated by commas, in
 * order of preference. "reference" comes last unless it is listed, or "-reference" is.
 */
#ifndef NNSL_RUNTIME_H_
#define NNSL_RUNTIME_H_

#include <android/NeuralNetworks.h>
#include <nnsl/function_list.h>
#include <nnsl/opaque_memory.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Why the calling thread's latest failed call failed, in one line. Valid until its next failure. */
const char* nnsl_last_error(void);

/* The size of the process's thread pool, the calling thread included. */
uint32_t nnsl_thread_count(void);

/* ---- Drivers --------------------------------------------------------------------------------- */

/* Selects drivers for later device counts and automatic compilations, in place of NNSL_DRIVERS.
 * NULL goes back to the variable. What exists already stays valid. If a listed driver cannot be
 * used, this gives UNAVAILABLE_DEVICE and changes nothing. */
int nnsl_set_drivers(const char* drivers);

typedef struct NnslListedDevice {
  const ANeuralNetworksDevice* device;
  const char* driver; /* Such as "onednn". */
  const char* plugin_file;
  bool isolated; /* The driver runs in a process of its own. */
} NnslListedDevice;

typedef struct NnslSkippedPlugin {
  const char* driver;
  const char* plugin_file; /* Empty if no file was found. */
  const char* reason;
  bool requested; /* The driver list names it. */
} NnslSkippedPlugin;

typedef struct NnslDeviceList {
  const NnslListedDevice* devices; /* In order of preference. */
  const NnslSkippedPlugin* skipped;
  uint32_t device_count;
  uint32_t skipped_count;
} NnslDeviceList;

/* Says what a driver list gives, or the current selection if it is NULL, and selects nothing.
 * A driver that cannot be used is no failure here: it is among the skipped. */
int nnsl_list_devices(const char* drivers, const NnslDeviceList** list);
void nnsl_free_device_list(const NnslDeviceList* list);

/* ---- Models ---------------------------------------------------------------------------------- */

/* Writes a name such as "CONV_2D", cut to fit `capacity` with its zero byte. */
int nnsl_get_operation_name(ANeuralNetworksOperationType type, char* name, size_t capacity);

typedef struct NnslModelInfo {
  uint32_t operand_count;
  uint32_t operation_count;
  uint32_t input_count;
  uint32_t output_count;
  const uint32_t* inputs; /* Operand indices. */
  const uint32_t* outputs;
  const uint32_t* run_order; /* Operation indices, each after those that write its inputs. */
} NnslModelInfo;

typedef struct NnslOperationInfo {
  ANeuralNetworksOperationType type;
  uint32_t input_count;
  uint32_t output_count;
  const uint32_t* inputs;
  const uint32_t* outputs;
} NnslOperationInfo;

/* Read a finished model back. Operations are numbered in the order of adding. The arrays are the
 * model's own. */
int nnsl_get_model_info(const ANeuralNetworksModel* model, NnslModelInfo* info);
int nnsl_get_operation_info(const ANeuralNetworksModel* model, uint32_t operation,
                            NnslOperationInfo* info);
int nnsl_get_operand_type(const ANeuralNetworksModel* model, uint32_t operand,
                          ANeuralNetworksOperandType* type);

/* Makes a finished model that is like `model`, with these operands as further outputs after its
 * own, unless they are among those. The two share their constants. The caller frees `*exposed`. */
int nnsl_expose_operands(const ANeuralNetworksModel* model, const uint32_t* operands,
                         uint32_t count, ANeuralNetworksModel** exposed);

/* As nnsl_expose_operands, and each of the operands also gets a twin of its type: a further input,
 * after the model's own, which operations read in its place. Errors then do not spread from one
 * operation to the next. */
int nnsl_cut_operands(const ANeuralNetworksModel* model, const uint32_t* operands, uint32_t count,
                      ANeuralNetworksModel** cut);

/* ---- Compilations ---------------------------------------------------------------------------- */

/* As ANeuralNetworksCompilation_create, among the drivers of a list, or of the current selection if
 * it is NULL. A listed driver that cannot be used gives UNAVAILABLE_DEVICE, not just a warning. */
int nnsl_create_compilation(ANeuralNetworksModel* model, const char* drivers,
                            ANeuralNetworksCompilation** compilation);

typedef struct NnslRefusal {
  const ANeuralNetworksDevice* device;
  const char* reason;
  bool supported; /* The device could have run the operation, but another was preferred. */
} NnslRefusal;

typedef struct NnslPlacement {
  uint32_t model;     /* 0 for the main model. The bodies of IF and WHILE follow. */
  uint32_t operation; /* Its index in that model. */
  ANeuralNetworksOperationType type;
  uint32_t step;    /* Operations of one model with the same step are one program. */
  const char* name; /* Such as "CONV_2D". */
  /* NULL for IF and WHILE, which the library runs, and for an operation that no device takes. */
  const ANeuralNetworksDevice* device;
  const NnslRefusal* refusals; /* One for each other device of the compilation. */
  uint32_t refusal_count;
} NnslPlacement;

/* Says where each operation runs, ordered by model and operation, after a call to finish. If that
 * failed for want of a device, this tells why. The array lives as long as the compilation. */
int nnsl_get_placements(const ANeuralNetworksCompilation* compilation,
                        const NnslPlacement** placements, uint32_t* count);

typedef enum NnslCounter {
  NNSL_COUNTER_STEPS = 0,        /* The parts that the model and its bodies are split into. */
  NNSL_COUNTER_PREPARES = 1,     /* Programs that a driver compiled. */
  NNSL_COUNTER_CACHE_HITS = 2,   /* Programs that were restored from the cache instead. */
  NNSL_COUNTER_CACHE_WRITES = 3, /* Programs that were saved to the cache. */
  NNSL_COUNTER_FALLBACKS = 4,    /* Times that work moved to the CPU because a driver failed. */
} NnslCounter;

/* An NnslCounter of a finished compilation, which includes its executions so far. */
int nnsl_get_counter(const ANeuralNetworksCompilation* compilation, int32_t counter,
                     uint64_t* value);

/* ---- Profiling ------------------------------------------------------------------------------- */

/* One unit of a device's work. */
typedef struct NnslProfileStep {
  const ANeuralNetworksDevice* device;
  const char* name; /* The driver's name for it. */
  uint32_t model;   /* As in NnslPlacement. */
  uint32_t operation_count;
  const uint32_t* operations; /* Those of that model that are fused in it. */
  uint64_t nanoseconds;
} NnslProfileStep;

/* Either function may be NULL. Their arguments are valid during the call only. */
typedef struct NnslProfiler {
  void* context;
  void (*step)(void* context, const NnslProfileStep* step);
  /* A quantity such as "dispatches". Each program that runs reports its own share. */
  void (*counter)(void* context, const ANeuralNetworksDevice* device, const char* name,
                  uint64_t value);
} NnslProfiler;

/* As ANeuralNetworksExecution_compute, and tells the profiler where the time goes, in the order of
 * running and on the calling thread. A loop's steps come once for each iteration. */
int nnsl_profile_execution(ANeuralNetworksExecution* execution, const NnslProfiler* profiler);

/* ---- Descriptors ----------------------------------------------------------------------------- */

/* Makes a hardware buffer of the first `size` bytes of something that can be mapped for reading and
 * writing, such as a memfd or a dma-buf. The descriptor is duplicated. The library brackets the
 * CPU's use of a dma-buf with DMA_BUF_IOCTL_SYNC: in locks, computations and copies. */
int nnsl_wrap_hardware_buffer(int fd, size_t size, uint64_t usage, AHardwareBuffer** buffer);

/* Gives the caller a duplicate of the descriptor behind a hardware buffer. */
int nnsl_get_hardware_buffer_fd(const AHardwareBuffer* buffer, int* fd);

/* Makes a memory of what the caller's own Vulkan device has allocated on the same GPU as `device`.
 * That device works on it in place, and any other on a copy. It holds one input or output, at
 * offset 0, and no constant. BAD_DATA means a wrong description, or one of another device. */
int nnsl_import_opaque_memory(const ANeuralNetworksDevice* device, const NnslOpaqueMemory* opaque,
                              ANeuralNetworksMemory** memory);

typedef struct NnslFenceSignal NnslFenceSignal;

/* Makes a fence for work of the caller's own. The caller owns `*fence`, and must pass `*signal` to
 * nnsl_signal_fence exactly once. The fence fails if the process dies before that. */
int nnsl_create_fence(int* fence, NnslFenceSignal** signal);
void nnsl_signal_fence(NnslFenceSignal* signal, bool success);

/* ---- The table ------------------------------------------------------------------------------- */

#define NNSL_RUNTIME_VERSION 2

typedef struct NnslRuntime {
  uint32_t version; /* The library's NNSL_RUNTIME_VERSION. */
  NNSL_RUNTIME_FUNCTIONS(NNSL_DECLARE_SLOT)
} NnslRuntime;

/* The table, which lives as long as the process. */
const NnslRuntime* nnsl_get_runtime(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* NNSL_RUNTIME_H_ */
