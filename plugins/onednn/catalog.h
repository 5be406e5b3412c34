// Which kernel computes each kind of node, and the types that it takes.
#ifndef NNSL_PLUGINS_ONEDNN_CATALOG_H_
#define NNSL_PLUGINS_ONEDNN_CATALOG_H_

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

// The activations that a kernel takes. Each includes those before it.
enum class Takes {
  kWide,  // float32 and int32, as far as its kind has them.
  kUint8,
  kInt8,
  kAnyType,
};

struct KernelChoice {
  // Null for the kinds that the plan itself deals with. It is only called after Legalize.
  KernelPointer (*make)(const KernelSource& source);
  Takes takes = Takes::kWide;
};

KernelChoice ChooseKernel(const ir::Graph& graph, const ir::Node& node);

// Whether a node with a filter runs on this plugin's packed kernels, and not on a primitive.
bool HasPackedKernel(const ir::Graph& graph, const ir::Node& node);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_CATALOG_H_
