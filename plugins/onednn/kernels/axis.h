// The geometry of a kernel that works along some axes of input 0.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_AXIS_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_AXIS_H_

#include <cstdint>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {

// It sees its input as [outer, extent, inner], and its units are the outer positions.
class AxisKernel : public Kernel {
 protected:
  // The cost is that of folding the input in vectors.
  AxisKernel(const KernelSource& source, ir::Axes axes)
      : extent_(axes.Extent(source.input().shape)), inner_(axes.Inner(source.input().shape)) {
    const Shape& shape = source.input().shape;
    SplitEvenly(source.graph, source.node, axes.Outer(shape));
    traits_.name = source.node.name();
    traits_.cycles = 3.0 * static_cast<double>(shape.count()) / ThisMachine().lanes +
                     8.0 * static_cast<double>(traits_.units);
  }

  int64_t extent_;
  int64_t inner_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_AXIS_H_
