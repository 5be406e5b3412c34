#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/onednn/kernels/interpreter.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/binary.h"
#include "plugins/onednn/simd/byte_tables.h"

namespace nnsl::cpu {
namespace {

// The units are the output's elements.
Traits ElementwiseTraits(const KernelSource& source) {
  const Shape& shape = source.output().shape;
  Traits traits = {.units = shape.count(), .unit_multiple = kVectorBytes, .by_rows = true};
  for (const ir::TensorId id : source.node.inputs) {
    const Shape& input = source.graph.tensors[id].shape;
    const bool aligned = input.count() == shape.count() && RowCount(input) == RowCount(shape);
    traits.access.push_back(aligned ? Access::kSameRows : Access::kWhole);
  }
  return traits;
}

std::vector<ir::Tensor> InputsOf(const KernelSource& source) {
  std::vector<ir::Tensor> inputs;
  inputs.reserve(source.node.inputs.size());
  for (const ir::TensorId id : source.node.inputs) inputs.push_back(source.graph.tensors[id]);
  return inputs;
}

class Elementwise final : public Kernel {
 public:
  explicit Elementwise(const KernelSource& source)
      : interpreter_(source.node.expression, InputsOf(source), source.output()) {
    traits_ = ElementwiseTraits(source);
    traits_.name = "elementwise";
    traits_.cycles = static_cast<double>(traits_.units) * interpreter_.cycles_per_element();
    ReserveScratch(interpreter_.scratch_bytes());
  }

  bool Run(const Task& task) const override {
    std::array<const void*, ir::kMaxLoads> inputs;
    for (int i = 0; i < std::ssize(traits_.access); ++i) inputs[i] = task.Input<void>(i);
    interpreter_.Run(inputs.data(), task.Output<void>(), task.units, task.Scratch<std::byte>());
    return true;
  }

 private:
  Interpreter interpreter_;
};

class TableLookup final : public Kernel {
 public:
  explicit TableLookup(const KernelSource& source)
      : table_(Tabulate(source.node.expression, source.input(), source.output())) {
    traits_ = ElementwiseTraits(source);
    traits_.name = "table";
    traits_.cycles = static_cast<double>(traits_.units) / ThisMachine().lanes;
    for (size_t key = 0; key < table_.size(); ++key) flips_ &= table_[key] == (key ^ table_[0]);
  }

  bool Run(const Task& task) const override {
    const uint8_t* from = task.Input<uint8_t>(0) + task.units.begin;
    uint8_t* to = task.Output<uint8_t>() + task.units.begin;
    if (flips_) {
      simd::FlipBits(table_[0], from, task.units.size(), to);
    } else {
      simd::LookUp(table_.data(), from, task.units.size(), to);
    }
    return true;
  }

