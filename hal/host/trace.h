// The trace that NNSL_TRACE asks for, in the JSON format that Perfetto and Chrome read.
//
// The file is complete after every span, so a crash loses nothing. Processes that trace to one file
// at the same time, as a client and its isolated drivers do, share it.
#ifndef NNSL_HAL_HOST_TRACE_H_
#define NNSL_HAL_HOST_TRACE_H_

#include <cstdint>
#include <string_view>

#include "hal/host/clock.h"

namespace nnsl {

bool IsTracing();

// Records a span of the calling thread, if there is a trace.
void Trace(std::string_view name, uint64_t begin, uint64_t end) noexcept;

// Records its own lifetime. The name must outlive it.
class TraceSpan {
 public:
  explicit TraceSpan(std::string_view name)
      : name_(name), begin_(IsTracing() ? NowNanoseconds() : 0) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan() {
    if (begin_ != 0) Trace(name_, begin_, NowNanoseconds());
  }

 private:
  std::string_view name_;
  uint64_t begin_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_TRACE_H_
