#include "sl/cache/cache.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "hal/graph/residence.h"
#include "hal/graph/status.h"
#include "hal/host/fork.h"
#include "hal/host/log.h"
#include "sl/cache/digest.h"
#include "sl/cache/provenance.h"

namespace nnsl::sl {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kDefaultMegabytes = 2048;

// A file is "nnsl-KEY.cache", with a dot and six random characters while it is written.
constexpr std::string_view kFilePrefix = "nnsl-";
constexpr size_t kKeyDigits = 32;
constexpr std::string_view kFileSuffix = ".cache";

uint64_t ByteLimit() {
  const char* setting = secure_getenv("NNSL_CACHE_MEGABYTES");
  uint32_t megabytes = kDefaultMegabytes;
  if (setting != nullptr && !absl::SimpleAtoi(setting, &megabytes)) {
    Log(NNSL_LOG_WARNING, "NNSL_CACHE_MEGABYTES=", setting, " is not a number");
    megabytes = kDefaultMegabytes;
  }
  return uint64_t{megabytes} << 20;
}

// The position counts, so that files in the wrong order are a miss.
std::string BlobKey(const std::string& key, size_t index) {
  return Digest().AddText(key).AddNumbers(uint64_t{index}).Value();
}

bool IsOwnFile(std::string_view name) {
  return name.starts_with(kFilePrefix) &&
         name.find_first_not_of("0123456789abcdef", kFilePrefix.size()) ==
             kFilePrefix.size() + kKeyDigits &&
         absl::StrContains(name, kFileSuffix);
}

class FolderCache final : public Cache {
 public:
  explicit FolderCache(fs::path folder) : folder_(std::move(folder)) {}

  bool Suits(const NnslDeviceInfo& device) const override {
    return device.model_cache_files + device.data_cache_files > 0;
  }

  // The digest of large weights in files is itself an entry, so that a hit need not read them.
  std::string DigestConstants(const NnslGraph& graph) override {
    const std::optional<Provenance> provenance = Provenance::Of(graph);
    if (!provenance) return Cache::DigestConstants(graph);
    if (const auto stored = Load(provenance->key(), 1); stored.ok()) {
      const NnslBlob& blob = stored->front().bytes;
      return {static_cast<const char*>(blob.data), blob.length};
    }
    const bool settled = provenance->Settle();
    std::string digest = Cache::DigestConstants(graph);
    if (settled) Save("constants", provenance->key(), {&digest, 1}).IgnoreError();
    return digest;
  }

 private:
  std::string PathOf(const std::string& key) const {
    return folder_ / absl::StrCat(kFilePrefix, absl::BytesToHexString(key), kFileSuffix);
  }

  absl::StatusOr<StoredBlob> Read(const std::string& key, size_t /*index*/) override {
    const Descriptor file(open(PathOf(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file.valid()) return OpFailed(ErrnoText());
    futimens(file.get(), nullptr);  // Its time is that of its last use.
    return ReadBlob(file.get(), key, Access::kMap);
  }

  // A reader sees the old file or the new, and its mapping of the old one stays valid.
  absl::Status Write(const BlobLabel& label, size_t /*index*/, std::string_view blob,
                     uint64_t byte_limit) override {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    const std::string path = PathOf(label.key);
    std::string draft = path + ".XXXXXX";
    const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
    if (!file.valid()) return OpFailed(folder_.string(), ": ", ErrnoText());
    absl::Status status = WriteBlob(file.get(), label, blob, byte_limit);
    if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = OpFailed(ErrnoText());
    if (!status.ok()) unlink(draft.c_str());
    return Annotate(status, folder_.string());
  }

  void Evict(uint64_t byte_limit) override {
    struct File {
      fs::file_time_type used;
      uint64_t size;
      fs::path path;
    };
    std::vector<File> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      if (!IsOwnFile(entry->path().filename().string())) continue;
      const uint64_t size = entry->file_size(error);
      if (!error) files.push_back({entry->last_write_time(error), size, entry->path()});
    }
    std::ranges::sort(files, std::greater(), &File::used);
    uint64_t total = 0;
    for (const File& file : files) {
      total += file.size;
      if (total > byte_limit) fs::remove(file.path, error);
    }
  }

  fs::path folder_;
};

class FileCache final : public Cache {
 public:
  FileCache(std::vector<Descriptor> model_files, std::vector<Descriptor> data_files)
      : model_count_(model_files.size()), files_(std::move(model_files)) {
    std::ranges::move(data_files, std::back_inserter(files_));
  }

  bool Suits(const NnslDeviceInfo& device) const override {
    return !files_.empty() && device.model_cache_files == model_count_ &&
           device.data_cache_files == files_.size() - model_count_;
  }

 private:
  absl::StatusOr<StoredBlob> Read(const std::string& key, size_t index) override {
    const std::lock_guard lock(mutex_);
    return ReadBlob(files_[index].get(), key, Access::kCopy);
  }

  absl::Status Write(const BlobLabel& label, size_t index, std::string_view blob,
                     uint64_t byte_limit) override {
    const std::lock_guard lock(mutex_);
    return WriteBlob(files_[index].get(), label, blob, byte_limit);
  }

  Mutex mutex_;
  size_t model_count_;
  std::vector<Descriptor> files_;
};

}  // namespace

std::unique_ptr<Cache> Cache::InFolder(const std::string& folder) {
  // Programs for new shapes are saved later, when the working directory may be another.
  std::error_code ignored;
  return std::make_unique<FolderCache>(fs::current_path(ignored) / folder);
}

std::unique_ptr<Cache> Cache::InFiles(std::vector<Descriptor> model_files,
                                      std::vector<Descriptor> data_files) {
  return std::make_unique<FileCache>(std::move(model_files), std::move(data_files));
}

std::string Cache::DigestConstants(const NnslGraph& graph) {
  std::string digest = Digest().AddConstants(graph).Value();
  // After a hit, the driver has the weights in its own form.
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    if (operand.value.fd >= 0) UnloadMapped(operand.value.data, operand.value.length);
  }
  return digest;
}

absl::StatusOr<std::vector<StoredBlob>> Cache::Load(const std::string& key, size_t count) {
  std::vector<StoredBlob> blobs(count);
  for (size_t index = 0; index < count; ++index) {
    NNSL_ASSIGN_OR_RETURN(blobs[index], Read(BlobKey(key, index), index));
    if (blobs[index].edition != blobs[0].edition) return OpFailed("its files have two writers");
  }
  return blobs;
}

absl::Status Cache::Save(const std::string& name, const std::string& key,
                         std::span<const std::string> blobs) {
  const uint64_t byte_limit = ByteLimit();
  Digest edition;
  std::vector<std::string> checksums;
  uint64_t total = 0;
  for (const std::string& blob : blobs) {
    edition.AddText(checksums.emplace_back(Checksum(blob)));
    total += blob.size();
  }
  if (total > byte_limit) return OpFailed("its ", total, " bytes exceed NNSL_CACHE_MEGABYTES");
  for (size_t index = 0; index < blobs.size(); ++index) {
    const BlobLabel label = {name, BlobKey(key, index), edition.Value(), checksums[index]};
    NNSL_RETURN_IF_ERROR(Write(label, index, blobs[index], byte_limit));
  }
  Evict(byte_limit);
  return absl::OkStatus();
}

}  // namespace nnsl::sl
