#include "sl/run/compilation.h"

#include "hal/host/log.h"
#include "hal/host/trace.h"

namespace nnsl::sl {
namespace {

constexpr size_t kMaxIdleWorkspaces = 32;

std::atomic<uint64_t> compilations_made = 0;

}  // namespace

Compilation::Compilation(std::shared_ptr<const Model> model, Candidates candidates, bool named)
    : model_(std::move(model)),
      candidates_(std::move(candidates)),
      named_(named),
      id_(++compilations_made) {
  idle_.reserve(kMaxIdleWorkspaces);
}

absl::Status Compilation::SetPreference(int32_t preference) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  if (preference < ANEURALNETWORKS_PREFER_LOW_POWER ||
      preference > ANEURALNETWORKS_PREFER_SUSTAINED_SPEED) {
    return BadData(preference, " is no PreferenceCode");
  }
  preparer_.settings().preference = preference;
  return absl::OkStatus();
}

absl::Status Compilation::SetPriority(int32_t priority) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  if (priority != ANEURALNETWORKS_PRIORITY_LOW && priority != ANEURALNETWORKS_PRIORITY_MEDIUM &&
      priority != ANEURALNETWORKS_PRIORITY_HIGH) {
    return BadData(priority, " is no PriorityCode");
  }
  preparer_.settings().priority = priority;
  return absl::OkStatus();
}

absl::Status Compilation::SetTimeout(uint64_t nanoseconds) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  NNSL_RETURN_IF_ERROR(CheckSingleDevice());
  if (HasDeviceOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_4)) timeout_ = nanoseconds;
  return absl::OkStatus();
}

absl::Status Compilation::SetCache(std::unique_ptr<Cache> cache, const uint8_t* token) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  preparer_.settings().token.assign(token, token + ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN);
  preparer_.settings().cache = std::move(cache);
  return absl::OkStatus();
}

absl::Status Compilation::AddAttribute(const char* extension, uint16_t code, const void* data,
                                       size_t length) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  NNSL_RETURN_IF_ERROR(CheckSingleDevice());
  return preparer_.settings().attributes.Add(extension, code, data, length);
}

absl::Status Compilation::Finish() {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  finished_ = true;
  const uint64_t begin = NowNanoseconds();
  const Plan* plan = nullptr;
  absl::Status status =
      CatchExceptions([&] { return Build(candidates_, DeadlineAfter(timeout_), plan); });
  current_ = plan;
  usable_ = status.ok();
  const uint64_t end = NowNanoseconds();
  Trace("compile", begin, end);
  if (const DiagnosticCallbacks callbacks = RegisteredCallbacks(); callbacks.compilation) {
    const ANeuralNetworksDiagnosticCompilationInfo info = {facts(), ToResultCode(status),
                                                           end - begin};
    callbacks.compilation(callbacks.context, &info);
  }
  return status;
}

// Leaves out one failing device after another, if it may. If no plan can be had, the first failure
// is the one that matters. `built` is the last plan that was tried.
absl::Status Compilation::Build(Candidates candidates, NnslDeadline deadline, const Plan*& built) {
  Plan& plan = *plans_.emplace_back(std::make_unique<Plan>(std::move(candidates), preparer_));
  built = &plan;
  Culprit culprit = nullptr;
  absl::Status status = plan.Build(*model_, deadline, culprit);
  if (status.ok() || named_ || culprit == nullptr) return status;
  Candidates rest = plan.candidates().After(*culprit, status);
  plans_.pop_back();
  built = nullptr;
  if (!Build(std::move(rest), deadline, built).ok()) return status;
  NoteFallback(status);
  return absl::OkStatus();
}

void Compilation::NoteFallback(const absl::Status& failure) {
  ++fallback_count_;
  Log(NNSL_LOG_WARNING, "falling back to the CPU, because a driver failed: ", failure.message());
}

