#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "plugins/onednn/kernels/interpreter.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"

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

// The sum, difference or product of two tensors of bytes, perhaps clamped, as a polynomial in the
// stored values. Nothing for any other node.
std::optional<simd::BytePolynomial> PolynomialOf(const KernelSource& source) {
  using enum ir::Opcode;
  const std::vector<ir::Instruction>& code = source.node.expression.code;
  const ir::Tensor& output = source.output();
  const auto is_byte = [](Type type) { return type == Type::kUint8 || type == Type::kInt8; };
  const bool clamps = code.size() == 4 && code[3].opcode == kClamp && code[3].a == 2;
  if (source.node.inputs.size() != 2 || (code.size() != 3 && !clamps) || code[0].opcode != kLoad ||
      code[1].opcode != kLoad || code[0].input != 0 || code[2].a != 0 || code[2].b != 1 ||
      !is_byte(source.input(0).type) || !is_byte(source.input(1).type) || !is_byte(output.type)) {
    return std::nullopt;
  }
  const auto flip = [](const ir::Tensor& x) -> uint8_t { return x.type == Type::kInt8 ? 0x80 : 0; };
  const auto zero = [&](const ir::Tensor& x) -> double { return x.zero_point + flip(x); };
  const ir::Tensor& a = source.input(0);
  const ir::Tensor& b = source.input(1);
  std::array<double, 4> terms = {};  // Of 1, a, b and ab.
  if (code[2].opcode == kMultiply) {
    const double factor = double{a.scale} * b.scale / output.scale;
    terms = {zero(a) * zero(b) * factor, -zero(b) * factor, -zero(a) * factor, factor};
  } else if (code[2].opcode == kAdd || code[2].opcode == kSubtract) {
    terms[1] = double{a.scale} / output.scale;
    terms[2] = double{code[2].opcode == kAdd ? b.scale : -b.scale} / output.scale;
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
  if (clamps) {
    polynomial.low = to_byte(code[3].p);
    polynomial.high = to_byte(code[3].q);
  }
  return polynomial;
}

class ByteArithmetic final : public Kernel {
 public:
  ByteArithmetic(const KernelSource& source, const simd::BytePolynomial& polynomial)
      : polynomial_(polynomial),
        a_(source.input(0), source.output().shape),
        b_(source.input(1), source.output().shape) {
    traits_ = ElementwiseTraits(source);
    traits_.name = "elementwise";
    traits_.cycles = 3.0 * static_cast<double>(traits_.units) / ThisMachine().lanes;
    ReserveScratch(2 * kBlockBytes);
  }

  bool Run(const Task& task) const override {
    for (int64_t first = task.units.begin; first < task.units.end; first += kBlockBytes) {
      const Range block = {first, std::min(first + kBlockBytes, task.units.end)};
      simd::Evaluate(polynomial_, a_.Fetch(task.Input<void>(0), block, task.Scratch<std::byte>()),
                     b_.Fetch(task.Input<void>(1), block, task.Scratch<std::byte>(kBlockBytes)),
                     block.size(), task.Output<uint8_t>() + first);
    }
    return true;
  }

 private:
  static constexpr int64_t kBlockBytes = 4096;

  simd::BytePolynomial polynomial_;
  BroadcastInput a_;
  BroadcastInput b_;
};

}  // namespace

KernelPointer MakeElementwise(const KernelSource& source) {
  const ir::Tensor& output = source.output();
  if (source.node.inputs.size() == 1 && !source.node.expression.integer &&
      ElementBytes(source.input().type) == 1 && ElementBytes(output.type) == 1 &&
      source.input().shape.count() == output.shape.count()) {
    return std::make_unique<TableLookup>(source);
  }
  if (const auto polynomial = PolynomialOf(source)) {
    return std::make_unique<ByteArithmetic>(source, *polynomial);
  }
  return std::make_unique<Elementwise>(source);
}

}  // namespace nnsl::cpu
