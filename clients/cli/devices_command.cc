#include "clients/cli/commands.h"

namespace nnsl::cli {
namespace {

class DevicesCommand final : public Command {
 public:
  Syntax Describe() override {
    return {"devices", "List the devices, and why any plugin was skipped", {}};
  }

  absl::StatusOr<Report> Run() override {
    return absl::UnavailableError("the Support Library is not linked");
  }
};

}  // namespace

std::unique_ptr<Command> MakeDevicesCommand() { return std::make_unique<DevicesCommand>(); }

}  // namespace nnsl::cli
