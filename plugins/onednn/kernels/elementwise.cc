#include <algorithm>
#include <array>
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
  }

  bool Run(const Task& task) const override {
    simd::LookUp(table_.data(), task.Input<uint8_t>(0) + task.units.begin, task.units.size(),
                 task.Output<uint8_t>() + task.units.begin);
    return true;
  }

 private:
  ByteTable table_;
};

}  // namespace

KernelPointer MakeElementwise(const KernelSource& source) {
  const ir::Tensor& output = source.output();
  if (source.node.inputs.size() == 1 && !source.node.expression.integer &&
      ElementBytes(source.input().type) == 1 && ElementBytes(output.type) == 1 &&
      source.input().shape.count() == output.shape.count()) {
    return std::make_unique<TableLookup>(source);
  }
  return std::make_unique<Elementwise>(source);
}

}  // namespace nnsl::cpu
