#include "testing/fuzz/fuzzer.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>

namespace nnsl::fuzz {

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
// libFuzzer's workers do not write them again.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* folder = std::getenv("NNSL_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : nnsl::fuzz::Seeds()) {
    std::ofstream(std::string(folder) + "/seed-" + std::to_string(number++)) << seed;
  }
  return unsetenv("NNSL_FUZZ_SEEDS");
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nnsl::fuzz::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
