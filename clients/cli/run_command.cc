#include <algorithm>
#include <filesystem>
#include <span>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/classes.h"
#include "clients/cli/commands.h"
#include "clients/cli/files.h"
#include "clients/cli/model_command.h"
#include "clients/cli/npy.h"
#include "clients/cli/picture_tensor.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

using Labels = std::vector<std::string>;

// There must be an output with as many classes: labels that are off by one would mislead.
absl::StatusOr<Labels> ReadLabels(const std::string& path, std::span<const Tensor> outputs) {
  if (path.empty()) return Labels();
  NNSL_ASSIGN_OR_RETURN(const std::string file, ReadFile(path));
  absl::StatusOr<Labels> labels = ParseLabels(file);
  NNSL_RETURN_IF_ERROR(InFile(path, labels.status()));
  if (std::ranges::count(outputs, labels->size(), ClassCount) > 0) return labels;
  std::string message = absl::StrCat(path, " has ", labels->size(),
                                     " labels, but no output scores that many classes");
  for (const Tensor& output : outputs) absl::StrAppend(&message, "; one is ", FormatType(output));
  return absl::InvalidArgumentError(message);
}

absl::Status SaveOutputs(const std::string& folder, std::span<const Tensor> outputs) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot create ", folder));
  for (size_t index = 0; index < outputs.size(); ++index) {
    NNSL_RETURN_IF_ERROR(
        WriteFile(absl::StrCat(folder, "/out", index, ".npy"), EncodeNpy(outputs[index])));
  }
  return absl::OkStatus();
}

absl::Status SaveMask(const std::string& path, const Session& session,
                      std::span<const Tensor> outputs) {
  bool channels_first = false;
  for (size_t index = 0; index < session.input_count(); ++index)
    channels_first |= IsPictureWithChannelsFirst(session.input(index));
  NNSL_ASSIGN_OR_RETURN(const Mask mask, MakeMask(outputs, channels_first));
  NNSL_ASSIGN_OR_RETURN(const std::string png, EncodePng(mask));
  return WriteFile(path, png);
}

// The items of a batch get their classes listed only if there are labels for them.
Json::Array ListTopClasses(const Tensor& output, const Labels& labels, size_t top,
                           std::string& text) {
  const size_t classes = ClassCount(output);
  if (classes == 0) return {};
  const bool labelled = labels.size() == classes;
  const size_t batch = ElementCount(output) / classes;
  if (batch > 1 && !labelled) return {};
  Json::Array listed;
  for (size_t item = 0; item < batch; ++item) {
    if (batch > 1) absl::StrAppend(&text, " item ", item, "\n");
    for (const auto& [index, score] : TopClasses(output, item, top)) {
      absl::StrAppendFormat(&text, "  %10.4g  class %d%s\n", score, index,
                            labelled ? absl::StrCat("  ", labels[index]) : "");
      listed.emplace_back(Json::Object{{"item", item},
                                       {"class", index},
                                       {"score", score},
                                       {"label", labelled ? Json(labels[index]) : Json()}});
    }
  }
  return listed;
}

class RunCommand final : public ModelCommand {
 public:
  Syntax Describe() override {
    return DescribeWith(
        "run", "Run a model once, and print its top classes",
        {
            {"--output-dir DIR", "Write the outputs here, as out0.npy, out1.npy, ...", &folder_},
            {"--labels FILE", "The names of the classes, one a line", &labels_path_},
            {"--top N", "How many classes to print (default: 5)", &top_},
            {"--mask FILE", "Write a segmentation model's output as a PNG picture", &mask_path_},
        });
  }

 private:
  absl::StatusOr<Report> RunOn(ReadyModel& model) override {
    model.session.Run();
    std::vector<Tensor> outputs(model.session.output_count());
    for (size_t index = 0; index < outputs.size(); ++index) {
      outputs[index] = model.session.output(index);
    }
    NNSL_ASSIGN_OR_RETURN(const Labels labels, ReadLabels(labels_path_, outputs));
    if (!folder_.empty()) NNSL_RETURN_IF_ERROR(SaveOutputs(folder_, outputs));
    if (!mask_path_.empty()) NNSL_RETURN_IF_ERROR(SaveMask(mask_path_, model.session, outputs));

    std::string text =
        model.random_inputs ? "No --input was given, so the inputs are random.\n" : "";
    Json::Array described;
    for (const Tensor& output : outputs) {
      absl::StrAppend(&text, "out", described.size(), "  ", FormatName(output), "  ",
                      FormatType(output), "\n");
      Json::Object json = ToJson(output);
      json.emplace_back("top", ListTopClasses(output, labels, top_, text));
      described.emplace_back(json);
    }
    return Report{text,
                  Json::Object{{"outputs", described}, {"random_inputs", model.random_inputs}}};
  }

  std::string folder_;
  std::string labels_path_;
  int top_ = 5;
  std::string mask_path_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace nnsl::cli
