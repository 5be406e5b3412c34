// What NNSL_FAULT asks to go wrong. The variable is read anew for each question, so a test can
// change it between calls. docs/faults.md has its syntax.
#ifndef NNSL_TESTING_PLUGINS_FAULTY_FAULT_PLAN_H_
#define NNSL_TESTING_PLUGINS_FAULTY_FAULT_PLAN_H_

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "nnsl/hal.h"

namespace nnsl::faulty {

inline constexpr auto kCalls = std::to_array<std::string_view>({
    "entry",   "list_devices",   "describe", "check",    "prepare", "execute",
    "release", "save",           "restore",  "allocate", "upload",  "download",
    "import",  "release_memory", "start",    "finish",   "bind",    "run",
    "unbind",  "profile",        "infer",    "revive",   "probe",
});

inline constexpr auto kFlaws = std::to_array<std::string_view>({
    "overrun",
    "underrun",
    "overread",
    "write_input",
    "wrong_values",
    "wrong_shapes",
    "stateful",
    "race",
    "needs_alignment",
    "hides_errors",
    "impatient",
    "stale_cache",
    "extra_blob",
    "early_fence",
    "ignore_dependencies",
    "no_reason",
    "reads_parameters",
    "bad_description",
    "missing_function",
    "exact_version",
    "any_major",
});

// One of the names in a list. A misspelt one does not compile.
template <const auto& kNames>
struct NameIn {
  consteval NameIn(const char* name)  // NOLINT(*-explicit-*)
      : index(std::ranges::find(kNames, name) - kNames.begin()) {
    if (index == kNames.size()) throw "not in the list";
  }

  constexpr std::string_view text() const { return kNames[index]; }

  size_t index;
};

using Call = NameIn<kCalls>;
using Flaw = NameIn<kFlaws>;

// Counts the call and does what the plan has for it, which may be never to return. A result means
// that the call must fail with it, as every call but the entry does if the plan makes no sense.
std::optional<NnslResult> InjectFaults(Call call, NnslMessage* message);

bool Has(Flaw flaw);

}  // namespace nnsl::faulty

#endif  // NNSL_TESTING_PLUGINS_FAULTY_FAULT_PLAN_H_
