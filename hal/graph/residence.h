// Keeps weights that have been read once from counting as the process's memory.
#ifndef NNSL_HAL_GRAPH_RESIDENCE_H_
#define NNSL_HAL_GRAPH_RESIDENCE_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>

namespace nnsl {

// Gives back the whole pages among some bytes of a file's shared mapping. They stay readable.
inline void UnloadMapped(const void* data, size_t length) {
  constexpr size_t kWorthACall = size_t{1} << 16;
  if (length < kWorthACall) return;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* first = const_cast<void*>(data);
  if (std::align(page, page, first, length) != nullptr)
    madvise(first, length / page * page, MADV_DONTNEED);
}

}  // namespace nnsl

#endif  // NNSL_HAL_GRAPH_RESIDENCE_H_