 private:
  ByteTable table_;
  bool flips_ = true;  // It only flips some bits, as a change between int8 and uint8 does.
};

// The node's one instruction, perhaps clamped, if that takes its two inputs in order.
std::optional<simd::Binary> BinaryOf(const KernelSource& source) {
  using enum ir::Opcode;
  const std::vector<ir::Instruction>& code = source.node.expression.code;
  const bool clamps = code.size() == 4 && code[3].opcode == kClamp && code[3].a == 2;
  if (source.node.inputs.size() != 2 || (code.size() != 3 && !clamps) || code[0].opcode != kLoad ||
      code[1].opcode != kLoad || code[0].input != 0 || code[2].a != 0 || code[2].b != 1 ||
      code[2].opcode < kAdd) {
    return std::nullopt;
  }
  simd::Binary binary = {code[2].opcode, source.input().type};
  if (clamps) binary.clamp = {code[3].p, code[3].q};
  return binary;
}

// zero + a * (x - zeros[0]) + b * (y - zeros[1]), if that loses under a sixtieth of a step.
std::optional<simd::BytePolynomial::Fixed> InFixedPoint(double zero, double a, double b,
                                                        std::array<double, 2> zeros) {
  for (int shift = 20; shift >= 14; --shift) {
    const auto scaled = [&](double term) { return std::round(std::ldexp(term, shift)); };
    if (std::max(std::abs(scaled(a)), std::abs(scaled(b))) > INT16_MAX) continue;
    const double offset = scaled(zero) - scaled(a) * zeros[0] - scaled(b) * zeros[1];
    return {{{static_cast<int32_t>(offset), static_cast<int32_t>(scaled(a)),
              static_cast<int32_t>(scaled(b))},
             shift}};
  }
  return std::nullopt;
}

// The sum, difference or product of two tensors of bytes, perhaps clamped, as a polynomial in the
// stored values. Nothing for any other node.
std::optional<simd::BytePolynomial> PolynomialOf(const simd::Binary& binary,
                                                 const KernelSource& source) {
  using enum ir::Opcode;
  const ir::Tensor& output = source.output();
  const auto is_byte = [](Type type) { return type == Type::kUint8 || type == Type::kInt8; };
  if (!is_byte(source.input(0).type) || !is_byte(source.input(1).type) || !is_byte(output.type)) {
    return std::nullopt;
  }
  const auto flip = [](const ir::Tensor& x) -> uint8_t { return x.type == Type::kInt8 ? 0x80 : 0; };
  const auto zero = [&](const ir::Tensor& x) -> double { return x.zero_point + flip(x); };
  const ir::Tensor& a = source.input(0);
  const ir::Tensor& b = source.input(1);
  std::array<double, 4> terms = {};  // Of 1, a, b and ab.
  if (binary.opcode == kMultiply) {
    const double factor = double{a.scale} * b.scale / output.scale;
    terms = {zero(a) * zero(b) * factor, -zero(b) * factor, -zero(a) * factor, factor};
  } else if (binary.opcode == kAdd || binary.opcode == kSubtract) {
    terms[1] = double{a.scale} / output.scale;
    terms[2] = double{binary.opcode == kAdd ? b.scale : -b.scale} / output.scale;
    terms[0] = -zero(a) * terms[1] - zero(b) * terms[2];
  } else {
    return std::nullopt;
  }
  // Beyond this, float32 would lose more than a hundredth of a step where the terms cancel.
  if (255 * (std::abs(terms[1]) + std::abs(terms[2]) + 255 * terms[3]) > 0x1p15)
    return std::nullopt;
  const auto to_byte = [&](double real) {
    return static_cast<uint8_t>(
        std::clamp(std::round(real / output.scale) + zero(output), 0., 255.));
  };
  terms[0] += zero(output) + 0.5;
  simd::BytePolynomial polynomial = {.flips = {flip(a), flip(b), flip(output)}};
  std::ranges::copy(terms, polynomial.terms.begin());
  if (binary.opcode != kMultiply) {
    polynomial.fixed = InFixedPoint(zero(output) + 0.5, terms[1], terms[2], {zero(a), zero(b)});
  }
  polynomial.low = to_byte(binary.clamp.low);
  polynomial.high = to_byte(binary.clamp.high);
  return polynomial;
}

class ByteArithmetic final : public Kernel {
 public:
  ByteArithmetic(const KernelSource& source, const simd::BytePolynomial& polynomial)
      : polynomial_(polynomial),
        inputs_{
            {{source.input(0), source.output().shape}, {source.input(1), source.output().shape}}} {
    for (int i = 0; i < 2; ++i) {
      if (const int64_t period = inputs_[i].period(); period <= kLongestPeriod) {
        repeating_ = i;
        const int64_t aligned = std::lcm(period, int64_t{kVectorBytes});
        block_ = kBlockBytes - kBlockBytes % (aligned <= kBlockBytes ? aligned : period);
      }
    }
    traits_ = ElementwiseTraits(source);
    traits_.name = "elementwise";
    traits_.cycles = 3.0 * static_cast<double>(traits_.units) / ThisMachine().lanes;
    ReserveScratch(2 * kBlockBytes);
  }

