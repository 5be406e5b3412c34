// The entry points for the runtime, its drivers and their devices.
#include <vector>

#include "android/NeuralNetworksSupportLibraryImpl.h"
#include "hal/host/fork.h"
#include "hal/host/thread_count.h"
#include "nnsl/runtime.h"
#include "sl/api/boundary.h"
#include "sl/device/feature_level.h"
#include "sl/device/selection.h"
#include "sl/run/computation.h"

using nnsl::BadData;
using nnsl::Type;
using nnsl::sl::Call;
using nnsl::sl::Device;
using nnsl::sl::Return;

namespace {

// The list that ANeuralNetworks_getDevice indexes.
class CountedDevices {
 public:
  static CountedDevices& Get() {
    static auto* const devices = new CountedDevices;
    return *devices;
  }

  uint32_t Count() {
    nnsl::sl::Selection selection = nnsl::sl::SelectDrivers();
    selection.WarnIfIncomplete();
    const std::lock_guard lock(mutex_);
    devices_ = std::move(selection.devices);
    counted_ = true;
    return static_cast<uint32_t>(devices_.size());
  }

  absl::StatusOr<ANeuralNetworksDevice*> At(uint32_t index) {
    if (!counted_) Count();
    const std::lock_guard lock(mutex_);
    if (index < devices_.size()) return const_cast<Device*>(devices_[index]);
    return BadData("there is no device ", index, ": there are ", devices_.size());
  }

 private:
  nnsl::Mutex mutex_;
  std::vector<const Device*> devices_;
  std::atomic<bool> counted_ = false;
};

struct OwnedDeviceList : NnslDeviceList {
  explicit OwnedDeviceList(nnsl::sl::Selection chosen)
      : NnslDeviceList{}, selection(std::move(chosen)) {
    for (const Device* device : selection.devices) {
      const auto& [driver, file, isolated] = device->origin();
      listed.push_back({device, driver.c_str(), file.c_str(), isolated});
    }
    for (const auto& [driver, file, reason, requested] : selection.skipped) {
      left_out.push_back({driver.c_str(), file.c_str(), reason.c_str(), requested});
    }
    devices = listed.data();
    device_count = static_cast<uint32_t>(listed.size());
    skipped = left_out.data();
    skipped_count = static_cast<uint32_t>(left_out.size());
  }

  nnsl::sl::Selection selection;
  std::vector<NnslListedDevice> listed;
  std::vector<NnslSkippedPlugin> left_out;
};

SL_ANeuralNetworksPerformanceInfo Convert(NnslPerformance performance) {
  return {.execTime = performance.time, .powerUsage = performance.energy};
}

absl::StatusOr<NnslExtension> ExtensionAt(const ANeuralNetworksDevice* device, uint32_t index) {
  const std::span<const NnslExtension> extensions = Device::Of(device).extensions();
  if (index < extensions.size()) return extensions[index];
  return BadData("there is no extension ", index, ": the device has ", extensions.size());
}

}  // namespace

int64_t ANeuralNetworks_getRuntimeFeatureLevel() { return nnsl::sl::RuntimeFeatureLevel(); }
uint64_t ANeuralNetworks_getDefaultLoopTimeout() { return nnsl::sl::kDefaultLoopTimeout; }
uint64_t ANeuralNetworks_getMaximumLoopTimeout() { return nnsl::sl::kMaximumLoopTimeout; }

const char* nnsl_last_error() { return nnsl::sl::LastError(); }

uint32_t nnsl_thread_count() {
  uint32_t count = 0;
  Return(&count, {}, nnsl::ThreadCount, 1);
  return count;
}

int nnsl_set_drivers(const char* drivers) {
  return Call({}, [&] { return nnsl::sl::SetDrivers(drivers); });
}

int nnsl_list_devices(const char* drivers, const NnslDeviceList** list) {
  return Return(list, {}, [&] { return new OwnedDeviceList(nnsl::sl::SelectDrivers(drivers)); });
}

void nnsl_free_device_list(const NnslDeviceList* list) {
  delete static_cast<const OwnedDeviceList*>(list);
}

int ANeuralNetworks_getDeviceCount(uint32_t* num_devices) {
  return Return(num_devices, {}, [] { return CountedDevices::Get().Count(); });
}

