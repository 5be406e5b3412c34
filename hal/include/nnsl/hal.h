/* The interface between nnsl's Support Library (the host) and a device plugin (the driver).
 *
 * A plugin is a shared object that exports nnsl_driver_entry and needs nothing of nnsl but this
 * header. The host asks it for devices, checks which operations a device takes, has it prepare
 * graphs of those as programs, and executes the programs. NnslDriver holds these six mandatory
 * functions and points to optional tables; the host stands in for each table that is absent.
 *
 * These hold for every function unless its comment says otherwise:
 *
 *   Ownership  A pointer argument is borrowed for the length of the call.
 *   Threading  It may be called from any thread, and from several at once on the same object.
 *              The host never releases an object while a call on it is under way.
 *   Failure    It returns a ResultCode, and with any but NO_ERROR writes the cause to `message`
 *              and creates nothing. It never aborts or throws, and stays usable afterwards.
 *   Trust      The host has validated graphs and requests: types, shapes, indices and buffer
 *              sizes agree. The values inside tensors are the caller's, and may be anything.
 *
 * Versions: a struct that begins with `size` may gain fields at its end in a later minor version.
 * Its writer sets `size` to the sizeof that it was compiled with, and its reader treats fields
 * beyond that as zero. Every other struct is fixed for the major version.
 */
#ifndef NNSL_HAL_H_
#define NNSL_HAL_H_

#include <android/NeuralNetworksTypes.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NNSL_HAL_MAJOR 1
#define NNSL_HAL_MINOR 1

typedef struct NnslVersion {
  uint16_t major;
  uint16_t minor;
} NnslVersion;

/* A ResultCode. */
typedef int32_t NnslResult;

/* One line of UTF-8 for a person to read, ended by a zero byte. It arrives empty. */
typedef struct NnslMessage {
  char text[256];
} NnslMessage;

/* Objects that a driver defines as it likes. The host only hands them back. */
typedef struct NnslDevice NnslDevice;
typedef struct NnslProgram NnslProgram;
typedef struct NnslBinding NnslBinding;
typedef struct NnslJob NnslJob;
typedef struct NnslDeviceMemory NnslDeviceMemory;

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Bytes in the host's address space. */
typedef struct NnslMemory {
  void* data;
  size_t length;
  int32_t fd;         /* A descriptor that maps the same bytes, or -1. It stays the host's. */
  uint64_t fd_offset; /* Where `data` begins in that descriptor. */
} NnslMemory;

typedef struct NnslOpaqueMemory NnslOpaqueMemory; /* See nnsl/opaque_memory.h. */

/* ---- Graphs ---------------------------------------------------------------------------------- */

enum {
  NNSL_MAX_RANK = 12,
  NNSL_UNKNOWN = -1, /* A rank or an extent that is not known yet. An extent of 0 is really 0. */
};

/* Tensors are dense and row-major, and hold less than 4 GiB. A scalar has rank 0. */
typedef struct NnslShape {
  int32_t rank;
  int32_t extents[NNSL_MAX_RANK];
} NnslShape;

typedef enum NnslLifetime {
  NNSL_TEMPORARY = 0, /* Written by one operation, and private to the graph. */
  NNSL_INPUT = 1,     /* Comes with each request. */
  NNSL_OUTPUT = 2,    /* Written by one operation to a request's buffer. Others may read it. */
  NNSL_CONSTANT = 3,  /* Its value is in the operand. */
  NNSL_OMITTED = 4,   /* An optional operand that was left out. */
  NNSL_SUBGRAPH = 5,  /* A body of IF or WHILE. The host runs those: no driver meets one. */
} NnslLifetime;

typedef struct NnslOperand {
  int32_t type;     /* An OperandCode, or an extension's: see NNSL_EXTENSION_CODE. */
  int32_t lifetime; /* An NnslLifetime. */
  NnslShape shape;
  float scale;
  int32_t zero_point;
  ANeuralNetworksSymmPerChannelQuantParams per_channel; /* Only for the per-channel type. */
  NnslMemory value;           /* A constant's bytes, read-only and aligned to its element. */
  const void* extension_data; /* What the client attached to an operand of an extension type. */
  size_t extension_data_length;
} NnslOperand;

