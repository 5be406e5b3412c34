// A family of random models, and the steps that the `onednn` driver must make of each.
#ifndef NNSL_TESTING_ONEDNN_RECIPE_H_
#define NNSL_TESTING_ONEDNN_RECIPE_H_

#include <span>
#include <utility>
#include <vector>

#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {

inline constexpr Type kFloatAndBytes[] = {Type::kFloat32, Type::kUint8, Type::kInt8};
inline constexpr Type kFloatAndUint8[] = {Type::kFloat32, Type::kUint8};
inline constexpr Type kFloatAndInt8[] = {Type::kFloat32, Type::kInt8};
inline constexpr Type kFloatAndInt32[] = {Type::kFloat32, Type::kInt32};
inline constexpr Type kOnlyInt32[] = {Type::kInt32};

struct Recipe {
  const char* name;
  Types types;
  void (*build)(CaseBuilder& b);
  // A pattern for the names of the steps, without a copy of an input into the arena, or the
  // conversions at either end of a byte graph.
  const char* steps;
  int rounds = 8;
  bool streams = false;
  bool needs_pairs = false;  // Only a machine with no dot product of four bytes takes these steps.
  bool needs_threads = false;
};

// Several operations that become fewer steps, or that stream.
std::span<const Recipe> FusionRecipes();
// Single operations on awkward shapes, by family.
std::span<const Recipe> ElementwiseCorners();
std::span<const Recipe> MovementCorners();
std::span<const Recipe> ProductCorners();
std::span<const Recipe> ReductionCorners();
// The rest, which have kernels or decompositions of their own.
std::span<const Recipe> OperationCorners();

inline int Awkward(Dice& dice) { return dice.Pick({1, 2, 3, 4, 5, 8, 13, 16, 21, 33, 67, 131}); }

inline Shape AwkwardImage(Dice& dice) {
  return {dice.Between(1, 2), dice.Between(4, 7), dice.Pick({4, 9, 19, 35}), Awkward(dice)};
}

// An int32 input.
inline Id Whole(CaseBuilder& b, const Shape& shape, int low, int high) {
  std::vector<double> values(shape.count());
  for (double& value : values) value = b.dice().Between(low, high);
  return b.Tensor({Type::kInt32}, shape, std::move(values));
}

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_ONEDNN_RECIPE_H_
