// A classifier's answer: its best classes, and their names.
#ifndef NNSL_CLIENTS_CLI_CLASSES_H_
#define NNSL_CLIENTS_CLI_CLASSES_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/tensor.h"

namespace nnsl::cli {

// One label a line, in UTF-8. Blank lines at either end do not count.
absl::StatusOr<std::vector<std::string>> ParseLabels(std::string_view file);

struct ScoredClass {
  size_t index;
  double score;
};

// How many classes an output scores: its last extent, if that is its only one besides a batch.
// Otherwise 0.
size_t ClassCount(const Tensor& output);

// The best classes of one item of the batch, best first.
std::vector<ScoredClass> TopClasses(const Tensor& output, size_t item, size_t count);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_CLASSES_H_