typedef struct NnslOperation {
  int32_t type;    /* An OperationCode, or an extension's: see NNSL_EXTENSION_CODE. */
  uint32_t number; /* Its position in the client's model, for messages and profiles. */
  uint32_t input_count;
  uint32_t output_count;
  const uint32_t* inputs; /* Indices into NnslGraph.operands. */
  const uint32_t* outputs;
} NnslOperation;

/* An extension's operand and operation types are a prefix in the high half and the extension's
 * own code in the low half. NNAPI's types have prefix 0. */
#define NNSL_EXTENSION_CODE(prefix, code) ((int32_t)((uint32_t)(prefix) << 16 | (uint32_t)(code)))

typedef struct NnslExtensionPrefix {
  const char* name;
  uint16_t prefix;
} NnslExtensionPrefix;

typedef struct NnslGraph {
  size_t size;
  const NnslOperand* operands;
  const NnslOperation* operations; /* Each comes after those that write its inputs. */
  const uint32_t* inputs;          /* Operand indices, in the order of a request's buffers. */
  const uint32_t* outputs;
  const NnslExtensionPrefix* extensions; /* Every extension that the graph uses. */
  uint32_t operand_count;
  uint32_t operation_count;
  uint32_t input_count;
  uint32_t output_count;
  uint32_t extension_count;
  bool relaxed; /* float32 may be computed with the range and precision of float16. */
} NnslGraph;

/* ---- Devices --------------------------------------------------------------------------------- */

/* Time and energy for the same work, where 1 is nnsl's tuned CPU driver and less is better. */
typedef struct NnslPerformance {
  float time;
  float energy;
} NnslPerformance;

typedef struct NnslTypePerformance {
  int32_t operand_type; /* Operations whose first tensor input has this type. */
  NnslPerformance performance;
} NnslTypePerformance;

typedef struct NnslExtensionType {
  uint32_t element_bytes;
  uint16_t code;
  bool is_tensor;
} NnslExtensionType;

typedef struct NnslExtension {
  const char* name; /* A reversed domain name in lower case, such as "com.example.dsp". */
  const NnslExtensionType* operand_types;
  uint32_t operand_type_count;
} NnslExtension;

/* A zero in any number but feature_level means the default that its comment gives. */
typedef struct NnslDeviceInfo {
  size_t size;
  const char* name;      /* "vendor-device", unique in the process. */
  const char* version;   /* The driver's build. It must change whenever cached bytes would. */
  const char* hardware;  /* What else cached bytes depend on, such as the chip. May be NULL. */
  int32_t type;          /* A DeviceTypeCode. */
  bool only_when_named;  /* Left out unless the user lists its driver, as an emulator should be. */
  int64_t feature_level; /* A FeatureLevelCode. No operation of a later level is offered. */

  NnslPerformance performance;         /* For types that are not listed below. Default 1. */
  NnslPerformance relaxed_performance; /* For relaxed float32. Default: as float32. */
  const NnslTypePerformance* type_performance;
  uint32_t type_performance_count;
  float launch_microseconds;  /* What an execution of any size costs. Default 0. */
  float gigabytes_per_second; /* The rate at which inputs and outputs cross. Default: no cost. */

  uint32_t model_cache_files; /* Blobs per program in NnslCachingTable, at most 32 of each. */
  uint32_t data_cache_files;
  uint32_t preferred_alignment; /* Of request buffers, as a power of two. Default 64. */
  uint32_t preferred_padding;   /* What their lengths are best a multiple of. Default 1. */

  const NnslExtension* extensions;
  uint32_t extension_count;
} NnslDeviceInfo;

/* The answer for one operation. It arrives as a refusal with no reason. */
typedef struct NnslVerdict {
  bool supported;
  char reason[127]; /* Why not, ended by a zero byte. */
} NnslVerdict;

/* ---- Preparing and executing ----------------------------------------------------------------- */

/* A client's hint for an extension. A driver ignores those that it does not understand. */
typedef struct NnslAttribute {
  const char* extension;
  uint16_t code;
  const void* data;
  size_t length;
} NnslAttribute;

/* Nanoseconds on CLOCK_MONOTONIC, or 0 for none. Work that would end later may be given up with
 * MISSED_DEADLINE_TRANSIENT or MISSED_DEADLINE_PERSISTENT. */
typedef uint64_t NnslDeadline;

