// What the shaders and the plugin agree on: bindings, codes and specialization constants. It
// compiles as both GLSL and C++, so the two cannot drift apart.
#ifndef NNSL_SHADERS_INTERFACE_H_
#define NNSL_SHADERS_INTERFACE_H_

// A constant that the plugin leaves alone is 1 if it is a SIZE, and otherwise zero or false. A
// TABLE has kTableSize entries, with consecutive ids. MIRROR repeats an enumerator of the IR, so
// that ir::Pool::kMaximum is kMaximumPool in GLSL.
#ifdef __cplusplus

#include <cstdint>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::vulkan::shader {

using uint = uint32_t;  // NOLINT(readability-identifier-naming): GLSL's name.

template <typename Type>
struct Constant {
  uint32_t id;
};

template <typename Type>
struct Table {
  uint32_t first_id;
  constexpr Constant<Type> operator[](uint32_t index) const { return {first_id + index}; }
};

#define NNSL_SIZE(id, name) inline constexpr Constant<uint> name = {id};
#define NNSL_VALUE(id, type, name) inline constexpr Constant<type> name = {id};
#define NNSL_TABLE(id, type, name) inline constexpr Table<type> name = {id};
#define NNSL_MIRROR(scope, name, value) \
  static_assert(static_cast<uint>(ir::scope::name) == (value));

#else

