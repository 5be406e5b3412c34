// A program's packed constants, in one block that a compilation cache can hold.
#ifndef NNSL_HAL_SDK_COMPILER_CONSTANT_POOL_H_
#define NNSL_HAL_SDK_COMPILER_CONSTANT_POOL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace nnsl::ir {

// A compiler reserves an entry for each thing that it will pack, and gets offsets to build its plan
// with. Afterwards it either fills a block, or takes one that an equal pool filled before, and then
// no packing runs at all.
class ConstantPool {
 public:
  // Writes an entry into bytes that are zero. Packers may run at once.
  using Packer = std::function<void(std::byte* entry)>;

  explicit ConstantPool(size_t alignment = 64) : alignment_(alignment) {}

  // Returns the entry's offset in the block. Entries lie in the order of these calls.
  size_t Reserve(size_t bytes, Packer pack);
  // The same, except that calls with equal keys share one entry. A key holds all that the entry's
  // bytes depend on.
  size_t ReserveOnce(std::vector<uint64_t> key, size_t bytes, Packer pack);
  // An entry that is a plain copy. `data` must stay valid until Fill.
  size_t ReserveCopy(const void* data, size_t bytes);

  size_t bytes() const { return bytes_; }

  // The entries' offsets, and then bytes(). A saved block fits a pool with an equal layout.
  std::vector<uint64_t> Layout() const;

  // Packs every entry into `block`, which is bytes() of zeros, on the host's thread pool. If
  // packers throw, so does this.
  void Fill(std::byte* block) const;

 private:
  struct Entry {
    size_t offset;
    Packer pack;
  };

  size_t alignment_;
  size_t bytes_ = 0;
  std::vector<Entry> entries_;
  std::map<std::vector<uint64_t>, size_t> shared_;
};

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_CONSTANT_POOL_H_
