#include "sl/cache/provenance.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <map>

#include "sl/cache/digest.h"

namespace nnsl::sl {
namespace {

// Less is hashed about as soon as its digest is looked up.
constexpr size_t kBytesWorthSkipping = size_t{1} << 20;

// File systems in memory, in images, over others or on a network miss writes or make times up.
constexpr auto kReliableSystems =
    std::to_array<uint32_t>({EXT4_SUPER_MAGIC, 0x58465342 /* XFS */, BTRFS_SUPER_MAGIC});

// No program can choose a file's time of change, but a builder of disk images can, and gives whole
// seconds. A recent time might be that of the next change too, or of a write that is under way.
bool IsTelling(const timespec& changed) {
  using std::chrono::system_clock;
  const auto time =
      system_clock::from_time_t(changed.tv_sec) + std::chrono::nanoseconds(changed.tv_nsec);
  return changed.tv_nsec != 0 && system_clock::now() - time >= std::chrono::seconds(1);
}

std::optional<std::string> StampOf(int fd) {
  struct stat file;
  struct statfs system;
  if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || !IsTelling(file.st_ctim) ||
      fstatfs(fd, &system) != 0 ||
      std::ranges::count(kReliableSystems, static_cast<uint32_t>(system.f_type)) == 0) {
    return std::nullopt;
  }
  return Digest()
      .AddNumbers(file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec)
      .Value();
}

}  // namespace

std::optional<Provenance> Provenance::Of(const NnslGraph& graph) {
  Provenance provenance;
  std::map<int, std::optional<std::string>> stamps;
  Digest digest;
  std::vector<std::string_view> others;
  size_t skipped = 0;
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    const NnslMemory& value = operand.value;
    if (value.length > 0 && value.fd >= 0) {
      const auto [stamp, is_new] = stamps.try_emplace(value.fd);
      if (is_new) stamp->second = StampOf(value.fd);
      if (stamp->second) {
        if (is_new) provenance.files_.push_back(value.fd);
        digest.AddNumbers(others.size(), value.fd_offset, value.length).AddText(*stamp->second);
        skipped += value.length;
        continue;
      }
    }
    others.emplace_back(static_cast<const char*>(value.data), value.length);
  }
  if (skipped < kBytesWorthSkipping) return std::nullopt;
  provenance.key_ = digest.AddBlocks(others).Value();
  return provenance;
}

// A write through a mapping sets the file's time only if its page was clean.
bool Provenance::Settle() const {
  constexpr unsigned kCleanAll =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  return std::ranges::all_of(files_,
                             [](int fd) { return sync_file_range(fd, 0, 0, kCleanAll) == 0; });
}

}  // namespace nnsl::sl
