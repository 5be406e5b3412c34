// Where a compilation keeps its programs between runs of an application. Any number of threads
// and processes may share the files. Every failure is merely a miss.
#ifndef NNSL_SL_CACHE_CACHE_H_
#define NNSL_SL_CACHE_CACHE_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hal/host/descriptor.h"
#include "sl/cache/container.h"

namespace nnsl::sl {

class Cache {
 public:
  // A file for each blob of each program. The least recently used go when the folder holds more of
  // nnsl's files than NNSL_CACHE_MEGABYTES allows.
  static std::unique_ptr<Cache> InFolder(const std::string& folder);
  // The client's files: the nth holds the nth blob of every program.
  static std::unique_ptr<Cache> InFiles(std::vector<Descriptor> model_files,
                                        std::vector<Descriptor> data_files);

  virtual ~Cache() = default;

  // Whether it can hold this device's programs.
  virtual bool Suits(const NnslDeviceInfo& device) const = 0;

  // A digest of the values of the graph's constants.
  virtual std::string DigestConstants(const NnslGraph& graph);

  // The blobs that one Save stored under the key.
  absl::StatusOr<std::vector<StoredBlob>> Load(const std::string& key, size_t count);
  // The name and the key are as in BlobLabel.
  absl::Status Save(const std::string& name, const std::string& key,
                    std::span<const std::string> blobs);

 private:
  virtual absl::StatusOr<StoredBlob> Read(const std::string& key, size_t index) = 0;
  virtual absl::Status Write(const BlobLabel& label, size_t index, std::string_view blob,
                             uint64_t byte_limit) = 0;
  virtual void Evict(uint64_t /*byte_limit*/) {}
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_CACHE_CACHE_H_
