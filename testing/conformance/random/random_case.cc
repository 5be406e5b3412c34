#include "testing/conformance/random/random_case.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "hal/graph/status.h"
#include "hal/ops/operation.h"
#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

// One of a recipe's places in a round.
struct Slot {
  std::string name;
  Types types;
  std::function<void(CaseBuilder&)> build;
  int share = 1;
  size_t phase = 0;  // Staggers the types, so that one round already has a mix of them.
};

std::string_view ShortName(Type type) {
  static constexpr std::pair<Type, std::string_view> kNames[] = {
      {Type::kFloat32, "float32"}, {Type::kFloat16, "float16"}, {Type::kInt32, "int32"},
      {Type::kInt64, "int64"},     {Type::kUint8, "uint8"},     {Type::kInt8, "int8"},
      {Type::kBool, "bool"}};
  for (const auto& [named, name] : kNames) {
    if (named == type) return name;
  }
  return "other";
}

bool CanBeActivated(CaseBuilder& b, Id id) {
  const CaseOperand& operand = b.operand(id);
  return operand.type == b.type() && std::ranges::count(kReals, operand.type) > 0 &&
         operand.dimensions.size() <= 4 && b.shape(id).is_known() && !operand.ignored;
}

// Puts the operation inside a graph: its first input comes from a RESHAPE, which is exact, and its
// results go on to activations.
void Embed(CaseBuilder& b) {
  std::vector<CaseOperation>& operations = b.test().main.operations;
  const Id inner = operations.front().inputs.front();
  for (const Id result : b.Unread()) {
    if (CanBeActivated(b, result)) AnyActivation(b, result);
  }
  if (b.operand(inner).lifetime != Lifetime::kInput || !CanBeActivated(b, inner)) return;
  const Shape shape = b.shape(inner);
  const Id flat =
      b.Declare(b.format(inner), {static_cast<int>(shape.count())}, Lifetime::kTemporary);
  std::swap(b.operand(flat).data, b.operand(inner).data);
  std::swap(b.operand(flat).lifetime, b.operand(inner).lifetime);
  std::ranges::replace(b.test().main.inputs, inner, flat);
  operations.insert(operations.begin(), {ANEURALNETWORKS_RESHAPE, {flat, b.Ints(shape)}, {inner}});
}

std::vector<Slot> MakeRound() {
  std::vector<Slot> round;
  const auto add = [&](Slot slot) {
    for (int i = 0; i < slot.share; ++i) {
      slot.phase = round.size();
      round.push_back(slot);
    }
  };
  for (const auto family :
       {ElementwiseRecipes(), ImageRecipes(), MovementRecipes(), ReductionRecipes(),
        RecurrentRecipes(), DetectionRecipes(), ControlFlowRecipes(), ExtensionRecipes()}) {
    for (const OperationRecipe& recipe : family) {
      const auto build = [&recipe](CaseBuilder& b) {
        recipe.build(b, recipe.code);
        if (b.dice().Chance(0.15)) Embed(b);
      };
      add({absl::AsciiStrToLower(OperationName(recipe.code)), recipe.types, build, recipe.share});
    }
  }
  for (const NetworkRecipe& recipe : NetworkRecipes()) {
    add({absl::StrCat("net_", recipe.name), recipe.types, recipe.build, recipe.share});
  }
  return round;
}

const std::vector<Slot>& Round() {
  static const std::vector<Slot> round = MakeRound();
  return round;
}

}  // namespace

size_t CasesPerRound() { return Round().size(); }

absl::StatusOr<Case> GenerateCase(uint64_t seed, size_t index) {
  const Slot& slot = Round()[index % CasesPerRound()];
  const size_t serial = index / CasesPerRound() * slot.share + slot.phase;
  const Type type = slot.types[serial % slot.types.size()];
  const std::string name = absl::StrCat(slot.name, "_", ShortName(type), "_", index);

  Dice dice(Dice(Dice(seed).Bits() + index).Bits());
  CaseBuilder builder(dice, Style::Choose(dice, type));
  builder.test().name = name;
  slot.build(builder);
  absl::StatusOr<Case> test = std::move(builder).Finish();
  if (!test.ok()) return Annotate(test.status(), absl::StrCat("the kit cannot make ", name));
  return test;
}

std::optional<size_t> IndexInName(std::string_view name) {
  size_t index = 0;
  if (absl::SimpleAtoi(name.substr(name.rfind('_') + 1), &index)) return index;
  return std::nullopt;
}

size_t NextOfItsKind(size_t index) {
  return index + CasesPerRound() * Round()[index % CasesPerRound()].types.size();
}

}  // namespace nnsl::conformance
