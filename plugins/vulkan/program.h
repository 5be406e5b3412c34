// The HAL's program: every way to run an executable.
#ifndef NNSL_PLUGINS_VULKAN_PROGRAM_H_
#define NNSL_PLUGINS_VULKAN_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/executable.h"
#include "plugins/vulkan/frame.h"
#include "plugins/vulkan/scheduler.h"

namespace nnsl::vulkan {

class Program : public sdk::Program {
 public:
  Program(Executable executable, Scheduler& scheduler)
      : executable_(std::move(executable)), frames_(executable_), scheduler_(scheduler) {}

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override;
  absl::Status Save(const NnslCacheWriter& writer) override;
  absl::StatusOr<sdk::StartedJob> Start(const NnslRequest& request,
                                        std::span<const int32_t> dependencies,
                                        uint64_t timeout) override;
  absl::StatusOr<std::unique_ptr<sdk::Binding>> Bind(const NnslRequest& request) override;
  absl::Status Profile(const NnslRequest& request, NnslReport& report,
                       const NnslProfileWriter& writer) override;

 private:
  Executable executable_;
  FramePool frames_;
  Scheduler& scheduler_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_PROGRAM_H_
