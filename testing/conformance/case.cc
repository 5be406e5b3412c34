#include "testing/conformance/case.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace nnsl::conformance {
namespace {

// Calls `visit` with a value of the C++ type that holds one element of `type`.
template <typename Visitor>
auto WithElement(Type type, const Visitor& visit) {
  const TypeInfo& info = InfoOf(type);
  if (IsFloat(type)) return info.element_bytes == 4 ? visit(float{}) : visit(Half{});
  const bool is_signed = info.lowest < 0;
  switch (info.element_bytes) {
    case 8:
      return visit(int64_t{});
    case 4:
      return visit(int32_t{});
    case 2:
      return is_signed ? visit(int16_t{}) : visit(uint16_t{});
    default:
      return is_signed ? visit(int8_t{}) : visit(uint8_t{});
  }
}

bool OnlyForwardsAnInput(const Subgraph& subgraph, const CaseOperation& operation) {
  if (operation.code != ANEURALNETWORKS_ADD || operation.inputs.size() < 2) return false;
  const CaseOperand& addend = subgraph.operands[operation.inputs[1]];
  return subgraph.operands[operation.inputs[0]].lifetime == Lifetime::kInput &&
         addend.is_constant() && std::ssize(addend.data) == ElementBytes(addend.type);
}

}  // namespace

std::vector<double> Decode(Type type, std::span<const std::byte> data) {
  return WithElement(type, [&](auto element) {
    std::vector<double> values(data.size() / sizeof element);
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, &data[i * sizeof element], sizeof element);
      values[i] = static_cast<double>(element);
    }
    return values;
  });
}

Bytes Encode(Type type, std::span<const double> values) {
  const TypeInfo& info = InfoOf(type);
  return WithElement(type, [&](auto element) {
    Bytes data(values.size() * sizeof element);
    for (size_t i = 0; i < values.size(); ++i) {
      double value = info.encoding == Encoding::kFloat ? values[i] : std::round(values[i]);
      if (info.encoding == Encoding::kQuantized) {
        value = std::clamp<double>(value, info.lowest, info.highest);
      }
      element = static_cast<decltype(element)>(value);
      std::memcpy(&data[i * sizeof element], &element, sizeof element);
    }
    return data;
  });
}

std::vector<int32_t> TestedOperations(const Case& test) {
  std::set<int32_t> codes;
  for (const CaseOperation& operation : test.main.operations) {
    if (!OnlyForwardsAnInput(test.main, operation)) codes.insert(operation.code);
  }
  if (codes.empty()) return {ANEURALNETWORKS_ADD};
  return {codes.begin(), codes.end()};
}

Subgraph Isolate(const Subgraph& subgraph, const CaseOperation& operation) {
  Subgraph alone{.operations = {{.code = operation.code}}};
  const auto copy = [&](uint32_t index, std::vector<uint32_t>& list) -> CaseOperand& {
    list.push_back(alone.operands.size());
    return alone.operands.emplace_back(subgraph.operands[index]);
  };
  CaseOperation& only = alone.operations.front();
  for (const uint32_t index : operation.inputs) {
    Lifetime& lifetime = copy(index, only.inputs).lifetime;
    if (lifetime == Lifetime::kTemporary || lifetime == Lifetime::kOutput) {
      lifetime = Lifetime::kInput;
    }
    if (lifetime == Lifetime::kInput) alone.inputs.push_back(only.inputs.back());
  }
  if (alone.inputs.empty()) {  // A model needs one.
    alone.inputs = {only.inputs.front()};
    alone.operands[only.inputs.front()].lifetime = Lifetime::kInput;
  }
  for (const uint32_t index : operation.outputs) {
    copy(index, only.outputs).lifetime = Lifetime::kOutput;
  }
  alone.outputs = only.outputs;
  return alone;
}

}  // namespace nnsl::conformance
