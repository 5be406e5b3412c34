#include "clients/cli/classes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace nnsl::cli {

absl::StatusOr<std::vector<std::string>> ParseLabels(std::string_view file) {
  if (file.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("it is UTF-16 or not text; save the labels as UTF-8");
  }
  const std::string text =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(absl::StripPrefix(file, "\xef\xbb\xbf")),
                          {{"\r\n", "\n"}, {"\r", "\n"}});
  if (text.empty()) return absl::InvalidArgumentError("it holds no labels");
  std::vector<std::string> labels = absl::StrSplit(text, '\n');
  for (std::string& label : labels) absl::StripAsciiWhitespace(&label);
  return labels;
}

size_t ClassCount(const Tensor& output) {
  if (output.rank == 0 || output.length == 0 || !IsReal(output)) return 0;
  const size_t classes = output.shape[output.rank - 1];
  const size_t batch = output.rank == 2 ? output.shape[0] : 1;
  return batch * classes == ElementCount(output) ? classes : 0;
}

std::vector<ScoredClass> TopClasses(const Tensor& output, size_t item, size_t count) {
  std::vector<ScoredClass> classes(ClassCount(output));
  for (size_t index = 0; index < classes.size(); ++index) {
    classes[index] = {index, GetValue(output, item * classes.size() + index)};
  }
  std::ranges::stable_sort(classes, {}, [](const ScoredClass& entry) {
    return std::isnan(entry.score) ? std::numeric_limits<double>::infinity() : -entry.score;
  });
  classes.resize(std::min(count, classes.size()));
  return classes;
}

}  // namespace nnsl::cli
