// The `onednn` driver: a graph compiler for the CPU, on oneDNN's primitives and Highway kernels.
#include <oneapi/dnnl/dnnl_version.h>

#include <memory>
#include <string>

#include "hal/sdk/build_id.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/program.h"

namespace nnsl::cpu {
namespace {

class Device final : public sdk::Device {
 public:
  Device()
      : version_(absl::StrCat(NNSL_VERSION "-", sdk::BuildId(), " oneDNN ", DNNL_VERSION_MAJOR, ".",
                              DNNL_VERSION_MINOR, ".", DNNL_VERSION_PATCH)),
        info_{.size = sizeof info_,
              .name = "nnsl-onednn",
              .version = version_.c_str(),
              .hardware = ThisMachine().description.c_str(),
              .type = ANEURALNETWORKS_DEVICE_CPU,
              .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
              .model_cache_files = 1,
              .data_cache_files = 1,
              .extensions = &kExtension,
              .extension_count = 1} {}

  const NnslDeviceInfo& info() const override { return info_; }

  absl::Status Check(Operation operation) override {
    return ir::CheckLowering(operation, kCapabilities);
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(Graph graph,
                                                        const NnslPrepareOptions&) override {
    return Compile(graph, {});
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Restore(Graph graph, const NnslPrepareOptions&,
                                                        std::span<const NnslBlob> blobs) override {
    return Compile(graph, blobs);
  }

 private:
  static constexpr NnslExtensionType kInt64 = {sizeof(int64_t), NNSL_TENSOR_INT64, true};
  static constexpr NnslExtension kExtension = {NNSL_EXTENSION_NAME, &kInt64, 1};

  std::string version_;
  NnslDeviceInfo info_;
};

absl::StatusOr<sdk::Devices> ListDevices() {
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>());
  return devices;
}

}  // namespace
}  // namespace nnsl::cpu

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, nnsl::cpu::ListDevices, {.caching = true, .profiling = true});
}
