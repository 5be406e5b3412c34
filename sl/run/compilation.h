// What a client's ANeuralNetworksCompilation stands for. The setters and Finish have the contracts
// of their NNAPI functions. Once it is finished, any number of threads may use it.
#ifndef NNSL_SL_RUN_COMPILATION_H_
#define NNSL_SL_RUN_COMPILATION_H_

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sl/plan/plan.h"
#include "sl/run/diagnostics.h"
#include "sl/run/workspace.h"

namespace nnsl::sl {

class Compilation {
 public:
  // If the client has `named` the devices, it gets their failures instead of a fallback.
  Compilation(std::shared_ptr<const Model> model, Candidates candidates, bool named);

  absl::Status SetPreference(int32_t preference);
  absl::Status SetPriority(int32_t priority);
  absl::Status SetTimeout(uint64_t nanoseconds);
  absl::Status SetCache(std::unique_ptr<Cache> cache, const uint8_t* token);
  absl::Status AddAttribute(const char* extension, uint16_t code, const void* data, size_t length);
  absl::Status Finish();

  const Model& model() const { return *model_; }
  uint64_t id() const { return id_; }  // Unique in the life of the process.
  bool is_named() const { return named_; }

  absl::Status CheckNotFinished() const;
  // Whether Finish has succeeded, as everything below this group needs.
  absl::Status CheckUsable() const;
  // For what NNAPI allows only with exactly one named device.
  absl::Status CheckSingleDevice() const;
  // Whether there is exactly one named device, and it has that feature level.
  bool HasDeviceOfLevel(FeatureLevelCode level) const;
  absl::StatusOr<std::span<const NnslPlacement>> Placements() const;

  // The plan that new computations use. Every plan lives as long as the compilation.
  const Plan& plan() const { return *current_.load(std::memory_order_acquire); }
  absl::StatusOr<uint64_t> Counter(int32_t counter) const;
  const DiagnosticFacts& facts() const;

  // That field of the one device that touches an argument, or else the highest of any.
  absl::StatusOr<uint32_t> Preferred(uint32_t NnslDeviceInfo::* field, Direction direction,
                                     uint32_t index) const;

  // A workspace for a plan of this compilation, warm if one has been given back.
  std::unique_ptr<Workspace> Borrow(const Plan& plan);
  void GiveBack(std::unique_ptr<Workspace> workspace) noexcept;

  // The plan to try after a device has failed in `plan`, or null if there is none.
  const Plan* FindFallback(const Plan& plan, const Device& culprit, const absl::Status& failure);
  // Makes a fallback that has worked the plan for later computations.
  void Adopt(const Plan& from, const Plan& to, const absl::Status& failure);

 private:
  absl::Status Build(Candidates candidates, NnslDeadline deadline, const Plan*& built);
  void NoteFallback(const absl::Status& failure);

  std::shared_ptr<const Model> model_;
  Candidates candidates_;
  bool named_;
  uint64_t id_;
  uint64_t timeout_ = 0;
  Preparer preparer_;
  bool finished_ = false;
  bool usable_ = false;

  mutable Mutex plans_mutex_;
  std::vector<std::unique_ptr<Plan>> plans_;
  std::map<std::pair<const Plan*, const Device*>, const Plan*> fallbacks_;
  mutable std::optional<DiagnosticFacts> facts_;  // Made when first asked for.
  std::atomic<const Plan*> current_ = nullptr;
  std::atomic<uint64_t> fallback_count_ = 0;

  Mutex idle_mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;  // After the plans, which they refer to.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_COMPILATION_H_
