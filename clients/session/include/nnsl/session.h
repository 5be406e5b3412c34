/* Runs a .tflite model without any knowledge of NNAPI. Link with -lnnsl-session.
 *
 *   create, load, [choose drivers, resize, set layouts], [prepare], [bind], run, run, ..., close
 *
 * A function that returns int gives 0 (ANEURALNETWORKS_NO_ERROR) or another ResultCode, and then
 * nnsl_session_last_error says why. A session stays usable after any failure. It serves one thread
 * at a time; separate sessions are independent.
 *
 * What a function returns by pointer belongs to the session, and stays valid until the session is
 * changed: by a load, a resize, a choice of signature or a nnsl_session_set_ function. Such a
 * change also undoes nnsl_session_prepare. The structs here only ever gain fields at their end.
 */
#ifndef NNSL_SESSION_H_
#define NNSL_SESSION_H_

#include <android/NeuralNetworksTypes.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct NnslSession NnslSession;

/* ---- Creating and loading -------------------------------------------------------------------- */

int nnsl_session_create(NnslSession** session);

/* Frees the session, which may be NULL. */
void nnsl_session_close(NnslSession* session);

/* One line on the session's latest failure, or "" if it has had none. Valid until the next. */
const char* nnsl_session_last_error(const NnslSession* session);

/* Replaces the session's model. The file is mapped, not copied, so it must not be rewritten in
 * place while it is loaded. A well-formed model loads even if it cannot run. */
int nnsl_session_load_file(NnslSession* session, const char* path);

/* The same for a model in memory, which must stay valid and unchanged while it is loaded. It is
 * copied only if it is not aligned to 16 bytes. */
int nnsl_session_load_memory(NnslSession* session, const void* data, size_t length);

/* ---- Options, which outlast a load ----------------------------------------------------------- */

/* A list as in NNSL_DRIVERS, such as "vulkan,onednn". NULL or "" leaves the choice to that. */
int nnsl_session_set_drivers(NnslSession* session, const char* drivers);

/* A folder for compiled models, made if it is missing. NULL or "", the default, keeps none. */
int nnsl_session_set_cache_folder(NnslSession* session, const char* path);

/* Whether float32 may be computed with the range and precision of float16. By default, not. */
int nnsl_session_set_relaxed(NnslSession* session, bool relaxed);

/* ---- Signatures ------------------------------------------------------------------------------ */

/* A signature is a named entry point. A model may have none. The name is NULL past the last. */
size_t nnsl_session_signature_count(const NnslSession* session);
const char* nnsl_session_signature_name(const NnslSession* session, size_t index);

/* Makes the inputs and outputs those of a signature, with the file's shapes and nothing bound.
 * After a load, they are those of the model's first subgraph. */
int nnsl_session_select_signature(NnslSession* session, const char* name);

/* ---- Inputs and outputs ---------------------------------------------------------------------- */

typedef enum NnslElementType {
  NNSL_ELEMENT_OTHER = 0, /* Such as strings. A model with one cannot run. */
  NNSL_ELEMENT_FLOAT32 = 1,
  NNSL_ELEMENT_FLOAT16 = 2,
  NNSL_ELEMENT_INT8 = 3,
  NNSL_ELEMENT_UINT8 = 4,
  NNSL_ELEMENT_INT16 = 5,
  NNSL_ELEMENT_INT32 = 6,
  NNSL_ELEMENT_INT64 = 7,
  NNSL_ELEMENT_BOOL = 8, /* One byte, 0 or 1. */
} NnslElementType;

typedef enum NnslLayout {
  NNSL_CHANNELS_LAST = 0,  /* [batch, ..., channels]: the model's own order, and the default. */
  NNSL_CHANNELS_FIRST = 1, /* [batch, channels, ...]. */
} NnslLayout;

/* A dense, row-major tensor. Until the session is prepared, an output has the file's shape. */
typedef struct NnslTensorInfo {
  const char* name;             /* The tensor's name in the file. */
  const char* alias;            /* Its name in the signature, or "". */
  int32_t type;                 /* An NnslElementType. */
  int32_t layout;               /* An NnslLayout. Both shapes are in its order. */
  size_t rank;                  /* 0 for a scalar. */
  const int32_t* shape;         /* `rank` extents. */
  const int32_t* dynamic_shape; /* As the file declares it, with -1 where it expects a resize. */
  size_t length;                /* In bytes. */
  float scale;                  /* real = (stored - zero_point) * scale; 0 if not quantized. */
  int32_t zero_point;
  /* The bound buffer. Otherwise one of the session's, which exists once it is prepared. */
  void* data;
  /* Set for the outputs of a prepared model in which a shape depends on the inputs' values. Each
   * run then gives them their rank, shape, length and data, so read those after it. */
  bool shape_varies;
} NnslTensorInfo;