  bool Run(const Task& task) const override {
    std::array<const std::byte*, 2> values = {};
    for (Range block = {task.units.begin}; block.begin < task.units.end; block.begin = block.end) {
      block.end = std::min(block.begin + block_, task.units.end);
      if (repeating_ < 0) block = inputs_[0].Block(inputs_[1].Block(block));
      for (int i = 0; i < 2; ++i) {
        if (i == repeating_ && values[i] != nullptr) continue;
        values[i] =
            inputs_[i].Fetch(task.Input<void>(i), block, task.Scratch<std::byte>(i * kBlockBytes));
      }
      simd::ApplyToRows(polynomial_, {values[0]}, {values[1]}, {block.size()},
                        task.Output<uint8_t>() + block.begin);
    }
    return true;
  }

 private:
  static constexpr int64_t kBlockBytes = 4096;
  static constexpr int64_t kLongestPeriod = kBlockBytes / 4;

  simd::BytePolynomial polynomial_;
  std::array<BroadcastInput, 2> inputs_;
  int repeating_ = -1;  // An input that is the same for every block, if there is one.
  int64_t block_ = kBlockBytes;
};

bool RowsTake(const simd::Binary& binary, const KernelSource& source) {
  using enum ir::Opcode;
  if (!source.input(0).SameEncoding(source.input(1))) return false;
  const bool is_clamped = source.node.expression.code.size() > 3;
  if (binary.type == Type::kUint8 || binary.type == Type::kInt8) {
    return (binary.opcode == kMaximum || binary.opcode == kMinimum) && !is_clamped &&
           source.output().SameEncoding(source.input());
  }
  if (binary.type != Type::kFloat32 || binary.opcode == kPower || binary.opcode > kLessEqual) {
    return false;
  }
  return binary.opcode < kEqual ? source.output().type == Type::kFloat32
                                : source.output().type == Type::kBool && !is_clamped;
}

// The output's axes, merged wherever both inputs allow it, and each input's strides along them.
struct JointWalk {
  explicit JointWalk(const KernelSource& source) {
    const Shape& shape = source.output().shape;
    const std::array given = {ir::BroadcastStrides(source.input(0).shape, shape),
                              ir::BroadcastStrides(source.input(1).shape, shape)};
    for (int axis = shape.rank - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      const Axis next = {shape[axis], {given[0][axis], given[1][axis]}};
      const auto continues = [&](int i) {
        return next.strides[i] == axes.back().strides[i] * axes.back().extent;
      };
      if (!axes.empty() && continues(0) && continues(1)) {
        axes.back().extent *= next.extent;
      } else {
        axes.push_back(next);
      }
    }
    rank = axes.size();
    axes.resize(std::max<size_t>(rank, 3));
  }

  struct Axis {
    int64_t extent = 1;
    std::array<int64_t, 2> strides = {};
  };
  std::vector<Axis> axes;  // From the last to the first, and then as many of 1 as make three.
  size_t rank;             // Without those.
};

// Spreading an input takes a call for each plane, unless it repeats after a short period.
bool HasSmallPlanes(const KernelSource& source, const JointWalk& walk) {
  constexpr int64_t kFewRows = 8;
  const auto is_spread_often = [&](int i) {
    const BroadcastInput input(source.input(i), source.output().shape);
    return !input.is_whole() && input.period() >= 1024;
  };
  return walk.rank > 2 && walk.axes[1].extent <= kFewRows &&
         (is_spread_often(0) || is_spread_often(1));
}

// Short rows would leave lanes idle, and the other kernels spread a short period only once.
bool SuitsRows(const KernelSource& source, const JointWalk& walk) {
  if (HasSmallPlanes(source, walk)) return true;
  const int64_t columns = walk.axes[0].extent;
  const int64_t lanes = 4 * ThisMachine().lanes / ElementBytes(source.output().type);
  const bool has_short_period = source.output().type == Type::kFloat32 && walk.rank <= 2 &&
                                columns < 8 * lanes &&
                                std::ranges::count(walk.axes[0].strides, 0) == 0;
  return columns >= lanes && columns * walk.axes[1].extent * walk.axes[2].extent >= 8 * lanes &&
         !has_short_period;
}

// The interpreter first spreads an input that repeats over a block, and packs truths in a pass of
// their own. Meanwhile the memory idles.
template <typename Function>
class BinaryRows final : public Kernel {
 public:
  BinaryRows(const KernelSource& source, const Function& function, JointWalk walk)
      : function_(function),
        axes_(std::move(walk.axes)),
        input_bytes_(ElementBytes(source.input().type)),
        output_bytes_(ElementBytes(source.output().type)) {
    traits_ = ElementwiseTraits(source);
    traits_.name = "elementwise";
    traits_.cycles = static_cast<double>(traits_.units * input_bytes_) / ThisMachine().lanes;
  }

