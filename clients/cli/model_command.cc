#include "clients/cli/model_command.h"

#include <cmath>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/inputs.h"
#include "clients/cli/library.h"
#include "clients/cli/measure.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

absl::StatusOr<std::vector<double>> ParseNumbers(std::string_view option, std::string_view list,
                                                 bool allow_zero) {
  std::vector<double> numbers;
  if (list.empty()) return numbers;
  for (const std::string_view item : absl::StrSplit(list, ',')) {
    double& number = numbers.emplace_back();
    if (!absl::SimpleAtod(item, &number) || !std::isfinite(number) ||
        (number == 0 && !allow_zero)) {
      return absl::InvalidArgumentError(absl::StrCat(option, " cannot be '", item, "'"));
    }
  }
  return numbers;
}

}  // namespace

Syntax ModelCommand::DescribeWith(std::string_view name, std::string_view summary,
                                  const std::vector<Argument>& own_arguments) {
  std::vector<Argument> arguments = {
      {"MODEL", "A .tflite file", &path_},
      {"--input FILE", "A .npy, PNG or JPEG file for each input, in order (default: random values)",
       &input_paths_},
      {"--mean LIST", "Subtract this from a picture's samples, which lie in 0 to 255", &mean_},
      {"--std LIST", "Then divide them by this", &deviation_},
      {"--bgr", "Put a picture's blue channel first", &bgr_},
      {"--signature NAME", "Use this entry point of the model", &signature_},
      {"--threads N", "The size of the thread pool", &threads_},
      {"--relaxed", "Allow float16 arithmetic for float32", &relaxed_},
      {"--cache-dir DIR", "Keep the compiled model here", &cache_folder_},
  };
  arguments.insert(arguments.begin() + 2, own_arguments.begin(), own_arguments.end());
  return {name, summary, arguments};
}

absl::StatusOr<Report> ModelCommand::Run() {
  if (threads_ > 0) setenv("NNSL_THREADS", absl::StrCat(threads_).c_str(), /*overwrite=*/1);
  NNSL_RETURN_IF_ERROR(LoadDrivers().status());
  Scaling scaling{.bgr = bgr_};
  NNSL_ASSIGN_OR_RETURN(scaling.mean, ParseNumbers("--mean", mean_, /*allow_zero=*/true));
  NNSL_ASSIGN_OR_RETURN(scaling.deviation, ParseNumbers("--std", deviation_, /*allow_zero=*/false));
  NNSL_ASSIGN_OR_RETURN(const Inputs inputs, Inputs::Read(input_paths_, scaling));

  ReadyModel model{.idle_rss_mb = PeakResidentMegabytes(), .random_inputs = input_paths_.empty()};
  const Stopwatch stopwatch;
  model.session.LoadFile(path_);
  if (!signature_.empty()) model.session.SelectSignature(signature_);
  model.session.SetRelaxed(relaxed_);
  model.session.SetCacheFolder(cache_folder_);
  NNSL_RETURN_IF_ERROR(inputs.Resize(model.session));
  model.session.Prepare();
  model.load_ms = stopwatch.Milliseconds();
  NNSL_RETURN_IF_ERROR(inputs.Fill(model.session));
  return RunOn(model);
}

}  // namespace nnsl::cli
