#include "clients/cli/library.h"

#include "absl/strings/str_cat.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {

absl::Status Check(int result) {
  if (result == ANEURALNETWORKS_NO_ERROR) return absl::OkStatus();
  return absl::UnknownError(nnsl_last_error());
}

absl::Status CheckRequestedDrivers(const client::DeviceList& list) {
  for (const NnslSkippedPlugin& plugin : list.skipped()) {
    if (plugin.requested) {
      return absl::UnavailableError(
          absl::StrCat("cannot use the driver '", plugin.driver, "': ", plugin.reason));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<client::DeviceList> LoadDrivers() {
  client::DeviceList list(Library());
  NNSL_RETURN_IF_ERROR(Check(list.result()));
  NNSL_RETURN_IF_ERROR(CheckRequestedDrivers(list));
  return list;
}

std::string DeviceName(const ANeuralNetworksDevice* device) {
  return device == nullptr ? "runtime" : client::DeviceName(Library(), device);
}

absl::StatusOr<client::Execution> MakeExecution(client::Compilation& compilation,
                                                std::span<const NnslSessionBuffer> inputs,
                                                std::span<const NnslSessionBuffer> outputs) {
  NNSL_RETURN_IF_ERROR(Check(compilation.Finish()));
  client::Execution execution(compilation);
  execution.SetReusable(true);
  for (int32_t index = 0; index < std::ssize(inputs); ++index) {
    execution.SetInput(index, inputs[index].data, inputs[index].length);
  }
  for (int32_t index = 0; index < std::ssize(outputs); ++index) {
    execution.SetOutput(index, outputs[index].data, outputs[index].length);
  }
  NNSL_RETURN_IF_ERROR(Check(execution.result()));
  return execution;
}

}  // namespace nnsl::cli
