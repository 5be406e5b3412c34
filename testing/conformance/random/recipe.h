// A recipe makes the random cases of one operation, or of one kind of network.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_RECIPE_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_RECIPE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "hal/ops/extension.h"
#include "testing/conformance/random/case_builder.h"

namespace nnsl::conformance {

// A recipe's cases take its types in turn.
using Types = std::span<const Type>;
inline constexpr Type kOnlyFloat32[] = {Type::kFloat32};
inline constexpr Type kOnlyBool[] = {Type::kBool};
inline constexpr Type kOnlyUint8[] = {Type::kUint8};
inline constexpr Type kOnlyInt8[] = {Type::kInt8};
inline constexpr Type kBytes[] = {Type::kInt8, Type::kUint8};
inline constexpr Type kFloats[] = {Type::kFloat32, Type::kFloat16};
inline constexpr Type kFloatsAndInt32[] = {Type::kFloat32, Type::kFloat16, Type::kInt32};
inline constexpr Type kReals[] = {Type::kFloat32, Type::kInt8, Type::kUint8, Type::kFloat16};
inline constexpr Type kNumbers[] = {Type::kFloat32, Type::kInt8, Type::kUint8, Type::kFloat16,
                                    Type::kInt32};

struct OperationRecipe {
  int32_t code;
  Types types;
  void (*build)(CaseBuilder& b, int32_t code);
  int share = 1;  // How many cases it gets in each round.
};

// A network's operations are continuous in every value that another has rounded.
struct NetworkRecipe {
  std::string_view name;
  Types types;
  void (*build)(CaseBuilder& b);
  int share = 2;
};

// Each is in the file of its name.
std::span<const OperationRecipe> ElementwiseRecipes();
std::span<const OperationRecipe> ImageRecipes();
std::span<const OperationRecipe> MovementRecipes();
std::span<const OperationRecipe> ReductionRecipes();
std::span<const OperationRecipe> RecurrentRecipes();
std::span<const OperationRecipe> DetectionRecipes();
std::span<const OperationRecipe> ControlFlowRecipes();
std::span<const OperationRecipe> ExtensionRecipes();
std::span<const NetworkRecipe> NetworkRecipes();

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_RECIPE_H_