  bool Run(const Task& task) const override {
    for (int64_t at = task.units.begin; at < task.units.end;) {
      std::array<int64_t, 2> offsets = {};
      std::array<int64_t, 3> position = {};
      auto rest = static_cast<uint32_t>(at);  // Division is faster in 32 bits.
      for (size_t axis = 0; axis < axes_.size() && rest > 0; ++axis) {
        const auto extent = static_cast<uint32_t>(axes_[axis].extent);
        const int64_t index = rest % extent;
        rest /= extent;
        if (axis < position.size()) position[axis] = index;
        for (int i = 0; i < 2; ++i) offsets[i] += index * axes_[axis].strides[i];
      }
      const auto argument = [&](int i) -> simd::Argument {
        return {task.Input<std::byte>(i) + offsets[i] * input_bytes_, axes_[0].strides[i] == 0,
                axes_[1].strides[i], axes_[2].strides[i]};
      };
      const auto [columns, rows, planes] = LargestBlock(position, task.units.end - at);
      simd::ApplyToRows(function_, argument(0), argument(1), {columns, rows, planes},
                        task.Output<std::byte>() + at * output_bytes_);
      at += columns * rows * planes;
    }
    return true;
  }

 private:
  // The extents of as many consecutive elements from that position on as make a block: part of a
  // row, whole rows of a plane, or whole planes.
  std::array<int64_t, 3> LargestBlock(const std::array<int64_t, 3>& position, int64_t most) const {
    std::array<int64_t, 3> block = {1, 1, 1};
    int64_t step = 1;
    for (size_t axis = 0; axis < block.size(); step *= block[axis++]) {
      block[axis] = axes_[axis].extent - position[axis];
      if (block[axis] * step > most) block[axis] = most / step;
      if (block[axis] < axes_[axis].extent) break;
    }
    return block;
  }

  Function function_;
  std::vector<JointWalk::Axis> axes_;
  int64_t input_bytes_;
  int64_t output_bytes_;
};

}  // namespace

KernelPointer MakeElementwise(const KernelSource& source) {
  const ir::Tensor& output = source.output();
  if (source.node.inputs.size() == 1 && !source.node.expression.integer &&
      ElementBytes(source.input().type) == 1 && ElementBytes(output.type) == 1 &&
      source.input().shape.count() == output.shape.count()) {
    return std::make_unique<TableLookup>(source);
  }
  if (const std::optional<simd::Binary> binary = BinaryOf(source)) {
    JointWalk walk(source);
    if (const auto polynomial = PolynomialOf(*binary, source)) {
      // Its arithmetic takes so long that it pays to spread any but long rows, and a period.
      if (HasSmallPlanes(source, walk) ||
          (walk.rank > 2 && walk.axes[0].extent >= 4 * int64_t{kVectorBytes})) {
        return std::make_unique<BinaryRows<simd::BytePolynomial>>(source, *polynomial,
                                                                  std::move(walk));
      }
      return std::make_unique<ByteArithmetic>(source, *polynomial);
    }
    if (RowsTake(*binary, source) && SuitsRows(source, walk)) {
      return std::make_unique<BinaryRows<simd::Binary>>(source, *binary, std::move(walk));
    }
  }
  return std::make_unique<Elementwise>(source);
}

}  // namespace nnsl::cpu