typedef struct NnslPrepareOptions {
  size_t size;
  int32_t preference; /* A PreferenceCode. */
  int32_t priority;   /* A PriorityCode. */
  NnslDeadline deadline;
  const NnslAttribute* attributes;
  uint32_t attribute_count;
} NnslPrepareOptions;

/* Where one input or output is. An output overlaps no other buffer. */
typedef struct NnslBuffer {
  /* Aligned to the element and at least as long as the operand. The driver touches nothing past
   * `length`. `data` is NULL for an empty operand, and in memory from allocate or import_opaque. */
  NnslMemory memory;
  /* When not NULL, the same bytes as this device allocated or imported them, from that offset. */
  NnslDeviceMemory* device_memory;
  size_t device_offset;
} NnslBuffer;

typedef struct NnslRequest {
  size_t size;
  const NnslBuffer* inputs; /* As many as the graph has, in its order. */
  const NnslBuffer* outputs;
  NnslDeadline deadline;
  bool measure; /* The client wants NnslReport's times. */
  const NnslAttribute* attributes;
  uint32_t attribute_count;
} NnslRequest;

#define NNSL_NOT_MEASURED UINT64_MAX

/* What an execution tells the host. Most drivers can leave it as it arrives. */
typedef struct NnslReport {
  size_t size;
  /* One for each output, as prepared. The driver completes those that were not fully known, also
   * when it returns OUTPUT_INSUFFICIENT_SIZE; the host then tries again with enough room. */
  NnslShape* output_shapes;
  uint64_t hardware_nanoseconds; /* Arrives as NNSL_NOT_MEASURED. Waiting does not count. */
} NnslReport;

/* ---- Optional tables ------------------------------------------------------------------------- */

typedef struct NnslBlob {
  const void* data;
  size_t length;
} NnslBlob;

typedef struct NnslCacheWriter {
  void* context;
  /* Adds a copy of the bytes to a blob. Blobs are numbered model files first, then data files. */
  void (*append)(void* context, uint32_t blob, const void* data, size_t length);
} NnslCacheWriter;

/* Turns programs into bytes and back. Files, keys and checksums are the host's business.
 * Without it, every compilation calls prepare. */
typedef struct NnslCachingTable {
  size_t size;
  /* Writes what restore needs. After a failure the program stays valid, and uncached. */
  NnslResult (*save)(NnslProgram* program, const NnslCacheWriter* writer, NnslMessage* message);
  /* As prepare, given what save wrote for an equal graph, version and hardware. The blobs are
   * aligned to 64 bytes and stay valid until the program is released. On failure the host calls
   * prepare. */
  NnslResult (*restore)(NnslDevice* device, const NnslGraph* graph,
                        const NnslPrepareOptions* options, const NnslBlob* blobs,
                        NnslProgram** program, NnslMessage* message);
} NnslCachingTable;

/* Memory that the device reaches without a copy. Without it, buffers are always host memory. */
typedef struct NnslMemoryTable {
  size_t size;
  /* Makes `length` bytes that only this device's programs, upload and download will touch. */
  NnslResult (*allocate)(NnslDevice* device, size_t length, NnslDeviceMemory** memory,
                         NnslMessage* message);
  /* Copy the first `length` bytes of an allocation, and return when the copy is complete. */
  NnslResult (*upload)(NnslDeviceMemory* memory, const void* from, size_t length,
                       NnslMessage* message);
  NnslResult (*download)(NnslDeviceMemory* memory, void* to, size_t length, NnslMessage* message);
  /* Makes a client's whole mapping visible to the device. The host offers each mapping once, and
   * keeps it valid until release. After a failure, or if this is NULL, buffers in that mapping
   * come as plain host memory. */
  NnslResult (*import)(NnslDevice* device, const NnslMemory* mapping, bool writable,
                       NnslDeviceMemory** memory, NnslMessage* message);
  /* Frees an allocation or an import. No request or binding refers to it any more. */
  void (*release)(NnslDeviceMemory* memory);
  /* Since 1.1, and may be NULL. Makes part of a client's own allocation usable as if it came from
   * allocate, except that the client's work also touches it between calls. The part is not empty
   * and lies within the allocation. BAD_DATA means that it is not this device's memory. */
  NnslResult (*import_opaque)(NnslDevice* device, const NnslOpaqueMemory* opaque,
                              NnslDeviceMemory** memory, NnslMessage* message);
} NnslMemoryTable;

