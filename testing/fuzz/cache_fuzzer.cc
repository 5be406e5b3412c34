// Takes an input for a cache file, reads from it, and adds to it. It does so twice: with the bytes
// as they are, and with the header's checksum put right, which no fuzzer could do by chance.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "hal/host/descriptor.h"
#include "sl/cache/container.h"
#include "testing/fuzz/fuzzer.h"

namespace nnsl::fuzz {
namespace {

constexpr uint64_t kByteLimit = 1 << 20;
constexpr size_t kChecksumBytes = 16;
constexpr size_t kFooterBytes = sizeof(uint64_t) + kChecksumBytes;

Descriptor FileOf(std::string_view bytes) {
  Descriptor file(memfd_create("cache", MFD_CLOEXEC));
  Require(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "a file is made");
  return file;
}

std::string WithRightChecksum(std::string file) {
  if (file.size() < kFooterBytes) return file;
  const size_t end = file.size() - kFooterBytes;
  uint64_t length = 0;
  std::memcpy(&length, &file[end], sizeof length);
  if (length > end) return file;
  const std::string checksum = sl::Checksum({&file[end - length], length});
  return file.replace(file.size() - kChecksumBytes, kChecksumBytes, checksum);
}

void ReadAndAdd(std::string_view bytes) {
  const Descriptor file = FileOf(bytes);
  for (const sl::Access access : {sl::Access::kMap, sl::Access::kCopy}) {
    const absl::StatusOr<sl::StoredBlob> blob = sl::ReadBlob(file.get(), "old key", access);
    if (blob.ok()) Touch(blob->bytes.data, blob->bytes.length);
  }
  Require(sl::WriteBlob(file.get(), {"new", "a new key", "2"}, "new", kByteLimit).ok(),
          "any file takes a new blob");
}

}  // namespace

std::vector<std::string> Seeds() {
  const Descriptor file = FileOf("");
  std::vector<std::string> seeds;
  for (const std::string name : {"old", "other"}) {
    Require(sl::WriteBlob(file.get(), {name, name + " key", "1"}, "bytes", kByteLimit).ok(),
            "a seed is written");
    std::string& seed = seeds.emplace_back(kByteLimit, '\0');
    seed.resize(pread(file.get(), seed.data(), seed.size(), 0));
    Require(WithRightChecksum(seed) == seed, "the fuzzer knows the format's checksum");
  }
  return seeds;
}

void Fuzz(std::string_view input) {
  ReadAndAdd(input);
  ReadAndAdd(WithRightChecksum(std::string(input)));
}

}  // namespace nnsl::fuzz
