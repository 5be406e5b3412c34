#include "testing/fuzz/fuzzer.h"

#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>

namespace nnsl::fuzz {
namespace {

// libFuzzer's own timeout goes by the wall clock, so a short one would blame inputs on a busy
// machine. This one counts the processor's time.
constexpr itimerval kTimeLimit = {.it_value = {.tv_sec = 2}};
constexpr int kTimeoutStatus = 70;  // As libFuzzer's.

std::string slow_input_file;
std::string_view current_input;

void SaveSlowInput(int) {
  const int file = creat(slow_input_file.c_str(), 0644);
  _exit(write(file, current_input.data(), current_input.size()) < 0 ? 1 : kTimeoutStatus);
}

}  // namespace

void Require(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "this should hold, and does not: " << what << '\n';
  std::abort();
}

void Touch(const void* data, size_t length) {
  for (const char& byte : std::span(static_cast<const char*>(data), length)) {
    [[maybe_unused]] const volatile char read = byte;
  }
}

}  // namespace nnsl::fuzz

// Writes the seeds to the folder that NNSL_FUZZ_SEEDS names. The variable is then removed, so that
// libFuzzer's workers do not write them again. If NNSL_FUZZ_SLOW is set, an input that passes the
// time limit ends its process, and is saved in a file whose name begins so.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* prefix = std::getenv("NNSL_FUZZ_SLOW");
  if (prefix != nullptr) nnsl::fuzz::slow_input_file = prefix + std::to_string(getpid());
  std::signal(SIGPROF, prefix != nullptr ? nnsl::fuzz::SaveSlowInput : SIG_IGN);

  const char* folder = std::getenv("NNSL_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : nnsl::fuzz::Seeds()) {
    std::ofstream(std::string(folder) + "/seed-" + std::to_string(number++)) << seed;
  }
  return unsetenv("NNSL_FUZZ_SEEDS");
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr itimerval kNoLimit = {};
  nnsl::fuzz::current_input = {reinterpret_cast<const char*>(data), size};
  setitimer(ITIMER_PROF, &nnsl::fuzz::kTimeLimit, nullptr);
  nnsl::fuzz::Fuzz(nnsl::fuzz::current_input);
  setitimer(ITIMER_PROF, &kNoLimit, nullptr);
  return 0;
}
