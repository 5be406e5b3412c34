// Parses an input as a .npy file, and converts the array to each type of tensor.
#include <cstdint>

#include "clients/cli/npy.h"
#include "testing/fuzz/fuzzer.h"

namespace nnsl::fuzz {
namespace {

cli::Tensor TensorOn(std::vector<int64_t>& storage, int32_t type, const cli::Shape& shape,
                     size_t count) {
  return {.name = "tensor",
          .type = type,
          .rank = shape.size(),
          .shape = shape.data(),
          .length = count * cli::ElementSize(type),
          .data = storage.data()};
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> files;
  std::vector<int64_t> zeros(6);
  for (int32_t type = NNSL_ELEMENT_FLOAT32; type <= NNSL_ELEMENT_BOOL; ++type) {
    files.push_back(cli::EncodeNpy(TensorOn(zeros, type, {1, 2, 3}, zeros.size())));
  }
  files.push_back(files.front());
  files.back().replace(files.back().find("False"), 5, "True ");  // Fortran's order.
  return files;
}

void Fuzz(std::string_view input) {
  const absl::StatusOr<cli::NpyArray> array = cli::ParseNpy(input);
  if (!array.ok()) return;
  std::vector<int64_t> storage(array->data.size() / array->element_size);
  for (int32_t type = NNSL_ELEMENT_FLOAT32; type <= NNSL_ELEMENT_BOOL; ++type) {
    const cli::Tensor tensor = TensorOn(storage, type, array->shape, storage.size());
    if (!cli::CopyToTensor(*array, tensor).ok()) continue;
    const std::string file = cli::EncodeNpy(tensor);
    const absl::StatusOr<cli::NpyArray> again = cli::ParseNpy(file);
    Require(again.ok() && again->shape == array->shape, "what was read can be written and read");
  }
}

}  // namespace nnsl::fuzz
