#include "clients/tflite/lowerings/table.h"

#include <unordered_map>

namespace nnsl::tflite {

std::span<const Family> Families() {
  static const Family kFamilies[] = {
      ConvolutionFamily(),   MatmulFamily(),      ImageFamily(),     ActivationFamily(),
      ArithmeticFamily(),    LogicFamily(),       ReductionFamily(), ShapeFamily(),
      RearrangementFamily(), IndexingFamily(),    SelectionFamily(), ConversionFamily(),
      RecurrentFamily(),     ControlFlowFamily(), DetectionFamily(), SignalFamily(),
      RandomFamily(),
  };
  return kFamilies;
}

const Lowering* FindLowering(std::string_view name) {
  // Never destroyed, so that a thread may still be importing while the process exits.
  static const auto& by_name = *[] {
    auto* map = new std::unordered_map<std::string_view, const Lowering*>;
    for (const Family& family : Families()) {
      for (const Lowering& lowering : family.lowerings) map->emplace(lowering.name, &lowering);
    }
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace nnsl::tflite
