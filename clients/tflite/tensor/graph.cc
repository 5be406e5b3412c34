#include "clients/tflite/tensor/graph.h"

#include <algorithm>
#include <unordered_set>

#include "clients/tflite/error.h"

namespace nnsl::tflite {
namespace {

constexpr int64_t kAllocationLimit = int64_t{1} << 30;

// A step is one argument, and a value costs what it takes to store one beside that.
constexpr size_t kStepLimit = size_t{1} << 25;
constexpr size_t kStepsPerValue = 16;

}  // namespace

Tensor Value::SourceIf(Opcode code) const {
  if (producer == nullptr || producer->code != code) return {};
  return std::get<Tensor>(producer->inputs.front());
}

Tensor Graph::Input(TensorType type) {
  // NNAPI has no way to declare an empty operand, and there is nothing in it to pass.
  return type.shape.count() == 0 ? Constant(std::move(type), {}) : NewValue(std::move(type));
}

Tensor Graph::Constant(TensorType type, Bytes data) {
  const Tensor constant = NewValue(std::move(type));
  Require(std::ssize(data) == constant.type().byte_count(), constant.type(), " needs ",
          constant.type().byte_count(), " bytes, not ", data.size());
  const bool aligned =
      reinterpret_cast<uintptr_t>(data.data()) % constant.format().element_size() == 0;
  constant->data = aligned ? data : Copy(data);
  constant->is_static = true;
  return constant;
}

Tensor Graph::Ints(const Integers& values, Shape shape) {
  std::vector<int32_t> narrow(values.size());
  std::ranges::transform(values, narrow.begin(), ToInt32);
  return Literal<int32_t>({kInt32, std::move(shape)}, narrow);
}

Tensor Graph::Iota(int64_t count, int64_t start, int64_t step) {
  const TensorType type{kInt32, {count}};
  type.Check();
  const std::span<std::byte> bytes = Allocate(type.byte_count());
  auto* values = reinterpret_cast<int32_t*>(bytes.data());
  for (int64_t i = 0; i < count; ++i) values[i] = ToInt32(start + i * step);
  return Constant(type, bytes);
}

Tensor Graph::Zeros(TensorType type) {
  type.Check();
  Require(type.format.channel_zero_points.empty(), "only QUANTIZE gives each channel a zero point");
  const std::span<std::byte> bytes = Allocate(type.byte_count());
  if (type.format.is_byte())
    std::ranges::fill(bytes, static_cast<std::byte>(type.format.zero_point));
  return Constant(std::move(type), bytes);
}

Tensors Graph::AddMany(Opcode code, Arguments inputs, std::vector<TensorType> outputs) {
  Tensors results;
  for (TensorType& type : outputs) results.push_back(Input(std::move(type)));
  const auto is_empty = [](Tensor tensor) { return tensor.count() == 0; };
  if (std::ranges::all_of(results, is_empty)) return results;
  Require(std::ranges::none_of(results, is_empty), "an empty result is not supported here");

  bool is_static = true;
  for (const Argument& input : inputs) {
    if (std::holds_alternative<const Function*>(input)) is_static = false;  // It may never end.
    const Tensor* tensor = std::get_if<Tensor>(&input);
    if (tensor == nullptr || !*tensor) continue;
    Require(!is_empty(*tensor), "the empty operand ", tensor->type(), " is not supported here");
    is_static = is_static && (*tensor)->is_static;
  }
  Spend(inputs.size());
  nodes_.push_back({code, std::move(inputs), results, nodes_.size(), origin_});
  for (const Tensor result : results) {
    result->producer = &nodes_.back();
    result->is_static = is_static;
  }
  return results;
}

void Graph::RequireRoom(int64_t length) const {
  Require(length <= kAllocationLimit - allocated_,
          "the constants that the model computes or expands are above the limit of 1 GiB");
}

std::span<std::byte> Graph::Allocate(int64_t length) {
  RequireRoom(length);
  allocated_ += length;
  return allocations_.emplace_back(length);
}

Bytes Graph::Copy(Bytes bytes) {
  const std::span<std::byte> copy = Allocate(std::ssize(bytes));
  std::ranges::copy(bytes, copy.begin());
  return copy;
}

void Graph::Spend(size_t steps) {
  steps_ += steps;
  Require(steps_ <= kStepLimit, "the model is above the limit of ", kStepLimit / kStepsPerValue,
          " tensors, with its loops and calls written out");
}

void Graph::Reveal(const Tensors& wanted, const Tensors& kept) {
  revealer_(wanted, kept);
  ++reveal_count_;
}

int64_t Graph::footprint() const {
  return allocated_ + static_cast<int64_t>(2 * values_.size() * (sizeof(Value) + sizeof(Node)));
}

Tensor Graph::NewValue(TensorType type) {
  type.Check();
  Spend(kStepsPerValue);
  values_.push_back({.graph = this, .type = std::move(type)});
  return Tensor(&values_.back());
}

std::vector<const Node*> NodesFor(const Tensors& outputs) {
  std::vector<const Node*> nodes;
  std::unordered_set<const Node*> seen;
  const auto need = [&](Tensor tensor) {
    if (tensor && tensor->producer != nullptr && seen.insert(tensor->producer).second) {
      nodes.push_back(tensor->producer);
    }
  };
  std::ranges::for_each(outputs, need);
  for (size_t next = 0; next < nodes.size(); ++next) {  // NOLINT(*-loop-convert): it grows.
    for (const Argument& input : nodes[next]->inputs) {
      if (const Tensor* tensor = std::get_if<Tensor>(&input)) need(*tensor);
    }
  }
  std::ranges::sort(nodes, {}, &Node::order);
  return nodes;
}

}  // namespace nnsl::tflite
