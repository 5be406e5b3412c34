// The nnsl driver "example": one device that runs ADD on float32 tensors.
//
// The host asks which operations the device takes (check), hands it graphs of those to compile
// (prepare), and runs the results (execute). <nnsl/hal.h> has the contract of each function.
#include <math.h>
#include <nnsl/hal.h>
#include <stdio.h>
#include <stdlib.h>

// The host never looks inside a device or a program, so their contents are the driver's choice.
struct NnslDevice {
  NnslDeviceInfo info;
};

struct NnslProgram {
  const NnslGraph* graph;  // The host keeps it alive, constants included, until release.
  size_t scratch_count;    // How many floats the temporaries need.
  size_t places[];         // By operand: its position in a request, or its offset in the scratch.
};

static NnslResult Fail(NnslResult result, const char* cause, NnslMessage* message) {
  snprintf(message->text, sizeof message->text, "%s", cause);
  return result;
}

// ---- The kernel ---------------------------------------------------------------------------------

static size_t CountElements(const NnslShape* shape) {
  size_t count = 1;
  for (int axis = 0; axis < shape->rank; ++axis) count *= (size_t)shape->extents[axis];
  return count;
}

// The element of `input` that broadcasting pairs with element `index` of `output`. The shapes line
// up at their last axes, and an extent of 1 repeats.
static size_t BroadcastIndex(size_t index, const NnslShape* output, const NnslShape* input) {
  size_t result = 0;
  size_t stride = 1;
  for (int back = 1; back <= input->rank; ++back) {
    const size_t output_extent = (size_t)output->extents[output->rank - back];
    const size_t input_extent = (size_t)input->extents[input->rank - back];
    result += index % input_extent * stride;
    index /= output_extent;
    stride *= input_extent;
  }
  return result;
}

static float Activate(float value, int32_t activation) {
  static const float kRanges[][2] = {
      [ANEURALNETWORKS_FUSED_NONE] = {-INFINITY, INFINITY},
      [ANEURALNETWORKS_FUSED_RELU] = {0, INFINITY},
      [ANEURALNETWORKS_FUSED_RELU1] = {-1, 1},
      [ANEURALNETWORKS_FUSED_RELU6] = {0, 6},
  };
  const float* range = kRanges[activation];  // The host has validated every parameter.
  return value < range[0] ? range[0] : value > range[1] ? range[1] : value;
}

// All that one execution may change. Executions overlap, so none of it belongs in the program.
typedef struct Execution {
  const NnslProgram* program;
  const NnslRequest* request;
  float* scratch;
} Execution;

static void* DataOf(const Execution* execution, uint32_t index) {
  const NnslOperand* operand = &execution->program->graph->operands[index];
  const size_t place = execution->program->places[index];
  switch (operand->lifetime) {
    case NNSL_INPUT:
      return execution->request->inputs[place].memory.data;
    case NNSL_OUTPUT:
      return execution->request->outputs[place].memory.data;
    case NNSL_TEMPORARY:
      return execution->scratch + place;
    default:
      return operand->value.data;
  }
}

static void RunOperation(const Execution* execution, const NnslOperation* operation) {
  const NnslOperand* operands = execution->program->graph->operands;
  const NnslShape* a_shape = &operands[operation->inputs[0]].shape;
  const NnslShape* b_shape = &operands[operation->inputs[1]].shape;
  const NnslShape* shape = &operands[operation->outputs[0]].shape;
  const float* a = DataOf(execution, operation->inputs[0]);
  const float* b = DataOf(execution, operation->inputs[1]);
  const int32_t* activation = DataOf(execution, operation->inputs[2]);
  float* output = DataOf(execution, operation->outputs[0]);

  const size_t count = CountElements(shape);
  for (size_t i = 0; i < count; ++i) {
    const float x = a[BroadcastIndex(i, shape, a_shape)];
    const float y = b[BroadcastIndex(i, shape, b_shape)];
    output[i] = Activate(x + y, *activation);
  }
}

// ---- The six functions that every driver has ----------------------------------------------------

