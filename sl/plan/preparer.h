// Turning graphs into programs for one compilation, through its cache if it has one.
#ifndef NNSL_SL_PLAN_PREPARER_H_
#define NNSL_SL_PLAN_PREPARER_H_

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sl/cache/cache.h"
#include "sl/device/device.h"
#include "sl/plan/attributes.h"

namespace nnsl::sl {

// Owns a driver's program, and the cached bytes that it may point into.
class Program {
 public:
  // Calls the driver's prepare or restore. The owner is allocated first, so that no program is lost
  // for want of one.
  template <typename Function, typename... Arguments>
  static absl::StatusOr<std::unique_ptr<Program>> Make(const Device& device,
                                                       std::vector<StoredBlob> blobs,
                                                       Function function, Arguments... arguments) {
    std::unique_ptr<Program> program(new Program(device, std::move(blobs)));
    NnslProgram* handle = nullptr;
    NNSL_RETURN_IF_ERROR(device.Call(function, device.handle(), arguments..., &handle));
    program->handle_ = handle;
    return program;
  }

  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (handle_) device_.driver().release(*handle_);
  }

  NnslProgram* handle() const { return *handle_; }

 private:
  Program(const Device& device, std::vector<StoredBlob> blobs)
      : device_(device), blobs_(std::move(blobs)) {}

  const Device& device_;
  std::optional<NnslProgram*> handle_;  // Null is as good a handle as any.
  std::vector<StoredBlob> blobs_;
};

// Its settings are made before the first Prepare. Any number of threads may then call that.
class Preparer {
 public:
  struct Settings {
    int32_t preference = ANEURALNETWORKS_PREFER_FAST_SINGLE_ANSWER;
    int32_t priority = ANEURALNETWORKS_PRIORITY_DEFAULT;
    Attributes attributes;
    std::unique_ptr<Cache> cache;
    std::string token;
  };
  struct Counters {
    std::atomic<uint64_t> prepares;
    std::atomic<uint64_t> cache_hits;
    std::atomic<uint64_t> cache_writes;
  };

  Settings& settings() { return settings_; }
  const Settings& settings() const { return settings_; }
  const Counters& counters() const { return counters_; }

  // `name` tells the graph from the compilation's others. The graph must outlive the program.
  absl::StatusOr<std::unique_ptr<Program>> Prepare(const Device& device, const NnslGraph& graph,
                                                   std::string_view name, NnslDeadline deadline);

 private:
  std::string CacheKey(const Device& device, const NnslGraph& graph) const;
  absl::StatusOr<std::unique_ptr<Program>> Restore(const Device& device, const NnslGraph& graph,
                                                   const NnslPrepareOptions& options,
                                                   const std::string& key);
  absl::Status Save(const Device& device, const Program& program, std::string_view name,
                    const std::string& key);

  Settings settings_;
  Counters counters_ = {};
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_PREPARER_H_