const Plan* Compilation::FindFallback(const Plan& plan, const Device& culprit,
                                      const absl::Status& failure) {
  if (named_) return nullptr;
  const std::lock_guard lock(plans_mutex_);
  const std::pair key(&plan, &culprit);
  if (const auto known = fallbacks_.find(key); known != fallbacks_.end()) return known->second;
  const Plan* built = nullptr;
  const bool is_usable = Build(plan.candidates().After(culprit, failure), 0, built).ok();
  return fallbacks_[key] = is_usable ? built : nullptr;
}

void Compilation::Adopt(const Plan& from, const Plan& to, const absl::Status& failure) {
  const Plan* expected = &from;
  if (current_.compare_exchange_strong(expected, &to)) NoteFallback(failure);
}

absl::Status Compilation::CheckNotFinished() const {
  return finished_ ? BadState("the compilation is finished") : absl::OkStatus();
}

absl::Status Compilation::CheckUsable() const {
  if (usable_) return absl::OkStatus();
  return BadState(finished_ ? "the compilation has failed" : "the compilation is not finished");
}

absl::Status Compilation::CheckSingleDevice() const {
  if (named_ && candidates_.devices.size() == 1) return absl::OkStatus();
  return BadData("this needs a compilation that was created for exactly one device");
}

bool Compilation::HasDeviceOfLevel(FeatureLevelCode level) const {
  return CheckSingleDevice().ok() && candidates_.devices.front()->feature_level() >= level;
}

absl::StatusOr<std::span<const NnslPlacement>> Compilation::Placements() const {
  if (current_ == nullptr) return CheckUsable();
  return plan().Placements();
}

absl::StatusOr<uint64_t> Compilation::Counter(int32_t counter) const {
  NNSL_RETURN_IF_ERROR(CheckUsable());
  switch (counter) {
    case NNSL_COUNTER_STEPS:
      return plan().step_count();
    case NNSL_COUNTER_PREPARES:
      return preparer_.counters().prepares.load();
    case NNSL_COUNTER_CACHE_HITS:
      return preparer_.counters().cache_hits.load();
    case NNSL_COUNTER_CACHE_WRITES:
      return preparer_.counters().cache_writes.load();
    case NNSL_COUNTER_FALLBACKS:
      return fallback_count_.load();
    default:
      return BadData(counter, " is no NnslCounter");
  }
}

const DiagnosticFacts& Compilation::facts() const {
  const std::lock_guard lock(plans_mutex_);
  if (!facts_) facts_.emplace(*model_, candidates_.devices, preparer_.settings().cache != nullptr);
  return *facts_;
}

absl::StatusOr<uint32_t> Compilation::Preferred(uint32_t NnslDeviceInfo::* field,
                                                Direction direction, uint32_t index) const {
  NNSL_RETURN_IF_ERROR(CheckUsable());
  NNSL_RETURN_IF_ERROR(model_->CheckArgument(direction, index));
  const GraphPlan& graph = plan().main();
  const Slot& slot = graph.slots[graph.SlotOf(direction, index)];
  if (slot.sole_device != nullptr) return slot.sole_device->info().*field;
  uint32_t highest = 1;
  for (const Device* device : candidates_.devices)
    highest = std::max(highest, device->info().*field);
  return highest;
}

std::unique_ptr<Workspace> Compilation::Borrow(const Plan& plan) {
  {
    const std::lock_guard lock(idle_mutex_);
    while (!idle_.empty()) {
      std::unique_ptr<Workspace> workspace = std::move(idle_.back());
      idle_.pop_back();
      if (&workspace->plan() == &plan) return workspace;
    }
  }
  return std::make_unique<Workspace>(plan);
}

void Compilation::GiveBack(std::unique_ptr<Workspace> workspace) noexcept {
  if (workspace == nullptr) return;
  workspace->Unbind();
  const std::lock_guard lock(idle_mutex_);
  if (idle_.size() < kMaxIdleWorkspaces) idle_.push_back(std::move(workspace));
}

}  // namespace nnsl::sl
