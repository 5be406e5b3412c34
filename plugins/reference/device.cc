#include "plugins/reference/device.h"

#include "hal/ops/operation.h"
#include "nnsl/extension.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/program.h"

namespace nnsl::reference {
namespace {

constexpr NnslExtensionType kInt64 = {
    .element_bytes = sizeof(int64_t), .code = NNSL_TENSOR_INT64, .is_tensor = true};
constexpr NnslExtension kExtension = {NNSL_EXTENSION_NAME, &kInt64, 1};

constexpr NnslDeviceInfo kInfo = {
    .size = sizeof(NnslDeviceInfo),
    .name = "nnapi-reference",
    .version = NNSL_VERSION,
    .type = ANEURALNETWORKS_DEVICE_CPU,
    .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
    .performance = {.time = 80, .energy = 80},
    .extensions = &kExtension,
    .extension_count = 1,
};

class Device final : public sdk::Device {
 public:
  const NnslDeviceInfo& info() const override { return kInfo; }

  absl::Status Check(Operation operation) override {
    if (FindKernel(operation.code()) != nullptr) return absl::OkStatus();
    return OpFailed("there is no kernel for ", OperationName(operation.code()));
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(Graph graph,
                                                        const NnslPrepareOptions&) override {
    for (uint32_t index = 0; index < graph.operation_count(); ++index) {
      NNSL_RETURN_IF_ERROR(Check(graph.operation(index)));
    }
    return MakeProgram(graph);
  }
};

}  // namespace

std::unique_ptr<sdk::Device> MakeDevice() { return std::make_unique<Device>(); }

}  // namespace nnsl::reference
