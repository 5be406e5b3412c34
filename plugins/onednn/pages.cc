#include "plugins/onednn/pages.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

Pages::Pages(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= kHugePage / 8;
  const size_t alignment = huge ? kHugePage : kVectorBytes;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  size_t room = bytes + alignment;
  void* block =
      huge ? mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
           : std::calloc(room, 1);
  if (block == nullptr || block == MAP_FAILED) throw std::bad_alloc();
  owner_.reset(block, [huge, room](void* owned) {
    huge ? static_cast<void>(munmap(owned, room)) : std::free(owned);
  });
  data_ = static_cast<std::byte*>(std::align(alignment, bytes, block, room));
  if (huge) madvise(data_, bytes, MADV_HUGEPAGE);
}

}  // namespace nnsl::cpu