/* Executions that are queued before their inputs are ready. A fence is a descriptor that polls
 * POLLIN once its work has succeeded, and POLLERR or a bare POLLHUP once it has failed; never read
 * one. Without this table, a thread of the host's waits and then calls execute. */
typedef struct NnslFencedTable {
  size_t size;
  /* Queues the request, whose output shapes are all known, and returns without waiting. It reads
   * no input before every dependency has succeeded, and fails if one fails. The request, its
   * buffers and the dependencies stay valid until finish returns. `*fence` becomes the host's, and
   * signals when the outputs are complete. `timeout` limits the nanoseconds after the last
   * dependency, unless it is 0. */
  NnslResult (*start)(NnslProgram* program, const NnslRequest* request, const int32_t* dependencies,
                      uint32_t dependency_count, uint64_t timeout, NnslJob** job, int32_t* fence,
                      NnslMessage* message);
  /* Waits for the job, frees it, and returns its result. Called exactly once for each job. */
  NnslResult (*finish)(NnslJob* job, NnslReport* report, NnslMessage* message);
} NnslFencedTable;

/* Requests that run many times on the same buffers. Without it, each run calls execute. */
typedef struct NnslBindingTable {
  size_t size;
  /* The request and its buffers stay valid until unbind. The buffers' contents are not yet. */
  NnslResult (*bind)(NnslProgram* program, const NnslRequest* request, NnslBinding** binding,
                     NnslMessage* message);
  /* As execute, with this deadline. A binding has one run at a time. */
  NnslResult (*run)(NnslBinding* binding, NnslDeadline deadline, NnslReport* report,
                    NnslMessage* message);
  /* Frees the binding, before its program is released. */
  void (*unbind)(NnslBinding* binding);
} NnslBindingTable;

/* Receives a profile. Both functions copy their arguments, and serve the calling thread only. */
typedef struct NnslProfileWriter {
  void* context;
  /* One unit of the device's work, and the NnslOperation.number of each operation fused in it. */
  void (*step)(void* context, const char* name, const uint32_t* operations,
               uint32_t operation_count, uint64_t nanoseconds);
  /* A quantity for this one run, such as "dispatches". */
  void (*counter)(void* context, const char* name, uint64_t value);
} NnslProfileWriter;

/* Without it, a profile shows the whole program as one step. */
typedef struct NnslProfilingTable {
  size_t size;
  /* As execute, and says where the time went. */
  NnslResult (*profile)(NnslProgram* program, const NnslRequest* request, NnslReport* report,
                        const NnslProfileWriter* writer, NnslMessage* message);
} NnslProfilingTable;

/* Shapes of a vendor's own operations. Without it, their outputs have the shapes that the client
 * declared, and the driver completes any unknown ones in NnslReport. */
typedef struct NnslShapeTable {
  size_t size;
  /* Writes the shape of each output of graph->operations[operation], whose inputs' shapes are
   * known. A shape that depends on the data stays unknown. BAD_DATA rejects the operands. */
  NnslResult (*infer)(NnslDevice* device, const NnslGraph* graph, uint32_t operation,
                      NnslShape* output_shapes, NnslMessage* message);
} NnslShapeTable;

/* ---- The driver ------------------------------------------------------------------------------ */

typedef struct NnslDriver NnslDriver;

struct NnslDriver {
  size_t size;
  NnslVersion hal_version; /* {NNSL_HAL_MAJOR, NNSL_HAL_MINOR}. */

  /* Finds the hardware. Called once, before all else. The array and the devices live as long as
   * the process. With no device to offer, it fails with UNAVAILABLE_DEVICE and says why. */
  NnslResult (*list_devices)(const NnslDriver* driver, NnslDevice* const** devices, uint32_t* count,
                             NnslMessage* message);

  /* Returns the device's description, which never changes and lives as long as the process. */
  const NnslDeviceInfo* (*describe)(NnslDevice* device);

  /* Fills one verdict for each operation. Here alone, shapes may be unknown, a parameter may have
   * no value yet, and an input may later turn out constant or omitted. A yes is a promise that
   * prepare takes the operation with any of those, up to the device's limits on size. */
  NnslResult (*check)(NnslDevice* device, const NnslGraph* graph, NnslVerdict* verdicts,
                      NnslMessage* message);

