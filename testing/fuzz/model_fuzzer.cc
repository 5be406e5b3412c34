// Builds a model, and runs it on each device. An input names one of the conformance kit's random
// cases, and then lists changes to it, so that most models are nearly valid and get past the first
// checks.
#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>

#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/random/dice.h"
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

void RunOn(const ANeuralNetworksDevice* device, const conformance::CaseModel& model) {
  const absl::StatusOr<client::Compilation> compilation = model.Compile(device);
  if (!compilation.ok()) return;
  conformance::CaseExecution run(model.test().main, *compilation);
  run.SetBuffers();
  run.execution().SetLoopTimeout(kLoopNanoseconds);
  run.Collect(run.execution().Compute()).IgnoreError();
}

void Run(Case& test) {
  for (const uint32_t output : test.main.outputs) {
    CaseOperand& operand = test.main.operands[output];
    FitData(operand);
    if (operand.data.empty() || test.dynamic_outputs) operand.data.resize(kLargestBuffer / 16);
  }
  const auto model = conformance::CaseModel::Build(linkedNnApiSupportLibrary(), test);
  if (!model.ok()) return;
  static const client::DeviceList devices(linkedNnApiSupportLibrary());
  for (const NnslListedDevice& listed : devices.devices()) RunOn(listed.device, **model);
}

// Random bits are nearly always refused, so it favours what leaves a model valid.
Change AnyChange(conformance::Dice& dice) {
  const auto kind = dice.Chance(0.7)
                        ? dice.Pick({Kind::kElement, Kind::kElement, Kind::kExtent})
                        : static_cast<Kind>(dice.Bits() % static_cast<int>(Kind::kCount));
  const int32_t power = 1 << dice.Between(0, 30);
  const auto real = std::bit_cast<int32_t>(
      dice.Pick({NAN, INFINITY, -INFINITY, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, 1e-20F, 1e20F, -1.F}));
  return {.kind = static_cast<uint8_t>(kind),
          .subject = static_cast<uint8_t>(dice.Bits()),
          .place = static_cast<uint16_t>(dice.Bits()),
          .value = dice.Pick({dice.Between(-2, 9), dice.Between(0, 3), dice.Between(0, 70), power,
                              power - 1, -power, dice.Pick({INT_MIN, INT_MAX}), real})};
}

// Adds a change or replaces one, now and then for another case, and says how long the input then
// is.
size_t Vary(std::span<uint8_t> room, size_t size, conformance::Dice& dice) {
  constexpr size_t kStart = sizeof(uint16_t);
  if (size < kStart || room.size() < kStart + sizeof(Change)) return 0;
  if (dice.Chance(0.05)) std::ranges::generate(room.first(kStart), [&] { return dice.Bits(); });
  const size_t count = (size - kStart) / sizeof(Change);
  const size_t most = (room.size() - kStart) / sizeof(Change);
  const size_t offset =
      kStart + std::min(dice.Bits() % (count + 2), std::min(count, most - 1)) * sizeof(Change);
  const Change change = AnyChange(dice);
  std::memcpy(&room[offset], &change, sizeof change);
  return std::max(size, offset + sizeof change);
}

}  // namespace

// One round of cases, each with the shapes of its outputs hidden, so that changes to it stay valid.
std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (size_t index = 0; index < conformance::CasesPerRound(); ++index) {
    const auto bytes = std::bit_cast<std::array<char, 2>>(static_cast<uint16_t>(index));
    const auto hide = std::bit_cast<std::array<char, sizeof(Change)>>(
        Change{.kind = static_cast<uint8_t>(Kind::kHiddenOutputs)});
    seeds.emplace_back(bytes.begin(), bytes.end()).append(hide.begin(), hide.end());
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

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  nnsl::conformance::Dice dice(seed);
  const size_t varied = dice.Chance(0.8) ? nnsl::fuzz::Vary({data, max_size}, size, dice) : 0;
  return varied != 0 ? varied : LLVMFuzzerMutate(data, size, max_size);
}
// NOLINTEND(readability-identifier-naming)
