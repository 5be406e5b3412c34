#include "testing/end_to_end/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<uint64_t> count = 0;
std::atomic<uint64_t> refusals_begin = 0;
std::atomic<uint64_t> refusals_end = 0;

void* Allocate(size_t size, size_t alignment) {
  // Relaxed, so that it hides no race from a sanitizer.
  const uint64_t number = count.fetch_add(1, std::memory_order_relaxed);
  if (number < refusals_end.load(std::memory_order_relaxed) && number >= refusals_begin) {
    throw std::bad_alloc();
  }
  void* data = nullptr;
  if (posix_memalign(&data, std::max(alignment, sizeof data), size) != 0) throw std::bad_alloc();
  return data;
}

}  // namespace

namespace nnsl::testing {

uint64_t AllocationCount() { return count; }

Shortage::Shortage(uint64_t granted, uint64_t refused) : first_refused_(count + granted) {
  refusals_begin = first_refused_;
  refusals_end = first_refused_ + refused;
}

Shortage::~Shortage() { refusals_end = 0; }

}  // namespace nnsl::testing

void* operator new(size_t size) { return Allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return Allocate(size, static_cast<size_t>(alignment));
}
void* operator new(size_t size, const std::nothrow_t&) noexcept try {
  return operator new(size);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept try {
  return operator new(size, alignment);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, size_t) noexcept { std::free(data); }
void operator delete(void* data, std::align_val_t) noexcept { std::free(data); }
void operator delete(void* data, size_t, std::align_val_t) noexcept { std::free(data); }

// The C++ library's forms for arrays would call the ones above, but a sanitizer's would not.
void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
void operator delete[](void* data) noexcept { std::free(data); }
void operator delete[](void* data, size_t) noexcept { std::free(data); }
