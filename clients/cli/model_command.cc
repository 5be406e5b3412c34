#include "clients/cli/model_command.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cli/inputs.h"
#include "clients/cli/library.h"
#include "clients/cli/measure.h"
#include "hal/host/thread_count.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {

Syntax ModelCommand::DescribeWith(std::string_view name, std::string_view summary,
                                  const std::vector<Argument>& own_arguments) {
  std::vector<Argument> arguments = {
      {"MODEL", "A .tflite file", &path_},
      {"--input FILE", "A .npy, PNG or JPEG file for each input, in order (default: random values)",
       &input_paths_},
      {"--mean LIST", "Subtract this from a picture's samples, which lie in 0 to 255",
       &scaling_.mean},
      {"--std LIST", "Then divide them by this", &scaling_.deviation},
      {"--bgr", "Put a picture's blue channel first", &scaling_.bgr},
      {"--signature NAME", "Use this entry point of the model", &signature_},
      {"--threads N", "The size of the thread pool", &threads_},
      {"--relaxed", "Allow float16 arithmetic for float32", &relaxed_},
      {"--cache-dir DIR", "Keep the compiled model here", &cache_folder_},
  };
  arguments.insert(arguments.begin() + 2, own_arguments.begin(), own_arguments.end());
  return {name, summary, arguments};
}

absl::StatusOr<Report> ModelCommand::Run() {
  if (std::cmp_greater(threads_, kMaxThreads))
    return absl::InvalidArgumentError(absl::StrCat("--threads can be at most ", kMaxThreads));
  if (threads_ > 0) setenv("NNSL_THREADS", absl::StrCat(threads_).c_str(), /*overwrite=*/1);
  NNSL_RETURN_IF_ERROR(LoadDrivers().status());
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!std::ranges::all_of(scaling_.mean, is_finite) ||
      !std::ranges::all_of(scaling_.deviation,
                           [](double number) { return std::isnormal(number); })) {
    return absl::InvalidArgumentError("--mean and --std must be finite, and --std cannot be 0");
  }
  NNSL_ASSIGN_OR_RETURN(const Inputs inputs, Inputs::Read(input_paths_, scaling_));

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