int ANeuralNetworks_getDevice(uint32_t dev_index, ANeuralNetworksDevice** device) {
  return Return(device, {}, [&] { return CountedDevices::Get().At(dev_index); });
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice* device, const char** name) {
  return Return(name, {device}, [&] { return Device::Of(device).info().name; });
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice* device, int32_t* type) {
  return Return(type, {device}, [&] { return Device::Of(device).info().type; });
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice* device, const char** version) {
  return Return(version, {device}, [&] { return Device::Of(device).info().version; });
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice* device,
                                          int64_t* feature_level) {
  return Return(feature_level, {device}, [&] { return Device::Of(device).feature_level(); });
}

int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice* device) {
  return Call({device}, [&] {
    const Device& self = Device::Of(device);
    const auto revive = self.driver().revive;
    return revive == nullptr ? absl::OkStatus() : self.Call(revive, self.handle());
  });
}

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice* device,
                                              const char* extension_name,
                                              bool* is_extension_supported) {
  return Return(is_extension_supported, {device, extension_name},
                [&] { return Device::Of(device).HasExtension(extension_name); });
}

int SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(const ANeuralNetworksDevice* device,
                                                         uint32_t* num_model_cache_files,
                                                         uint32_t* num_data_cache_files) {
  if (num_data_cache_files != nullptr) *num_data_cache_files = 0;
  return Return(num_model_cache_files, {device, num_data_cache_files}, [&] {
    *num_data_cache_files = Device::Of(device).info().data_cache_files;
    return Device::Of(device).info().model_cache_files;
  });
}

int SL_ANeuralNetworksDevice_getPerformanceInfo(
    const ANeuralNetworksDevice* device, int32_t performance_info_kind,
    SL_ANeuralNetworksPerformanceInfo* performance_info) {
  return Return(
      performance_info, {device}, [&]() -> absl::StatusOr<SL_ANeuralNetworksPerformanceInfo> {
        switch (performance_info_kind) {
          case SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_RELAXED_SCALAR:
          case SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_RELAXED_TENSOR:
            return Convert(Device::Of(device).info().relaxed_performance);
          case SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_IF:
          case SL_ANEURALNETWORKS_CAPABILITIES_PERFORMANCE_WHILE:
            return Convert({1, 1});  // The library runs them, on the CPU.
          default:
            return BadData(performance_info_kind, " is no SL_ANeuralNetworksPerformanceInfoCode");
        }
      });
}

int SL_ANeuralNetworksDevice_forEachOperandPerformanceInfo(
    const ANeuralNetworksDevice* device, void* context,
    void (*callback)(SL_ANeuralNetworksOperandPerformanceInfo, void*)) {
  return Call({device, context, callback}, [&] {
    for (const nnsl::TypeInfo& info : nnsl::AllTypes()) {
      const auto code = static_cast<int32_t>(info.type);
      if (info.type == Type::kModel || nnsl::ExtensionPrefix(code) != 0) continue;
      callback({code, Convert(Device::Of(device).PerformanceFor(info.type, false))}, context);
    }
  });
}

int SL_ANeuralNetworksDevice_getVendorExtensionCount(const ANeuralNetworksDevice* device,
                                                     uint32_t* vendor_extension_count) {
  return Return(vendor_extension_count, {device},
                [&] { return Device::Of(device).info().extension_count; });
}

int SL_ANeuralNetworksDevice_getVendorExtensionName(const ANeuralNetworksDevice* device,
                                                    uint32_t vendor_extension_index,
                                                    const char** extension_name) {
  return Return(extension_name, {device}, [&]() -> absl::StatusOr<const char*> {
    NNSL_ASSIGN_OR_RETURN(const NnslExtension extension, ExtensionAt(device, vendor_extension_index));
    return extension.name;
  });
}

int SL_ANeuralNetworksDevice_forEachVendorExtensionOperandTypeInformation(
    const ANeuralNetworksDevice* device, uint32_t vendor_extension_index, void* context,
    void (*callback)(SL_ANeuralNetworksExtensionOperandTypeInformation, void*)) {
  return Call({device, context, callback}, [&]() -> absl::Status {
    NNSL_ASSIGN_OR_RETURN(const NnslExtension extension, ExtensionAt(device, vendor_extension_index));
    for (const auto& type : std::span(extension.operand_types, extension.operand_type_count)) {
      callback({type.element_bytes, type.code, type.is_tensor}, context);
    }
    return absl::OkStatus();
  });
}
