#include "testing/conformance/rules/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace nnsl::conformance {
namespace {

constexpr std::byte kPattern{0xC5};

}  // namespace

void GuardedBuffer::Unmap::operator()(std::byte* mapping) const { munmap(mapping, length); }

GuardedBuffer::GuardedBuffer(size_t length, size_t element_bytes, Placement placement) {
  const size_t page = getpagesize();
  const size_t room = (length / page + 3) * page;
  void* mapping = mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(mapping), Unmap{room + 2 * page}};
  accessible_ = {mapping_.get() + page, room};
  if (mprotect(accessible_.data(), room, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  std::ranges::fill(accessible_, kPattern);

  size_t offset = page;
  if (placement == Placement::kMisaligned) offset += element_bytes;
  if (placement == Placement::kAtStart) offset = 0;
  if (placement == Placement::kAtEnd) offset = room - length;
  bytes_ = accessible_.subspan(offset, length);
}

bool GuardedBuffer::MarginsAreIntact() const {
  const auto is_intact = [](std::span<const std::byte> margin) {
    return std::ranges::count(margin, kPattern) == std::ssize(margin);
  };
  const size_t offset = bytes_.data() - accessible_.data();
  return is_intact(accessible_.first(offset)) &&
         is_intact(accessible_.subspan(offset + bytes_.size()));
}

}  // namespace nnsl::conformance
