// A device of a loaded driver. It lives as long as the process.
#ifndef NNSL_SL_DEVICE_DEVICE_H_
#define NNSL_SL_DEVICE_DEVICE_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "hal/graph/status.h"
#include "hal/graph/type.h"
#include "hal/host/plugin.h"

struct ANeuralNetworksDevice {};

namespace nnsl::sl {

// The driver of last resort.
inline constexpr std::string_view kReferenceDriver = "reference";

// Where a driver came from.
struct Origin {
  std::string driver;
  std::string file;
  bool isolated = false;
};

class Device : public ANeuralNetworksDevice {
 public:
  Device(const NnslDriver& driver, const Plugin::Device& device, Origin origin)
      : driver_(&driver), handle_(device.handle), info_(device.info), origin_(std::move(origin)) {}

  static const Device& Of(const ANeuralNetworksDevice* handle) {
    return *static_cast<const Device*>(handle);
  }

  const NnslDriver& driver() const { return *driver_; }
  NnslDevice* handle() const { return handle_; }
  const NnslDeviceInfo& info() const { return info_; }
  const Origin& origin() const { return origin_; }

  std::string_view name() const { return info_.name; }
  bool is_cpu() const { return info_.type == ANEURALNETWORKS_DEVICE_CPU; }
  bool is_reference() const { return origin_.driver == kReferenceDriver; }
  // No higher than the runtime's.
  int64_t feature_level() const;

  std::span<const NnslExtension> extensions() const {
    return {info_.extensions, info_.extension_count};
  }
  bool HasExtension(std::string_view name) const;

  // For operations whose first tensor has this type.
  NnslPerformance PerformanceFor(Type type, bool relaxed) const;

  // Calls one of the driver's functions, adding its last argument, the message. An error begins
  // with the device's name.
  template <typename Function, typename... Arguments>
  absl::Status Call(Function function, Arguments... arguments) const {
    NnslMessage message;
    message.text[0] = '\0';
    const NnslResult result = function(arguments..., &message);
    if (result == ANEURALNETWORKS_NO_ERROR) return absl::OkStatus();
    return Annotate(FromResult(result, message), name());
  }

 private:
  const NnslDriver* driver_;
  NnslDevice* handle_;
  NnslDeviceInfo info_;
  Origin origin_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_DEVICE_H_
