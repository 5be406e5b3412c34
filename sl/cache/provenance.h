// Which files a graph's constants lie in. While those do not change, that stands for the values,
// which spares reading large weights only to hash them.
#ifndef NNSL_SL_CACHE_PROVENANCE_H_
#define NNSL_SL_CACHE_PROVENANCE_H_

#include <optional>
#include <string>
#include <vector>

#include "nnsl/hal.h"

namespace nnsl::sl {

class Provenance {
 public:
  // Nothing, unless enough of the constants are in files whose times would show any change.
  static std::optional<Provenance> Of(const NnslGraph& graph);

  // A digest of those files' identities and times, and of the values of the other constants.
  const std::string& key() const { return key_; }

  // After this has succeeded, the values cannot change without the key changing.
  bool Settle() const;

 private:
  std::string key_;
  std::vector<int> files_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_CACHE_PROVENANCE_H_
