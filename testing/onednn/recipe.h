// A family of random models, and the steps that the `onednn` driver must make of each.
#ifndef NNSL_TESTING_ONEDNN_RECIPE_H_
#define NNSL_TESTING_ONEDNN_RECIPE_H_

#include <span>

#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {

inline constexpr Type kFloatAndBytes[] = {Type::kFloat32, Type::kUint8, Type::kInt8};
inline constexpr Type kFloatAndUint8[] = {Type::kFloat32, Type::kUint8};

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
// Single operations on awkward shapes.
std::span<const Recipe> CornerRecipes();
// Single convolutions and dense layers.
std::span<const Recipe> ProductRecipes();
// Those that have kernels or decompositions of their own.
std::span<const Recipe> OperationRecipes();

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_ONEDNN_RECIPE_H_
