#include "hal/ops/definition.h"

#include <algorithm>

#include "hal/ops/families.h"

namespace nnsl {
namespace {

int32_t CodeOf(const Definition* definition) { return definition->id.code; }

std::vector<const Definition*> Collect() {
  std::vector<const Definition*> all;
  for (const auto family : kFamilies) {
    for (const Definition& definition : family()) all.push_back(&definition);
  }
  std::ranges::sort(all, {}, CodeOf);
  return all;
}

}  // namespace

std::vector<Signature> Definition::signatures() const {
  if (alternative.inputs.empty()) return {signature};
  return {signature, alternative};
}

const Definition* FindDefinition(int32_t code) {
  const std::span all = AllDefinitions();
  const auto found = std::ranges::lower_bound(all, code, {}, CodeOf);
  return found != all.end() && CodeOf(*found) == code ? *found : nullptr;
}

std::span<const Definition* const> AllDefinitions() {
  // Never destroyed, since other threads may still be working while the process exits.
  static const auto& all = *new std::vector(Collect());
  return all;
}

}  // namespace nnsl
