#include "hal/host/trace.h"

#include <sys/file.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>

#include "hal/host/descriptor.h"
#include "hal/host/fork.h"
#include "hal/host/log.h"

namespace nnsl {
namespace {

constexpr std::string_view kHead = "{\"traceEvents\":[";
constexpr std::string_view kTail = "\n]}\n";

bool Write(int file, std::string_view text, off_t offset) {
  return pwrite(file, text.data(), text.size(), offset) == std::ssize(text);
}

// Every tracing process holds a shared flock, so one that can lock alone starts the file anew.
int OpenTrace() {
  const char* path = secure_getenv("NNSL_TRACE");
  if (path == nullptr || *path == '\0') return -1;
  Descriptor file(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  bool usable = file.valid();
  if (usable && flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    usable = ftruncate(file.get(), 0) == 0 && Write(file.get(), absl::StrCat(kHead, kTail), 0);
  }
  if (!usable) {
    Log(NNSL_LOG_WARNING, "cannot write NNSL_TRACE=", path, ": ", ErrnoText());
    return -1;
  }
  flock(file.get(), LOCK_SH);
  return file.Release();
}

int TraceFile() {
  static const int file = OpenTrace();
  return file;
}

// `entry` begins with a comma and ends with the tail, and replaces the old tail.
void Append(int file, std::string_view entry) {
  static Mutex mutex;  // A record lock excludes only other processes.
  const std::lock_guard lock(mutex);
  struct flock whole_file = {.l_type = F_WRLCK};
  fcntl(file, F_SETLKW, &whole_file);
  const off_t offset = lseek(file, 0, SEEK_END) - std::ssize(kTail);
  Write(file, entry.substr(offset == std::ssize(kHead) ? 1 : 0), offset);
  whole_file.l_type = F_UNLCK;
  fcntl(file, F_SETLK, &whole_file);
}

double Microseconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

}  // namespace

bool IsTracing() { return TraceFile() >= 0; }

void Trace(std::string_view name, uint64_t begin, uint64_t end) noexcept try {
  if (!IsTracing()) return;
  const nlohmann::json event = {
      {"name", name},
      {"ph", "X"},
      {"ts", Microseconds(begin)},
      {"dur", Microseconds(end - begin)},
      {"pid", getpid()},
      {"tid", syscall(SYS_gettid)},
  };
  const std::string text = event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  Append(TraceFile(), absl::StrCat(",\n", text, kTail));
} catch (...) {  // NOLINT(bugprone-empty-catch): a span is not worth failing its work for.
}

}  // namespace nnsl
