// Simulated accelerators, for testing how work is placed. ACCELERATOR names the one to build.
//
// An execution really takes the launch and transfer time that the device reports. The arithmetic is
// the reference's, but it is done only when the inputs change, so in a timed loop it is free.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hal/sdk/driver.h"
#include "plugins/reference/device.h"

namespace nnsl::testing {
namespace {

struct Accelerator {
  const char* name;
  const char* variable;  // Holds settings that override the defaults.
  std::string_view defaults;
  uint32_t stride;  // It takes the operations whose number is a multiple of this.
};

[[maybe_unused]] constexpr Accelerator kAlternate = {"test-alternate", "NNSL_TEST_ALTERNATE",
                                                     "time=0.5,launch=100,bandwidth=4", 2};
[[maybe_unused]] constexpr Accelerator kFast = {"test-fast", "NNSL_TEST_FAST", "time=0.1", 1};

// Reads a list such as "time=0.1,level=30".
absl::Status ApplySettings(std::string_view settings, NnslDeviceInfo& info) {
  for (const std::string_view setting : absl::StrSplit(settings, ',', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(setting, '=');
    const auto& [key, value] = parts;
    const bool understood =
        (key == "time" && absl::SimpleAtof(value, &info.performance.time)) ||
        (key == "energy" && absl::SimpleAtof(value, &info.performance.energy)) ||
        (key == "launch" && absl::SimpleAtof(value, &info.launch_microseconds)) ||
        (key == "bandwidth" && absl::SimpleAtof(value, &info.gigabytes_per_second)) ||
        (key == "level" && absl::SimpleAtoi(value, &info.feature_level));
    if (!understood) return BadData("'", setting, "' is not a setting of ", info.name);
  }
  return absl::OkStatus();
}

using Contents = std::vector<std::string>;

std::string_view BytesOf(const NnslBuffer& buffer) {
  return {static_cast<const char*>(buffer.memory.data), buffer.memory.length};
}

Contents ContentsOf(std::span<const NnslBuffer> buffers) {
  Contents contents;
  for (const NnslBuffer& buffer : buffers) contents.emplace_back(BytesOf(buffer));
  return contents;
}

class Program : public sdk::Program {
 public:
  Program(const NnslDeviceInfo& info, Graph graph, std::unique_ptr<sdk::Program> reference)
      : info_(info), graph_(graph), reference_(std::move(reference)) {}

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    const std::span inputs(request.inputs, graph_.inputs().size());
    const std::span outputs(request.outputs, graph_.outputs().size());
    const std::lock_guard lock(mutex_);
    const auto end = std::chrono::steady_clock::now() + Overhead(inputs, outputs);
    if (RepeatsLastRun(inputs, outputs)) {
      for (size_t i = 0; i < outputs.size(); ++i) {
        std::ranges::copy(outputs_[i], static_cast<char*>(outputs[i].memory.data));
      }
      std::ranges::copy(shapes_, report.output_shapes);
    } else {
      NNSL_RETURN_IF_ERROR(reference_->Execute(request, report));
      inputs_ = ContentsOf(inputs);
      outputs_ = ContentsOf(outputs);
      shapes_.assign(report.output_shapes, report.output_shapes + outputs.size());
    }
    while (std::chrono::steady_clock::now() < end) continue;  // A sleep would overshoot.
    return absl::OkStatus();
  }

 private:
  std::chrono::duration<double, std::nano> Overhead(std::span<const NnslBuffer> inputs,
                                                    std::span<const NnslBuffer> outputs) const {
    double bytes = 0;
    for (const auto& buffers : {inputs, outputs}) {
      for (const NnslBuffer& buffer : buffers) bytes += static_cast<double>(buffer.memory.length);
    }
    const double transfer = info_.gigabytes_per_second > 0 ? bytes / info_.gigabytes_per_second : 0;
    return std::chrono::duration<double, std::nano>(1000.0 * info_.launch_microseconds + transfer);
  }

  bool RepeatsLastRun(std::span<const NnslBuffer> inputs,
                      std::span<const NnslBuffer> outputs) const {
    const auto length = [](const NnslBuffer& buffer) { return buffer.memory.length; };
    return std::ranges::equal(inputs, inputs_, {}, BytesOf) &&
           std::ranges::equal(outputs, outputs_, {}, length, &std::string::size);
  }

  const NnslDeviceInfo& info_;
  Graph graph_;
  std::unique_ptr<sdk::Program> reference_;
  std::mutex mutex_;  // Guards the record of the last run.
  Contents inputs_;
  Contents outputs_;
  std::vector<NnslShape> shapes_;
};

class Device : public sdk::Device {
 public:
  explicit Device(const NnslDeviceInfo& info) : info_(info) {}

  const NnslDeviceInfo& info() const override { return info_; }

  absl::Status Check(Operation operation) override {
    if (operation.number() % ACCELERATOR.stride != 0) {
      return BadData("the device takes only every second operation");
    }
    return reference_->Check(operation);
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(
      Graph graph, const NnslPrepareOptions& options) override {
    NNSL_ASSIGN_OR_RETURN(auto program, reference_->Prepare(graph, options));
    return std::make_unique<Program>(info_, graph, std::move(program));
  }

 private:
  NnslDeviceInfo info_;
  std::unique_ptr<sdk::Device> reference_ = reference::MakeDevice();
};

absl::StatusOr<sdk::Devices> ListDevices() {
  NnslDeviceInfo info = {.size = sizeof info,
                         .name = ACCELERATOR.name,
                         .version = NNSL_VERSION,
                         .type = ANEURALNETWORKS_DEVICE_ACCELERATOR,
                         .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8};
  NNSL_RETURN_IF_ERROR(ApplySettings(ACCELERATOR.defaults, info));
  const char* settings = std::getenv(ACCELERATOR.variable);
  NNSL_RETURN_IF_ERROR(ApplySettings(absl::NullSafeStringView(settings), info));
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>(info));
  return devices;
}

}  // namespace
}  // namespace nnsl::testing

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, &nnsl::testing::ListDevices);
}