static NnslResult ListDevices(const NnslDriver* driver, NnslDevice* const** devices,
                              uint32_t* count, NnslMessage* message) {
  (void)driver, (void)message;
  static NnslDevice cpu = {{
      .size = sizeof(NnslDeviceInfo),
      .name = "example-cpu",
      .version = "1.0",
      .type = ANEURALNETWORKS_DEVICE_CPU,
      .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
      .performance = {.time = 50, .energy = 50},  // Relative to nnsl's CPU driver; less is better.
  }};
  static NnslDevice* const kDevices[] = {&cpu};
  *devices = kDevices;
  *count = 1;
  return ANEURALNETWORKS_NO_ERROR;
}

static const NnslDeviceInfo* Describe(NnslDevice* device) { return &device->info; }

// Shapes may still be unknown here, so a yes must hold for all of them.
static NnslResult Check(NnslDevice* device, const NnslGraph* graph, NnslVerdict* verdicts,
                        NnslMessage* message) {
  (void)device, (void)message;
  for (uint32_t i = 0; i < graph->operation_count; ++i) {
    const NnslOperation* operation = &graph->operations[i];
    if (operation->type != ANEURALNETWORKS_ADD) {
      verdicts[i] = (NnslVerdict){.reason = "the device has no kernel for this operation"};
    } else if (graph->operands[operation->inputs[0]].type != ANEURALNETWORKS_TENSOR_FLOAT32) {
      verdicts[i] = (NnslVerdict){.reason = "the device computes only in float32"};
    } else {
      verdicts[i] = (NnslVerdict){.supported = true};
    }
  }
  return ANEURALNETWORKS_NO_ERROR;
}

// By now every shape is known. Whatever can be decided here is not decided again in each run.
static NnslResult Prepare(NnslDevice* device, const NnslGraph* graph,
                          const NnslPrepareOptions* options, NnslProgram** prepared,
                          NnslMessage* message) {
  (void)device, (void)options;
  NnslProgram* program = calloc(1, sizeof *program + graph->operand_count * sizeof(size_t));
  if (!program) return Fail(ANEURALNETWORKS_OUT_OF_MEMORY, "no memory for the program", message);

  program->graph = graph;
  for (uint32_t i = 0; i < graph->input_count; ++i) program->places[graph->inputs[i]] = i;
  for (uint32_t i = 0; i < graph->output_count; ++i) program->places[graph->outputs[i]] = i;
  for (uint32_t i = 0; i < graph->operand_count; ++i) {
    if (graph->operands[i].lifetime != NNSL_TEMPORARY) continue;
    program->places[i] = program->scratch_count;
    program->scratch_count += CountElements(&graph->operands[i].shape);
  }
  *prepared = program;
  return ANEURALNETWORKS_NO_ERROR;
}

static NnslResult Execute(NnslProgram* program, const NnslRequest* request, NnslReport* report,
                          NnslMessage* message) {
  (void)report;
  // The extra element keeps the size above zero, for which malloc may return NULL.
  float* scratch = malloc((program->scratch_count + 1) * sizeof(float));
  if (!scratch) return Fail(ANEURALNETWORKS_OUT_OF_MEMORY, "no memory for temporaries", message);

  const Execution execution = {program, request, scratch};
  for (uint32_t i = 0; i < program->graph->operation_count; ++i) {
    RunOperation(&execution, &program->graph->operations[i]);
  }
  free(scratch);
  return ANEURALNETWORKS_NO_ERROR;
}

static void Release(NnslProgram* program) { free(program); }

// The plugin's only export. The optional tables stay NULL, and the host stands in for them.
const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  (void)host;
  static const NnslDriver kDriver = {
      .size = sizeof(NnslDriver),
      .hal_version = {NNSL_HAL_MAJOR, NNSL_HAL_MINOR},
      .list_devices = ListDevices,
      .describe = Describe,
      .check = Check,
      .prepare = Prepare,
      .execute = Execute,
      .release = Release,
  };
  return &kDriver;
}
