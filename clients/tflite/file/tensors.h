// Reads what a file says about one tensor.
#ifndef NNSL_CLIENTS_TFLITE_FILE_TENSORS_H_
#define NNSL_CLIENTS_TFLITE_FILE_TENSORS_H_

#include <optional>
#include <span>

#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// Nothing for a type that the importer lacks. 4-bit integers count as 8-bit ones, and a handle to
// a variable as an int32.
std::optional<Element> ElementOf(const schema::Tensor& tensor);

Format DeclaredFormat(const schema::Tensor& tensor);
Shape DeclaredShape(const schema::Tensor& tensor);

// The scales as they are stored. A Format has none for the wide integers of a bias.
std::span<const float> DeclaredScales(const schema::Tensor& tensor);

// The constant that is stored as `bytes`. It is used in place, unless it is sparse or packed.
Tensor ReadConstant(Graph& graph, const schema::Tensor& tensor, Bytes bytes);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_FILE_TENSORS_H_
