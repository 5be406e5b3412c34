// The one definition of each operation, as data. operation.h answers its questions from these, and
// tests and documentation are generated from them.
#ifndef NNSL_HAL_OPS_DEFINITION_H_
#define NNSL_HAL_OPS_DEFINITION_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hal/graph/graph.h"

namespace nnsl {

inline constexpr FeatureLevelCode kLevel1 = ANEURALNETWORKS_FEATURE_LEVEL_1;
inline constexpr FeatureLevelCode kLevel2 = ANEURALNETWORKS_FEATURE_LEVEL_2;
inline constexpr FeatureLevelCode kLevel3 = ANEURALNETWORKS_FEATURE_LEVEL_3;
inline constexpr FeatureLevelCode kLevel4 = ANEURALNETWORKS_FEATURE_LEVEL_4;
inline constexpr FeatureLevelCode kLevel6 = ANEURALNETWORKS_FEATURE_LEVEL_6;
inline constexpr FeatureLevelCode kLevel7 = ANEURALNETWORKS_FEATURE_LEVEL_7;

// One operand of each operation is its main one, and the types of the others follow from it.
struct MainType {
  Type type;
  FeatureLevelCode since = kLevel1;  // Only if later than both the operation and the type.
};

// Whether an operand may have `type` when the main operand has `main`.
using TypeRule = bool (*)(Type main, Type type);

struct Quantization {
  float scale;
  int32_t zero_point;
  friend bool operator==(const Quantization&, const Quantization&) = default;
};

// The scale and zero point that an operand must have if its type is quantized.
struct QuantizationRule {
  std::string_view description;
  Quantization (*required)(Quantization main, Type type);
};

// A position in a list of operands. The methods return a changed copy, so that they chain.
struct Slot {
  std::string_view name;
  TypeRule type = nullptr;
  std::string_view group;  // Tells apart slots of one name, such as each direction's weights.
  const QuantizationRule* quantization = nullptr;
  int min_rank = 1;  // Of a tensor.
  int max_rank = kMaxRank;
  FeatureLevelCode since = kLevel1;
  bool main = false;
  bool parameter = false;  // See IsParameter.
  bool omittable = false;  // The operand is listed, but need not have a value.
  bool optional = false;   // The list may end before this slot.
  bool repeated = false;   // It stands for one operand or more. A list has at most one such slot.
  // Validate checks its rank and quantization. Otherwise InferShapes does: Android checks most of
  // them only when a model runs, and programs that probe for an operation rely on that.
  bool early = false;

  template <typename Field>
  constexpr Slot With(Field Slot::* field, Field value) const {
    Slot changed = *this;
    changed.*field = value;
    return changed;
  }
  constexpr Slot Main() const { return With(&Slot::main, true); }
  constexpr Slot Parameter() const { return With(&Slot::parameter, true); }
  constexpr Slot Omittable() const { return With(&Slot::omittable, true); }
  constexpr Slot Optional() const { return With(&Slot::optional, true); }
  constexpr Slot Repeated() const { return With(&Slot::repeated, true); }
  constexpr Slot Early() const { return With(&Slot::early, true); }
  constexpr Slot In(std::string_view owner) const { return With(&Slot::group, owner); }
  constexpr Slot Since(FeatureLevelCode level) const { return With(&Slot::since, level); }
  constexpr Slot Rank(int rank) const { return Rank(rank, rank); }
  constexpr Slot Rank(int lowest, int highest) const {
    return With(&Slot::min_rank, lowest).With(&Slot::max_rank, highest);
  }
  constexpr Slot Quantized(const QuantizationRule& rule) const {
    return With(&Slot::quantization, &rule);
  }
};

struct Signature {
  std::span<const Slot> inputs;
  std::span<const Slot> outputs;
};

struct Definition {
  struct Id {
    int32_t code;
    std::string_view name;
  } id;
  FeatureLevelCode since;
  std::span<const MainType> types;
  Signature signature;
  Signature alternative;  // Empty for most. The inputs tell the two apart.

  // Does InferShapes' work, once the slots' own rules hold. Null for IF and WHILE.
  absl::Status (*infer)(Operation operation, std::span<Shape> outputs) = nullptr;
  // What Validate checks beyond the slots, if anything.
  absl::Status (*rule)(Operation operation) = nullptr;
  // A later feature level that these particular operands need, if they can need one.
  FeatureLevelCode (*level)(Operation operation) = nullptr;
  // Null means one visit to each element of the largest operand.
  double (*work)(Operation operation) = nullptr;
  bool data_dependent_shape = false;

  // The signature, and the alternative if there is one.
  std::vector<Signature> signatures() const;
};

// Null if the code is neither NNAPI's nor in nnsl's extension.
const Definition* FindDefinition(int32_t code);

// In order of code.
std::span<const Definition* const> AllDefinitions();

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_DEFINITION_H_
