// NumPy's .npy files.
#ifndef NNSL_CLIENTS_CLI_NPY_H_
#define NNSL_CLIENTS_CLI_NPY_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/tensor.h"

namespace nnsl::cli {

// An array of booleans, integers or floats, as it lies in a file.
struct NpyArray {
  char kind = 0;  // NumPy's: 'b', 'i', 'u' or 'f'.
  size_t element_size = 0;
  bool swapped = false;  // Its byte order is not this machine's.
  bool fortran_order = false;
  Shape shape;
  std::string_view data;  // Exactly the elements.
};

bool IsNpy(std::string_view file);

// Takes versions 1 to 3 of the format. The result points into `file`.
absl::StatusOr<NpyArray> ParseNpy(std::string_view file);

// Fills a tensor that has as many elements, in row-major order. It fails if converting to the
// tensor's type would change a value. A quantized tensor takes the values as its stored integers.
absl::Status CopyToTensor(const NpyArray& array, const Tensor& tensor);

std::string EncodeNpy(const Tensor& tensor);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_NPY_H_
