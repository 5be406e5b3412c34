// Expands sparse constants.
#ifndef NNSL_CLIENTS_TFLITE_FILE_SPARSITY_H_
#define NNSL_CLIENTS_TFLITE_FILE_SPARSITY_H_

#include <span>

#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// Copies each stored element to its place in `dense`, which is a tensor of that type.
void Densify(const schema::Sparsity& sparsity, const TensorType& type, Bytes stored,
             std::span<std::byte> dense);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_FILE_SPARSITY_H_