/* Both come in the subgraph's order. A count is 0 with no model; past the last, info is NULL. */
size_t nnsl_session_input_count(const NnslSession* session);
size_t nnsl_session_output_count(const NnslSession* session);
const NnslTensorInfo* nnsl_session_input(const NnslSession* session, size_t index);
const NnslTensorInfo* nnsl_session_output(const NnslSession* session, size_t index);

/* Gives an input another shape, in the order of its layout. Preparing works out the outputs'. */
int nnsl_session_resize_input(NnslSession* session, size_t index, const int32_t* shape,
                              size_t rank);

/* Sets an NnslLayout. Channels-first needs a rank of at least 3. */
int nnsl_session_set_input_layout(NnslSession* session, size_t index, int32_t layout);
int nnsl_session_set_output_layout(NnslSession* session, size_t index, int32_t layout);

/* Has runs use the caller's buffer in place, until another is bound or the model or the signature
 * changes. NULL goes back to the session's own. The buffer is aligned to its elements, and an
 * output overlaps no other buffer. One shorter than its tensor is refused: here if the session is
 * prepared and the shape does not vary, and otherwise by the run. */
int nnsl_session_bind_input(NnslSession* session, size_t index, const void* data, size_t length);
int nnsl_session_bind_output(NnslSession* session, size_t index, void* data, size_t length);

/* ---- Running --------------------------------------------------------------------------------- */

/* Compiles the model for the current shapes and drivers, unless that is done already. If the model
 * has operators that nnsl lacks, the error lists them all. */
int nnsl_session_prepare(NnslSession* session);

/* Prepares if need be, and computes the outputs. Running again on the same buffers allocates
 * nothing, unless the inputs' values lead to other shapes. A recurrent model's state carries over
 * from each successful run to the next. */
int nnsl_session_run(NnslSession* session);

/* Puts the recurrent state and the random generators back to what they were after the load. */
int nnsl_session_reset_state(NnslSession* session);

/* ---- For tools ------------------------------------------------------------------------------- */

typedef struct NnslOperatorInfo {
  const char* name;   /* "CONV_2D", or a custom operator's own. */
  const char* output; /* The name of its first output tensor. */
  uint32_t subgraph;
  uint32_t index; /* Within the subgraph. */
  bool supported; /* Whether nnsl knows the operator. Preparing may still refuse its operands. */
} NnslOperatorInfo;

/* The operators of all the file's subgraphs, in order. These need only a loaded model. */
size_t nnsl_session_operator_count(const NnslSession* session);
const NnslOperatorInfo* nnsl_session_operator(const NnslSession* session, size_t index);

typedef struct NnslSessionBuffer {
  void* data;
  size_t length;
} NnslSessionBuffer;

/* One stage of what a session has made of its model. Use these objects, but do not free them. */
typedef struct NnslSessionInternals {
  ANeuralNetworksModel* model;
  ANeuralNetworksCompilation* compilation;
  ANeuralNetworksExecution* execution; /* Reusable, and set to the buffers below. */
  /* In the NNAPI model's order: those of the session's tensors that the stage uses, and what it
   * passes to other stages and runs. */
  const NnslSessionBuffer* inputs;
  const NnslSessionBuffer* outputs;
  size_t input_count;
  size_t output_count;
  /* For each of the NNAPI model's operations, in the order they were added, the index that gives
   * its operator to nnsl_session_operator; or -1 if it only adapts an input or an output. */
  const int32_t* origins;
  size_t operation_count;
  /* NULL for the last stage, which is the only one unless the outputs' shapes vary. */
  const struct NnslSessionInternals* next;
} NnslSessionInternals;

/* Gives the first stage. It prepares if need be, and runs all stages but the last to learn which
 * ones the inputs lead to. Binding a buffer also ends the validity of `*internals`, and so does a
 * run if there are several stages. */
int nnsl_session_internals(NnslSession* session, const NnslSessionInternals** internals);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* NNSL_SESSION_H_ */
