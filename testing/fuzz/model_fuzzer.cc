// Builds, compiles and runs a model. An input names one of the conformance kit's random cases, and
// then lists changes to it, so that most models are nearly valid and get past the first checks.
#include <algorithm>
#include <array>
#include <bit>

#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/random/random_case.h"
#include "testing/fuzz/fuzzer.h"

namespace nnsl::fuzz {
namespace {

using conformance::Case;
using conformance::CaseOperand;
using conformance::CaseOperation;
using conformance::Lifetime;

constexpr size_t kLargestBuffer = 1 << 20;
constexpr uint64_t kLoopNanoseconds = 10'000'000;

enum class Kind : uint8_t {
  kElement,
  kExtent,
  kRank,
  kType,
  kScale,
  kZeroPoint,
  kLifetime,
  kCode,
  kConnection,
  kInputCount,
  kHiddenOutputs,
  kCount,
};

// Each field is taken modulo the number of things that it can choose from.
struct Change {
  uint8_t kind;
  uint8_t subject;  // An operand or an operation.
  uint16_t place;   // An element, an axis or an input of that.
  int32_t value;
};

template <typename Value>
bool Take(std::string_view& input, Value& value) {
  if (input.size() < sizeof value) return false;
  input.copy(reinterpret_cast<char*>(&value), sizeof value);
  input.remove_prefix(sizeof value);
  return true;
}

template <typename Element>
void SetAny(std::vector<Element>& list, size_t place, Element value) {
  if (!list.empty()) list[place % list.size()] = value;
}

// Makes the data as long as the operand's type and shape ask, unless that is very long.
void FitData(CaseOperand& operand) {
  size_t bytes = ElementBytes(operand.type);
  for (const uint32_t extent : operand.dimensions) bytes = std::min(bytes * extent, kLargestBuffer);
  operand.data.resize(bytes);
}

void Apply(const Change& change, Case& test) {
  CaseOperand& operand = test.main.operands[change.subject % test.main.operands.size()];
  CaseOperation& operation = test.main.operations[change.subject % test.main.operations.size()];
  const auto bits = static_cast<uint32_t>(change.value);
  switch (static_cast<Kind>(change.kind % static_cast<int>(Kind::kCount))) {
    case Kind::kElement:
      for (size_t i = 0; i < sizeof bits; ++i) {
        SetAny(operand.data, change.place * sizeof bits + i, static_cast<std::byte>(bits >> 8 * i));
      }
      return;
    case Kind::kExtent:
      SetAny(operand.dimensions, change.place, bits);
      return FitData(operand);
    case Kind::kRank:
      operand.dimensions.resize(bits % 16, 1);
      return FitData(operand);
    case Kind::kType:
      operand.type = static_cast<Type>(bits % ANEURALNETWORKS_MODEL);
      return FitData(operand);
    case Kind::kScale:
      operand.scale = std::bit_cast<float>(bits);
      return;
    case Kind::kZeroPoint:
      operand.zero_point = change.value;
      return;
    case Kind::kLifetime:
      operand.lifetime = static_cast<Lifetime>(bits % (static_cast<int>(Lifetime::kSubgraph) + 1));
      return;
    case Kind::kCode:
      operation.code = change.value;
      return;
    case Kind::kConnection:
      return SetAny(operation.inputs, change.place, bits);
    case Kind::kInputCount:
      return operation.inputs.resize(bits % 64);
    case Kind::kHiddenOutputs:
    case Kind::kCount:
      test.dynamic_outputs = true;
  }
}

// The first device of NNSL_DRIVERS.
const ANeuralNetworksDevice* ChosenDevice() {
  static const auto* device =
      client::DeviceList(linkedNnApiSupportLibrary()).devices().at(0).device;
  return device;
}

void Run(Case& test) {
  for (const uint32_t output : test.main.outputs) {
    CaseOperand& operand = test.main.operands[output];
    FitData(operand);
    if (operand.data.empty() || test.dynamic_outputs) operand.data.resize(kLargestBuffer / 16);
  }
  const auto model = conformance::CaseModel::Build(linkedNnApiSupportLibrary(), test);
  if (!model.ok()) return;
  const absl::StatusOr<client::Compilation> compilation = (*model)->Compile(ChosenDevice());
  if (!compilation.ok()) return;
  conformance::CaseExecution run(test.main, *compilation);
  run.SetBuffers();
  run.execution().SetLoopTimeout(kLoopNanoseconds);
  run.Collect(run.execution().Compute()).IgnoreError();
}

}  // namespace

// One round of cases, each with one change for the fuzzer to vary.
std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (size_t index = 0; index < conformance::CasesPerRound(); ++index) {
    const auto bytes = std::bit_cast<std::array<char, 2>>(static_cast<uint16_t>(index));
    seeds.emplace_back(bytes.begin(), bytes.end()).append(sizeof(Change), '\0');
  }
  return seeds;
}

void Fuzz(std::string_view input) {
  uint16_t index = 0;
  if (!Take(input, index)) return;
  Case test = conformance::GenerateCase(/*seed=*/1, index).value();
  for (Change change; Take(input, change);) Apply(change, test);
  Run(test);
}

}  // namespace nnsl::fuzz