#define NNSL_SIZE(id, name) layout(constant_id = id) const uint name = 1;
#define NNSL_VALUE(id, type, name) layout(constant_id = id) const type name = type(0);
#define NNSL_FOUR(id, type, name)   \
  NNSL_VALUE(id, type, name##0)     \
  NNSL_VALUE(id + 1, type, name##1) \
  NNSL_VALUE(id + 2, type, name##2) \
  NNSL_VALUE(id + 3, type, name##3)
// GLSL has no const array of specialization constants, but drivers fold one that is never written.
#define NNSL_LIST(name) name##0, name##1, name##2, name##3
#define NNSL_TABLE(id, type, name)                                                           \
  NNSL_FOUR(id, type, name##A)                                                               \
  NNSL_FOUR(id + 4, type, name##B)                                                           \
  NNSL_FOUR(id + 8, type, name##C)                                                           \
  NNSL_FOUR(id + 12, type, name##D)                                                          \
  NNSL_FOUR(id + 16, type, name##E)                                                          \
  NNSL_FOUR(id + 20, type, name##F)                                                          \
  type name[kTableSize] = type[](NNSL_LIST(name##A), NNSL_LIST(name##B), NNSL_LIST(name##C), \
                                 NNSL_LIST(name##D), NNSL_LIST(name##E), NNSL_LIST(name##F));
#define NNSL_MIRROR(scope, name, value) const uint name##scope = value;

#endif

const uint kTableSize = 24;

// Every shader reads an array of inputs and writes one output. One that meets a fault sets a bit of
// the fault word. The one push constant is the number of the first workgroup.
const uint kInputBinding = 0;
const uint kOutputBinding = 1;
const uint kFaultBinding = 2;
const uint kInputCount = 6;
const uint kBufferCount = kInputCount + 2;

// The bits of the fault word.
const uint kBadIndexFault = 1;     // A tensor holds an index that is out of range.
const uint kOutOfBoundsFault = 2;  // The shader itself is wrong. Set only if kChecksBounds.
NNSL_VALUE(3, bool, kChecksBounds)

// How elements are stored.
const uint kFloat32 = 0;
const uint kInt32 = 1;
const uint kFloat16 = 2;
const uint kUint8 = 3;
const uint kInt8 = 4;
const uint kBool = 5;

// The size of a workgroup.
NNSL_SIZE(0, kThreads)

// Tensors, by their position among the inputs. The output comes after the last.
const uint kOutputSlot = kInputCount;
NNSL_TABLE(100, uint, kTensorFormat)
NNSL_TABLE(200, bool, kTensorAligned)  // Whether every access is to elements 4i to 4i + 3.
NNSL_TABLE(300, float, kTensorScale)
NNSL_TABLE(400, int, kTensorZeroPoint)
NNSL_SIZE(1, kElements)  // Of the output.

// The node's expression. An instruction's four bytes are its opcode and its three arguments. The
// arguments of a load are its slot, and the first of its kMaxRuns runs. Where a dispatch does two
// nodes, the instructions before kFirstInstruction are the earlier node's.
NNSL_VALUE(62, uint, kFirstInstruction)
NNSL_VALUE(2, uint, kInstructionCount)
NNSL_TABLE(500, uint, kInstruction)
NNSL_TABLE(600, float, kParameterP)
NNSL_TABLE(700, float, kParameterQ)
NNSL_TABLE(800, float, kParameterR)

// A run is a stretch of the output's axes along which a load is not broadcast, innermost first.
// It has `extent` positions, `period` output elements apart. An extent of 0 means no run.
const uint kMaxRuns = 6;
NNSL_TABLE(900, uint, kRunExtent)
NNSL_TABLE(1000, uint, kRunPeriod)

// The node's own `kind`, and its real parameters.
NNSL_VALUE(4, uint, kKind)
NNSL_VALUE(5, float, kAlpha)
NNSL_VALUE(6, float, kBeta)
NNSL_VALUE(7, float, kEpsilon)
NNSL_VALUE(8, bool, kLogarithm)
NNSL_VALUE(9, uint, kRadius)

// Images, and the window that slides over them.
NNSL_SIZE(10, kInputHeight)
NNSL_SIZE(11, kInputWidth)
NNSL_SIZE(12, kInputChannels)
NNSL_SIZE(13, kOutputHeight)
NNSL_SIZE(14, kOutputWidth)
NNSL_SIZE(15, kOutputChannels)
NNSL_SIZE(16, kWindowHeight)
NNSL_SIZE(17, kWindowWidth)
NNSL_SIZE(18, kStrideY)
NNSL_SIZE(19, kStrideX)
NNSL_SIZE(20, kDilationY)
NNSL_SIZE(21, kDilationX)
NNSL_VALUE(22, uint, kPaddingY)
NNSL_VALUE(23, uint, kPaddingX)
NNSL_SIZE(24, kPixelsPerThread)  // Neighbours in a row of the output.

// Resizing: see ir::Resize.
NNSL_VALUE(25, float, kScaleY)
NNSL_VALUE(26, float, kScaleX)
NNSL_VALUE(27, float, kBeforeY)
NNSL_VALUE(28, float, kBeforeX)
NNSL_VALUE(29, float, kAfterY)
NNSL_VALUE(30, float, kAfterX)

// Filters. Slots 0 to 3 hold the input, the filter, and where present the bias and the scales.
NNSL_VALUE(31, bool, kHasBias)
NNSL_VALUE(32, bool, kHasChannelScales)

// Products: batches of [rows, taps * kInputChannels] times [taps * kInputChannels, columns], where
// a row is an output pixel. Strides count elements.
NNSL_SIZE(33, kRows)
NNSL_SIZE(34, kColumns)
NNSL_VALUE(63, bool, kHasWindow)  // Without one, a row is the input pixel of that number.
NNSL_VALUE(35, bool, kTransposedWindow)
NNSL_SIZE(36, kLeftBatchStride)
NNSL_SIZE(37, kLeftPixelStride)
NNSL_SIZE(38, kLeftChannelStride)
NNSL_VALUE(39, bool, kRightPacked)  // As [batch, tap, quad of channels, column, 4].
NNSL_SIZE(40, kRightColumnStride)
NNSL_SIZE(41, kRightChannelStride)
NNSL_SIZE(42, kOutputBatchStride)
NNSL_SIZE(43, kOutputRowStride)
NNSL_VALUE(44, bool, kSumColumns)  // Whether the bias lacks the left zero point's term.

// A workgroup computes a tile, taking kTileDepth quads of depth at a time. Each of its units (a
// thread, or a subgroup with cooperative matrices) has one block of the tile, for one slice of the
// depth. Reductions also divide their extent into slices.
NNSL_SIZE(45, kTileRows)
NNSL_SIZE(46, kTileColumns)
NNSL_SIZE(47, kTileDepth)
NNSL_SIZE(48, kTileStride)  // Quads from one row to the next in shared memory.
NNSL_SIZE(49, kBlockRows)
NNSL_SIZE(50, kBlockColumns)
NNSL_SIZE(51, kSlices)
NNSL_SIZE(52, kMatrixRows)
NNSL_SIZE(53, kMatrixColumns)
NNSL_SIZE(54, kMatrixDepth)

// A product that feeds a depthwise convolution, which the image's constants then describe. A tile's
// rows are a patch of its input, and give a patch of its output.
NNSL_VALUE(64, bool, kFeedsDepthwise)
NNSL_VALUE(65, uint, kDepthwiseSlot)  // Real weights [taps, columns], and then the bias.
NNSL_SIZE(66, kPatchInputHeight)
NNSL_SIZE(67, kPatchInputWidth)
NNSL_SIZE(68, kPatchOutputHeight)
NNSL_SIZE(69, kPatchOutputWidth)

// An input seen as [outer, extent, inner].
NNSL_SIZE(55, kOuter)
NNSL_SIZE(56, kExtent)
NNSL_SIZE(57, kInner)

// Moving elements. Each shader says what the tables mean to it.
NNSL_SIZE(58, kRank)
NNSL_VALUE(59, uint, kOffset)
NNSL_VALUE(60, uint, kFillBits)
NNSL_SIZE(61, kPositions)
NNSL_TABLE(1100, uint, kAxisExtent)
NNSL_TABLE(1200, uint, kAxisStride)
NNSL_TABLE(1300, uint, kAxisInputExtent)
NNSL_TABLE(1400, uint, kAxisBefore)

NNSL_MIRROR(Opcode, kResult, 0)
NNSL_MIRROR(Opcode, kLoad, 1)
NNSL_MIRROR(Opcode, kConstant, 2)
NNSL_MIRROR(Opcode, kClamp, 3)
NNSL_MIRROR(Opcode, kQuantize, 4)
NNSL_MIRROR(Opcode, kRoundToHalf, 5)
NNSL_MIRROR(Opcode, kTruncate, 6)
NNSL_MIRROR(Opcode, kFloor, 7)
NNSL_MIRROR(Opcode, kRound, 8)
NNSL_MIRROR(Opcode, kNegate, 9)
NNSL_MIRROR(Opcode, kAbs, 10)
NNSL_MIRROR(Opcode, kNot, 11)
NNSL_MIRROR(Opcode, kExp, 12)
NNSL_MIRROR(Opcode, kLog, 13)
NNSL_MIRROR(Opcode, kSqrt, 14)
NNSL_MIRROR(Opcode, kRsqrt, 15)
NNSL_MIRROR(Opcode, kSin, 16)
NNSL_MIRROR(Opcode, kCos, 17)
NNSL_MIRROR(Opcode, kLogistic, 18)
NNSL_MIRROR(Opcode, kTanh, 19)
NNSL_MIRROR(Opcode, kElu, 20)
NNSL_MIRROR(Opcode, kSwish, 21)
NNSL_MIRROR(Opcode, kHardSwish, 22)
NNSL_MIRROR(Opcode, kGelu, 23)
NNSL_MIRROR(Opcode, kGeluTanh, 24)
NNSL_MIRROR(Opcode, kAdd, 25)
NNSL_MIRROR(Opcode, kSubtract, 26)
NNSL_MIRROR(Opcode, kMultiply, 27)
NNSL_MIRROR(Opcode, kDivide, 28)
NNSL_MIRROR(Opcode, kMaximum, 29)
NNSL_MIRROR(Opcode, kMinimum, 30)
NNSL_MIRROR(Opcode, kPower, 31)
NNSL_MIRROR(Opcode, kPrelu, 32)
NNSL_MIRROR(Opcode, kEqual, 33)
NNSL_MIRROR(Opcode, kNotEqual, 34)
NNSL_MIRROR(Opcode, kLess, 35)
NNSL_MIRROR(Opcode, kLessEqual, 36)
NNSL_MIRROR(Opcode, kAnd, 37)
NNSL_MIRROR(Opcode, kOr, 38)
NNSL_MIRROR(Opcode, kSelect, 39)

NNSL_MIRROR(Pool, kAverage, 0)
NNSL_MIRROR(Pool, kMaximum, 1)
NNSL_MIRROR(Pool, kL2, 2)

NNSL_MIRROR(Reduce, kSum, 0)
NNSL_MIRROR(Reduce, kMean, 1)
NNSL_MIRROR(Reduce, kProduct, 2)
NNSL_MIRROR(Reduce, kMaximum, 3)
NNSL_MIRROR(Reduce, kMinimum, 4)
NNSL_MIRROR(Reduce, kArgMaximum, 5)
NNSL_MIRROR(Reduce, kArgMinimum, 6)

NNSL_MIRROR(Normalize, kL2, 0)
NNSL_MIRROR(Normalize, kStandard, 1)

NNSL_MIRROR(Resize, kBilinear, 0)
NNSL_MIRROR(Resize, kNearest, 1)

NNSL_MIRROR(Pad, kConstant, 0)
NNSL_MIRROR(Pad, kReflect, 1)
NNSL_MIRROR(Pad, kSymmetric, 2)

#ifdef __cplusplus
}  // namespace nnsl::vulkan::shader
#endif

#endif  // NNSL_SHADERS_INTERFACE_H_
