// The format of a cache file, which holds one blob for each of any number of programs:
//
//   blob, blob, ...   each at a multiple of 4096
//   header            a Header of container.proto, written last
//   footer            the header's length (8 bytes, little-endian) and checksum (16)
//
// A file that was cut short, overwritten or never finished has no valid header, and so is empty.
#ifndef NNSL_SL_CACHE_CONTAINER_H_
#define NNSL_SL_CACHE_CONTAINER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nnsl/hal.h"

namespace nnsl::sl {

struct BlobLabel {
  std::string name;     // Which program of a model it is. A file has one blob of each name.
  std::string key;      // A digest of everything that the program depends on.
  std::string edition;  // Alike in the blobs that one call of save wrote.
  std::string checksum;
};

struct StoredBlob {
  NnslBlob bytes = {};
  std::string edition;
  std::shared_ptr<const void> owner;  // Keeps the bytes valid.
};

std::string Checksum(std::string_view bytes);

// Mapping is faster for a large blob, but only for a file that is replaced and never rewritten.
enum class Access { kMap, kCopy };

// Finds the blob with that key, and verifies its checksum.
absl::StatusOr<StoredBlob> ReadBlob(int fd, std::string_view key, Access access);

// Adds a blob. The file starts over if it has one of that name, which shows that it is stale, or if
// it would outgrow `byte_limit`.
absl::Status WriteBlob(int fd, const BlobLabel& label, std::string_view bytes, uint64_t byte_limit);

}  // namespace nnsl::sl

#endif  // NNSL_SL_CACHE_CONTAINER_H_
