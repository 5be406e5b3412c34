#include "testing/conformance/devices.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "hal/graph/status.h"
#include "testing/conformance/case_model.h"

namespace nnsl::conformance {
namespace {

absl::StatusOr<client::DeviceList> List(const client::Library& library,
                                        const std::string& drivers) {
  client::DeviceList list(library, drivers.empty() ? nullptr : drivers.c_str());
  NNSL_RETURN_IF_ERROR(CallStatus(library, list.result(), "listing devices"));
  for (const NnslSkippedPlugin& skipped : list.skipped()) {
    if (skipped.requested) return OpFailed("driver ", skipped.driver, ": ", skipped.reason);
  }
  return list;
}

bool NamesReference(std::string_view drivers) {
  for (const std::string_view entry : absl::StrSplit(drivers, ',')) {
    if (std::filesystem::path(absl::StripAsciiWhitespace(entry)).stem() == kReferenceDriver) {
      return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<DeviceEntry>> ChooseDevices(const client::Library& library,
                                                       const std::string& drivers,
                                                       const Supervision& supervision) {
  std::vector<DeviceEntry> devices;
  absl::Status status;
  // A message is a device's name, its file and whether it is isolated, or else an error.
  const auto list = [&](size_t, const Send& send) {
    const absl::StatusOr<client::DeviceList> found = List(library, drivers);
    if (!found.ok()) return send({std::string(found.status().message())});
    for (const NnslListedDevice& listed : found->devices()) {
      send({client::DeviceName(library, listed.device), listed.plugin_file,
            listed.isolated ? "yes" : ""});
    }
  };
  const auto receive = [&](size_t, const Message& message) {
    if (message.size() == 3)
      return devices.push_back({message[0], message[1], !message[2].empty()});
    status = OpFailed(message.at(0));
  };
  const auto end = [&](size_t, const absl::Status& fate) {
    status.Update(Annotate(fate, "loading the drivers"));
  };
  NNSL_RETURN_IF_ERROR(Supervise({1, list, receive, end}, supervision));
  NNSL_RETURN_IF_ERROR(status);
  if (devices.empty()) return OpFailed("there is no device to test");
  if (devices.size() > 1 && !drivers.empty() && !NamesReference(drivers)) {
    std::erase_if(devices, [](const DeviceEntry& entry) { return entry.name == kReferenceDevice; });
  }
  return devices;
}

absl::StatusOr<const ANeuralNetworksDevice*> OpenDevice(const client::Library& library,
                                                        const std::string& drivers,
                                                        std::string_view name) {
  NNSL_ASSIGN_OR_RETURN(const client::DeviceList list, List(library, drivers));
  for (const NnslListedDevice& listed : list.devices()) {
    if (client::DeviceName(library, listed.device) == name) return listed.device;
  }
  return OpFailed("there is no device ", name);
}

}  // namespace nnsl::conformance
