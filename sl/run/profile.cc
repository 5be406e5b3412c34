#include "sl/run/profile.h"

#include <algorithm>
#include <vector>

#include "hal/host/trace.h"

namespace nnsl::sl {

ProfileRecorder::ProfileRecorder(const Device& device, uint32_t model, const NnslProfiler* profiler)
    : device_(device),
      model_(model),
      profiler_(profiler != nullptr ? *profiler : NnslProfiler{}),
      next_begin_(NowNanoseconds()) {}

void ProfileRecorder::RecordWhole(std::span<const NnslOperation> operations) {
  const uint64_t nanoseconds = NowNanoseconds() - next_begin_;
  std::vector<uint32_t> numbers(operations.size());
  std::ranges::transform(operations, numbers.begin(), &NnslOperation::number);
  RecordStep(this, "program", numbers.data(), static_cast<uint32_t>(numbers.size()), nanoseconds);
}

void ProfileRecorder::RecordStep(void* context, const char* name, const uint32_t* operations,
                                 uint32_t operation_count, uint64_t nanoseconds) {
  auto& self = *static_cast<ProfileRecorder*>(context);
  Trace(name, self.next_begin_, self.next_begin_ + nanoseconds);
  self.next_begin_ += nanoseconds;
  if (self.profiler_.step == nullptr) return;
  const NnslProfileStep step = {&self.device_,   name,       self.model_,
                                operation_count, operations, nanoseconds};
  self.profiler_.step(self.profiler_.context, &step);
}

void ProfileRecorder::RecordCounter(void* context, const char* name, uint64_t value) {
  const auto& self = *static_cast<ProfileRecorder*>(context);
  if (self.profiler_.counter == nullptr) return;
  self.profiler_.counter(self.profiler_.context, &self.device_, name, value);
}

}  // namespace nnsl::sl
