#include <cmath>
#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/classes.h"
#include "clients/cli/commands.h"
#include "clients/cli/library.h"
#include "clients/cli/measure.h"
#include "clients/cli/picture_tensor.h"
#include "clients/cli/table.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

constexpr uint8_t kModel[] = {
#include "digits.tflite.inc"
};
constexpr uint8_t kPicture[] = {
#include "digit.png.inc"
};

struct Answer {
  ScoredClass digit;
  double median_ms;
};

// Compiles for this device alone, so nothing can fall back to another.
absl::StatusOr<Answer> Classify(Session& session, const ANeuralNetworksDevice* device) {
  const NnslSessionInternals& internals = session.Internals();
  ANeuralNetworksCompilation* created = nullptr;
  NNSL_RETURN_IF_ERROR(
      Check(ANeuralNetworksCompilation_createForDevices(internals.model, &device, 1, &created)));
  client::Compilation compilation(Library(), created);
  NNSL_ASSIGN_OR_RETURN(client::Execution execution,
                        MakeExecution(compilation, {internals.inputs, internals.input_count},
                                      {internals.outputs, internals.output_count}));
  absl::Status status;
  const std::vector<double> times = TimeCalls(
      /*least_ms=*/20, /*least_calls=*/5, [&] { status.Update(Check(execution.Compute())); });
  NNSL_RETURN_IF_ERROR(status);
  return Answer{TopClasses(session.output(0), 0, 1).front(), Percentile(times, 50)};
}

// The model's input, in characters that get heavier from white, at 1, to black, at -1.
std::string Draw(const Tensor& input) {
  constexpr std::string_view kShades = " .:+#@";
  const size_t width = input.shape[2];
  std::string text;
  for (size_t index = 0; index < ElementCount(input); ++index) {
    if (index % width == 0) text += "\n    ";
    const double ink = (1 - GetValue(input, index)) / 2;
    text.append(2, kShades[std::lround(ink * (kShades.size() - 1))]);
  }
  return text + "\n\n";
}

class DemoCommand final : public Command {
 public:
  Syntax Describe() override {
    return {"demo", "List the devices, and classify a built-in picture on each", {}};
  }

  absl::StatusOr<Report> Run() override {
    NNSL_ASSIGN_OR_RETURN(const client::DeviceList list, LoadDrivers());
    NNSL_ASSIGN_OR_RETURN(const Report devices, MakeDevicesCommand()->Run());
    NNSL_ASSIGN_OR_RETURN(
        const Picture picture,
        DecodePicture({reinterpret_cast<const char*>(kPicture), sizeof kPicture}));
    Session session;
    session.LoadMemory(kModel, sizeof kModel);
    session.Prepare();
    NNSL_RETURN_IF_ERROR(CopyToTensor(picture, Scaling(), session.input(0)));

    Table table = {{"DEVICE", "DIGIT", "CONFIDENCE", "TIME"}};
    std::string failures;
    Json::Array answers;
    for (const NnslListedDevice& entry : list.devices()) {
      const std::string name = DeviceName(entry.device);
      const absl::StatusOr<Answer> answer = Classify(session, entry.device);
      if (!answer.ok()) {
        absl::StrAppend(&failures, name, " cannot run it: ", answer.status().message(), "\n");
        answers.emplace_back(Json::Object{{"device", name}, {"error", answer.status().message()}});
        continue;
      }
      const auto [digit, confidence] = answer->digit;
      table.push_back({name, absl::StrCat(digit), absl::StrFormat("%.1f%%", 100 * confidence),
                       absl::StrFormat("%.4f ms", answer->median_ms)});
      answers.emplace_back(Json::Object{{"device", name},
                                        {"digit", digit},
                                        {"confidence", confidence},
                                        {"median_ms", answer->median_ms}});
    }
    return Report{absl::StrCat(devices.text, "\nWhich digit is this?\n", Draw(session.input(0)),
                               FormatTable(table), failures),
                  Json::Object{{"answers", answers}},
                  table.size() > 1 ? absl::OkStatus()
                                   : absl::UnavailableError("no device can run the demo's model")};
  }
};

}  // namespace

std::unique_ptr<Command> MakeDemoCommand() { return std::make_unique<DemoCommand>(); }

}  // namespace nnsl::cli
