#include <array>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/library.h"
#include "clients/cli/table.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

struct Description {
  int32_t type = 0;
  const char* version = "";
  int64_t feature_level = 0;
  uint32_t model_cache_files = 0;
  uint32_t data_cache_files = 0;
};

absl::StatusOr<Description> Query(const ANeuralNetworksDevice* device) {
  Description result;
  NNSL_RETURN_IF_ERROR(Check(ANeuralNetworksDevice_getType(device, &result.type)));
  NNSL_RETURN_IF_ERROR(Check(ANeuralNetworksDevice_getVersion(device, &result.version)));
  NNSL_RETURN_IF_ERROR(Check(ANeuralNetworksDevice_getFeatureLevel(device, &result.feature_level)));
  NNSL_RETURN_IF_ERROR(Check(Library().SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(
      device, &result.model_cache_files, &result.data_cache_files)));
  return result;
}

const char* TypeName(int32_t type) {
  static constexpr std::array kNames = {"unknown", "other", "CPU", "GPU", "accelerator"};
  return kNames[type > 0 && type < std::ssize(kNames) ? type : ANEURALNETWORKS_DEVICE_UNKNOWN];
}

// The codes of levels 1 to 5 are Android's API levels 27 to 31. Level 6 is 1000006, and so on.
int64_t LevelNumber(int64_t code) {
  return code <= ANEURALNETWORKS_FEATURE_LEVEL_5 ? code - ANEURALNETWORKS_FEATURE_LEVEL_1 + 1
                                                 : code - ANEURALNETWORKS_FEATURE_LEVEL_6 + 6;
}

class DevicesCommand final : public Command {
 public:
  Syntax Describe() override {
    return {"devices", "List the devices, and why any plugin was skipped", {}};
  }

  absl::StatusOr<Report> Run() override {
    const client::DeviceList list(Library());
    NNSL_RETURN_IF_ERROR(Check(list.result()));
    Table table = {{"DEVICE", "TYPE", "VERSION", "FEATURE LEVEL", "CACHE FILES", "PLUGIN"}};
    Json::Array devices;
    for (const NnslListedDevice& entry : list.devices()) {
      NNSL_ASSIGN_OR_RETURN(const Description device, Query(entry.device));
      const std::string name = DeviceName(entry.device);
      table.push_back(
          {name, TypeName(device.type), device.version,
           absl::StrCat(LevelNumber(device.feature_level)),
           absl::StrCat(device.model_cache_files, " model, ", device.data_cache_files, " data"),
           absl::StrCat(entry.plugin_file, entry.isolated ? " (isolated)" : "")});
      devices.emplace_back(Json::Object{
          {"name", name},
          {"driver", entry.driver},
          {"type", TypeName(device.type)},
          {"version", device.version},
          {"feature_level", LevelNumber(device.feature_level)},
          {"feature_level_code", device.feature_level},
          {"model_cache_files", device.model_cache_files},
          {"data_cache_files", device.data_cache_files},
          {"plugin_file", entry.plugin_file},
          {"isolated", entry.isolated},
      });
    }
    std::string text = devices.empty() ? "There is no device.\n" : FormatTable(table);
    Json::Array skipped;
    for (const NnslSkippedPlugin& plugin : list.skipped()) {
      absl::StrAppend(&text, "skipped ", *plugin.plugin_file ? plugin.plugin_file : plugin.driver,
                      ": ", plugin.reason, "\n");
      skipped.emplace_back(Json::Object{{"driver", plugin.driver},
                                        {"plugin_file", plugin.plugin_file},
                                        {"reason", plugin.reason}});
    }
    return Report{text, Json::Object{{"devices", devices}, {"skipped", skipped}},
                  CheckRequestedDrivers(list)};
  }
};

}  // namespace

std::unique_ptr<Command> MakeDevicesCommand() { return std::make_unique<DevicesCommand>(); }

}  // namespace nnsl::cli
