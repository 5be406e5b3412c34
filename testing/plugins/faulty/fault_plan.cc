#include "testing/plugins/faulty/fault_plan.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hal/graph/status.h"

namespace nnsl::faulty {
namespace {

constexpr auto kActions =
    std::to_array<std::string_view>({"crash", "exit", "hang", "delay", "leak", "error", "silent"});

// CALL:ACTION[=VALUE][@OCCASION]
struct Fault {
  std::string call;
  std::string action;
  std::optional<int32_t> value;
  uint64_t occasion = 0;  // Which call it strikes, from 1. 0 is every one.
};

struct Plan {
  std::string text;
  absl::Status status;
  std::vector<Fault> faults;
  std::vector<std::string> flaws;
  std::array<uint64_t, kCalls.size()> counts = {};
};

bool Contains(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::pair<std::string, std::string> SplitAt(char separator, std::string_view text) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

std::optional<Fault> ParseFault(std::string_view text) {
  const auto [without_occasion, occasion] = SplitAt('@', text);
  const auto [without_value, value] = SplitAt('=', without_occasion);
  const auto [call, action] = SplitAt(':', without_value);
  Fault fault = {call, action};
  const bool valid = Contains(kCalls, call) && Contains(kActions, action) &&
                     (value.empty() || absl::SimpleAtoi(value, &fault.value.emplace())) &&
                     (occasion.empty() || absl::SimpleAtoi(occasion, &fault.occasion));
  return valid ? std::optional(fault) : std::nullopt;
}

Plan ParsePlan(std::string_view text) {
  Plan plan = {.text = std::string(text)};
  for (const std::string_view entry : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    if (Contains(kFlaws, entry)) {
      plan.flaws.emplace_back(entry);
    } else if (const std::optional<Fault> fault = ParseFault(entry)) {
      plan.faults.push_back(*fault);
    } else {
      plan.status = BadData("NNSL_FAULT: '", entry, "' is neither CALL:ACTION nor a flaw");
    }
  }
  return plan;
}

// The variable's plan, and the lock that guards it.
std::pair<std::unique_lock<std::mutex>, Plan&> CurrentPlan() {
  static std::mutex mutex;
  static Plan& plan = *new Plan;
  std::unique_lock lock(mutex);
  const std::string_view text = absl::NullSafeStringView(std::getenv("NNSL_FAULT"));
  if (text != plan.text) plan = ParsePlan(text);
  return {std::move(lock), plan};
}

[[noreturn]] void Crash() {
  const rlimit no_core_file = {};
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
  std::abort();  // The signal was blocked.
}

std::optional<NnslResult> Perform(const Fault& fault, NnslMessage* message) {
  using Action = NameIn<kActions>;
  const auto is = [&](Action action) { return fault.action == action.text(); };
  if (is("crash")) Crash();
  if (is("exit")) _exit(fault.value.value_or(0));
  while (is("hang")) pause();
  if (is("delay")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(fault.value.value_or(100)));
  }
  if (is("leak")) open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (is("error")) ToResult(OpFailed("a fault was injected into ", fault.call), message);
  if (is("error") || is("silent")) return fault.value.value_or(ANEURALNETWORKS_OP_FAILED);
  return std::nullopt;
}

}  // namespace

std::optional<NnslResult> InjectFaults(Call call, NnslMessage* message) {
  std::vector<Fault> due;
  {
    const auto [lock, plan] = CurrentPlan();
    if (!plan.status.ok() && call.text() != "entry") return ToResult(plan.status, message);
    const uint64_t occasion = ++plan.counts[call.index];
    for (const Fault& fault : plan.faults) {
      if (fault.call != call.text()) continue;
      if (fault.occasion == 0 || fault.occasion == occasion) due.push_back(fault);
    }
  }
  for (const Fault& fault : due) {
    if (const std::optional<NnslResult> result = Perform(fault, message)) return result;
  }
  return std::nullopt;
}

bool Has(Flaw flaw) {
  const auto [lock, plan] = CurrentPlan();
  return Contains(plan.flaws, flaw.text());
}

}  // namespace nnsl::faulty