  /* Compiles a graph of operations that check accepted. Every parameter (a scalar, or a tensor that
   * decides a shape) is a constant. Every shape is known, except that an operation whose output
   * shapes depend on its data comes alone in its graph. The graph and its constants stay valid
   * until the program is released, so there is no need to copy them. */
  NnslResult (*prepare)(NnslDevice* device, const NnslGraph* graph,
                        const NnslPrepareOptions* options, NnslProgram** program,
                        NnslMessage* message);

  /* Runs the program and returns when the outputs are complete. Executions of one program may
   * overlap, and must not disturb each other. A value that is out of range, such as a GATHER
   * index, gives BAD_DATA or OP_FAILED. After a failure the outputs may hold anything. */
  NnslResult (*execute)(NnslProgram* program, const NnslRequest* request, NnslReport* report,
                        NnslMessage* message);

  /* Frees the program. It has no execution, job or binding left. */
  void (*release)(NnslProgram* program);

  /* Each is NULL, or lives as long as the process. */
  const NnslCachingTable* caching;
  const NnslMemoryTable* memory;
  const NnslFencedTable* fenced;
  const NnslBindingTable* binding;
  const NnslProfilingTable* profiling;
  const NnslShapeTable* shapes;

  /* Blocks until a device that returned DEAD_OBJECT can prepare again. NULL if it never dies. */
  NnslResult (*revive)(NnslDevice* device, NnslMessage* message);

  /* A quick look for hardware, for a driver whose list_devices is slow; otherwise NULL. It alone
   * may come before list_devices. If it fails, the driver is skipped unless the user names it. */
  NnslResult (*probe)(const NnslDriver* driver, NnslMessage* message);
};

/* ---- The host -------------------------------------------------------------------------------- */

typedef enum NnslLogLevel {
  NNSL_LOG_ERROR = 0,
  NNSL_LOG_WARNING = 1,
  NNSL_LOG_INFO = 2,
  NNSL_LOG_DEBUG = 3,
} NnslLogLevel;

/* One of the `count` pieces of a parallel_for. `thread` is below thread_count(), and no two pieces
 * of one call that run at once share it, so it can index scratch memory. */
typedef void (*NnslTask)(void* context, size_t index, uint32_t thread);

typedef struct NnslFenceSignal NnslFenceSignal;

/* What the host offers to drivers. It lives as long as the process. */
typedef struct NnslHost {
  size_t size;
  NnslVersion hal_version;

  /* Writes a line if the user's NNSL_LOG asks for that level. */
  void (*log)(NnslLogLevel level, const char* text);

  /* Records a span of the calling thread, in CLOCK_MONOTONIC nanoseconds. NULL unless the user
   * asked for a trace. */
  void (*trace)(const char* name, uint64_t begin, uint64_t end);

  /* The size of the process's one thread pool, the caller included. It never changes. */
  uint32_t (*thread_count)(void);

  /* Runs task(context, i, thread) for each i below `count`, and returns when all are done. Thread t
   * begins with the t-th contiguous share of the indices, so that successive calls find their data
   * in the same core's cache, and then helps the others. The caller is thread 0, and does all the
   * work itself if the pool is busy or the call is nested. */
  void (*parallel_for)(size_t count, NnslTask task, void* context);

  /* Makes a fence, for a driver whose kernel has none. The caller owns `*fence`, and must pass
   * `*signal` to signal_fence exactly once. The fence fails if the process dies before that. */
  NnslResult (*create_fence)(int32_t* fence, NnslFenceSignal** signal);
  void (*signal_fence)(NnslFenceSignal* signal, bool success);
} NnslHost;

/* The one function that a plugin exports. It is called once, and should only keep `host` and
 * return a table that lives as long as the process. The host skips a driver of another major
 * version; otherwise both use the lower of the two minor versions. A driver that cannot work with
 * host->hal_version returns NULL. `size` and `hal_version` lead both tables in every version. */
__attribute__((visibility("default"))) const NnslDriver* nnsl_driver_entry(const NnslHost* host);

#ifdef __cplusplus
}
#endif

#endif /* NNSL_HAL_H_ */
