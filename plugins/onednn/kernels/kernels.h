// The kernels, each made from a node that Legalize has left in a form that it takes.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_KERNELS_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_KERNELS_H_

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

KernelPointer MakeElementwise(const KernelSource& source);

// These take constant filters, float32 or uint8 activations, and an Epilogue.
KernelPointer MakeDense(const KernelSource& source);
KernelPointer MakeConvolution(const KernelSource& source);
KernelPointer MakeFloatDepthwise(const KernelSource& source);
KernelPointer MakeByteDepthwise(const KernelSource& source);
// These are null unless they are expected to beat MakeDense and MakeConvolution.
KernelPointer MakeMatrixVector(const KernelSource& source);
KernelPointer MakeWinograd(const KernelSource& source);

// With a second output, the first is the bytes of each row's grid and the second is a Grid for
// each row. A Dense or Convolution node may take those as inputs 0 and 3, and then has a float32
// bias and output.
struct Grid {
  float scale;
  int32_t zero_point;
};
KernelPointer MakeDynamicQuantization(const KernelSource& source);

// oneDNN's primitives, in float32: any node with a filter, and MatMul.
KernelPointer MakePrimitive(const KernelSource& source);
// What MakePrimitive gives for a window that oneDNN is not made for.
KernelPointer MakeDirectConvolution(const KernelSource& source);

KernelPointer MakePool(const KernelSource& source);
KernelPointer MakeResize(const KernelSource& source);
// Whether a Resize node has several pixels to a vector, which only its float32 form exploits.
bool ResizesNarrowPixels(const ir::Graph& graph, const ir::Node& node);
// The kinds of Reduce that give real values, wide integers, and positions.
KernelPointer MakeReduce(const KernelSource& source);
KernelPointer MakeIntegerReduce(const KernelSource& source);
KernelPointer MakeExtremes(const KernelSource& source);
// Softmax and Normalize, along the last axes.
KernelPointer MakeNormalization(const KernelSource& source);
KernelPointer MakeAttention(const KernelSource& source);
KernelPointer MakeLstm(const KernelSource& source);
KernelPointer MakeFixedPointLstm(const KernelSource& source);

KernelPointer MakeFunction(const KernelSource& source);
KernelPointer MakeRunningSum(const KernelSource& source);
KernelPointer MakeScatter(const KernelSource& source);
KernelPointer MakeTopK(const KernelSource& source);
KernelPointer MakeSuppress(const KernelSource& source);
KernelPointer MakeDetect(const KernelSource& source);
KernelPointer MakeAdjustBoxes(const KernelSource& source);
KernelPointer MakeSelectBoxes(const KernelSource& source);
KernelPointer MakePropose(const KernelSource& source);
KernelPointer MakeRegions(const KernelSource& source);
KernelPointer MakeKeypoints(const KernelSource& source);
KernelPointer MakeDraw(const KernelSource& source);
KernelPointer MakeHashtable(const KernelSource& source);

KernelPointer MakeRetype(const KernelSource& source);
KernelPointer MakeCopy(const KernelSource& source);
KernelPointer MakePad(const KernelSource& source);
KernelPointer MakeGather(const KernelSource& source);
// `in_place` marks the inputs that are already where they belong.
KernelPointer MakeConcatenate(const KernelSource& source, const std::vector<bool>& in_place);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_KERNELS_H_
