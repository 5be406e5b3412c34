#include "sl/cache/container.h"

#include <endian.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "hal/graph/status.h"
#include "hal/host/descriptor.h"
#include "sl/cache/container.pb.h"
#include "sl/cache/digest.h"
#include "sl/memory/aligned_bytes.h"
#include "sl/memory/mapping.h"

namespace nnsl::sl {
namespace {

constexpr uint64_t kBlobAlignment = 4096;
constexpr uint64_t kBytesWorthMapping = uint64_t{8} << 10;
constexpr int kMaxEntries = 4096;
constexpr uint64_t kMaxHeaderBytes = uint64_t{1} << 20;

struct Footer {
  uint64_t header_length;
  char header_checksum[16];
};

// Repeats pread or pwrite until all the bytes have moved.
template <typename Function, typename Byte>
absl::Status Transfer(Function function, int fd, Byte* data, size_t length, uint64_t offset) {
  for (size_t done = 0; done < length;) {
    const ssize_t moved =
        function(fd, data + done, length - done, static_cast<off_t>(offset + done));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return OpFailed(moved == 0 ? "the file ends early" : ErrnoText());
    done += moved;
  }
  return absl::OkStatus();
}

// Every entry of the result lies within the file.
absl::StatusOr<cache::Header> ReadHeader(int fd) {
  struct stat file;
  if (fstat(fd, &file) != 0) return OpFailed(ErrnoText());
  Footer footer;
  if (std::cmp_less(file.st_size, sizeof footer)) return OpFailed("the file is empty");
  const uint64_t end = file.st_size - sizeof footer;
  NNSL_RETURN_IF_ERROR(Transfer(pread, fd, reinterpret_cast<char*>(&footer), sizeof footer, end));

  const auto damaged = [] { return OpFailed("the file has no valid header"); };
  const uint64_t length = le64toh(footer.header_length);
  if (length > std::min(end, kMaxHeaderBytes)) return damaged();
  std::string text(length, '\0');
  NNSL_RETURN_IF_ERROR(Transfer(pread, fd, text.data(), length, end - length));
  cache::Header header;
  if (!std::ranges::equal(Checksum(text), footer.header_checksum) ||
      !header.ParseFromString(text)) {
    return damaged();
  }
  for (const cache::Entry& entry : header.entries()) {
    if (entry.offset() % kBlobAlignment != 0 || entry.offset() > end ||
        entry.length() > end - entry.offset()) {
      return damaged();
    }
  }
  return header;
}

absl::Status WriteHeader(int fd, const cache::Header& header, uint64_t offset) {
  std::string text = header.SerializeAsString();
  Footer footer = {.header_length = htole64(text.size())};
  std::ranges::copy(Checksum(text), footer.header_checksum);
  text.append(reinterpret_cast<const char*>(&footer), sizeof footer);
  return Transfer(pwrite, fd, text.data(), text.size(), offset);
}

absl::StatusOr<StoredBlob> Load(int fd, const cache::Entry& entry, Access access) {
  if (access == Access::kMap && entry.length() >= kBytesWorthMapping) {
    NNSL_ASSIGN_OR_RETURN(const std::shared_ptr<const Mapping> mapping,
                          Mapping::OfFile(fd, entry.offset(), entry.length(), PROT_READ));
    return StoredBlob{{mapping->whole().data, entry.length()}, entry.edition(), mapping};
  }
  const auto copy = std::make_shared<AlignedBytes>();
  auto* data = static_cast<char*>(copy->Reserve(entry.length()).data);
  NNSL_RETURN_IF_ERROR(Transfer(pread, fd, data, entry.length(), entry.offset()));
  return StoredBlob{{data, entry.length()}, entry.edition(), copy};
}

uint64_t NextOffset(const cache::Header& header) {
  if (header.entries().empty()) return 0;
  const cache::Entry& last = *header.entries().rbegin();
  return (last.offset() + last.length() + kBlobAlignment - 1) / kBlobAlignment * kBlobAlignment;
}

}  // namespace

// The format's name is part of every checksum, so that no other format's file can pass.
std::string Checksum(std::string_view bytes) {
  return Digest().AddText("nnsl cache 1").AddBlocks({&bytes, 1}).Value();
}

absl::StatusOr<StoredBlob> ReadBlob(int fd, std::string_view key, Access access) {
  NNSL_ASSIGN_OR_RETURN(const cache::Header header, ReadHeader(fd));
  for (const cache::Entry& entry : header.entries()) {
    if (entry.key() != key) continue;
    NNSL_ASSIGN_OR_RETURN(StoredBlob blob, Load(fd, entry, access));
    const std::string_view bytes(static_cast<const char*>(blob.bytes.data), blob.bytes.length);
    if (Checksum(bytes) == entry.checksum()) return blob;
    return OpFailed("a blob does not match its checksum");
  }
  return OpFailed("the file holds other programs");
}

absl::Status WriteBlob(int fd, const BlobLabel& label, std::string_view bytes,
                       uint64_t byte_limit) {
  cache::Header header = ReadHeader(fd).value_or(cache::Header());
  const auto has_name = [&](const cache::Entry& entry) { return entry.name() == label.name; };
  if (std::ranges::any_of(header.entries(), has_name) || header.entries_size() >= kMaxEntries ||
      NextOffset(header) + bytes.size() > byte_limit) {
    header.Clear();
  }
  const uint64_t offset = NextOffset(header);
  cache::Entry& entry = *header.add_entries();
  entry.set_name(label.name);
  entry.set_key(label.key);
  entry.set_edition(label.edition);
  entry.set_checksum(label.checksum);
  entry.set_offset(offset);
  entry.set_length(bytes.size());
  if (ftruncate(fd, static_cast<off_t>(offset)) != 0) return OpFailed(ErrnoText());
  NNSL_RETURN_IF_ERROR(Transfer(pwrite, fd, bytes.data(), bytes.size(), offset));
  return WriteHeader(fd, header, offset + bytes.size());
}

}  // namespace nnsl::sl
