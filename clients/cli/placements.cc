#include "clients/cli/placements.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

absl::StatusOr<std::span<const NnslPlacement>> PlacementsOf(const NnslSessionInternals& stage) {
  const NnslPlacement* placements = nullptr;
  uint32_t count = 0;
  NNSL_RETURN_IF_ERROR(Check(nnsl_get_placements(stage.compilation, &placements, &count)));
  return std::span(placements, count);
}

}  // namespace

std::string FormatOperationIndex(uint32_t model, uint32_t operation) {
  return model == 0 ? absl::StrCat(operation) : absl::StrCat(model, ":", operation);
}

absl::StatusOr<std::vector<NnslPlacement>> GetPlacements(const NnslSessionInternals& first) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<uint32_t> numbers, NumberStages(first));
  std::vector<NnslPlacement> all;
  const NnslSessionInternals* stage = &first;
  for (const uint32_t number : numbers) {
    NNSL_ASSIGN_OR_RETURN(const auto placements, PlacementsOf(*stage));
    for (const NnslPlacement& placement : placements) all.emplace_back(placement).model += number;
    stage = stage->next;
  }
  return all;
}

absl::StatusOr<std::vector<uint32_t>> NumberStages(const NnslSessionInternals& first) {
  std::vector<uint32_t> numbers = {0};
  for (const NnslSessionInternals* stage = &first; stage->next != nullptr; stage = stage->next) {
    NNSL_ASSIGN_OR_RETURN(const auto placements, PlacementsOf(*stage));
    numbers.push_back(numbers.back() + placements.back().model + 1);
  }
  return numbers;
}

Report ReportShares(std::span<const NnslPlacement> placements) {
  std::map<std::string, size_t> counts;
  for (const NnslPlacement& placement : placements) ++counts[DeviceName(placement.device)];
  std::string text;
  for (const auto& [device, count] : counts) {
    absl::StrAppend(&text, device, " takes ", count, " of ", placements.size(), " operations.\n");
  }
  return {text, Json::Object(counts.begin(), counts.end())};
}

bool UsesOtherDevice(std::span<const NnslPlacement> placements) {
  return std::ranges::any_of(placements, [](const NnslPlacement& placement) {
    return placement.device != nullptr && DeviceName(placement.device) != "nnapi-reference";
  });
}

}  // namespace nnsl::cli
