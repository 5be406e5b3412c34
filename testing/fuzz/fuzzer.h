// What each fuzzer defines. fuzzer.cc hands it to libFuzzer.
#ifndef NNSL_TESTING_FUZZ_FUZZER_H_
#define NNSL_TESTING_FUZZ_FUZZER_H_

#include <string>
#include <string_view>
#include <vector>

namespace nnsl::fuzz {

// Valid inputs to start from.
std::vector<std::string> Seeds();

// Any input may be refused. It must not make a sanitizer report, or a Require fail.
void Fuzz(std::string_view input);

// Aborts unless the condition holds.
void Require(bool condition, std::string_view what);

// Reads each byte, so that AddressSanitizer sees whether all are there.
void Touch(const void* data, size_t length);

}  // namespace nnsl::fuzz

#endif  // NNSL_TESTING_FUZZ_FUZZER_H_
