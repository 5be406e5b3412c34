// Zeroed memory for weights and activations.
#ifndef NNSL_PLUGINS_ONEDNN_PAGES_H_
#define NNSL_PLUGINS_ONEDNN_PAGES_H_

#include <cstddef>
#include <memory>

namespace nnsl::cpu {

// Aligned to kVectorBytes. A large block is on huge pages where the system grants them: they spare
// page faults and TLB misses, and spread evenly over a cache that is indexed by physical address.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes);  // Throws std::bad_alloc.

  std::byte* data() const { return data_; }

 private:
  std::shared_ptr<void> owner_;
  std::byte* data_ = nullptr;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_PAGES_H_
