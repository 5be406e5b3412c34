// The `onednn` driver: a graph compiler for the CPU, on oneDNN's primitives and Highway kernels.
#include <oneapi/dnnl/dnnl.h>

#include <memory>
#include <string>

#include "hal/sdk/build_id.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/program.h"

namespace nnsl::cpu {
namespace {

class Device final : public sdk::Device {
 public:
  explicit Device(const dnnl_version_t& onednn)
      : version_(absl::StrCat(NNSL_VERSION "-", sdk::BuildId(), " oneDNN ", onednn.major, ".",
                              onednn.minor, ".", onednn.patch)),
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
  // A oneDNN that the host program made global captures this plugin's calls.
  if (dnnl_version()->cpu_runtime != DNNL_RUNTIME_THREADPOOL) {
    return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE,
                     "the oneDNN in this process was not built for an external thread pool");
  }
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>(*dnnl_version()));
  return devices;
}

}  // namespace
}  // namespace nnsl::cpu

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, nnsl::cpu::ListDevices, {.caching = true, .profiling = true});
}
