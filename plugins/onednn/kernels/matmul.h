// Products of two activations, apart from those that oneDNN takes.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_MATMUL_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_MATMUL_H_

#include <cstdint>

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

struct MatMulExtents {
  MatMulExtents(const ir::Graph& graph, const ir::Node& node);

  int64_t VectorsPerRow() const;

  int64_t batches;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

enum class MatMulMethod {
  kSmall,      // It transposes nothing. Only the right matrices may be bytes.
  kPacked,     // It transposes only the right matrices. All may be bytes.
  kPrimitive,  // In float32.
};

MatMulMethod MethodOf(const ir::Graph& graph, const ir::Node& node);

KernelPointer MakeSmallProduct(const KernelSource& source);
KernelPointer MakePackedMatMul(const KernelSource& source);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_MATMUL_H_
