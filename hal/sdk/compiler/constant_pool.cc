#include "hal/sdk/compiler/constant_pool.h"

#include <cstring>
#include <exception>
#include <utility>

#include "hal/sdk/driver.h"

namespace nnsl::ir {

size_t ConstantPool::Reserve(size_t bytes, Packer pack) {
  entries_.push_back({bytes_, std::move(pack)});
  bytes_ += (bytes + alignment_ - 1) / alignment_ * alignment_;
  return entries_.back().offset;
}

size_t ConstantPool::ReserveOnce(std::vector<uint64_t> key, size_t bytes, Packer pack) {
  const auto [entry, is_new] = shared_.try_emplace(std::move(key), bytes_);
  if (is_new) Reserve(bytes, std::move(pack));
  return entry->second;
}

size_t ConstantPool::ReserveCopy(const void* data, size_t bytes) {
  return Reserve(bytes, [data, bytes](std::byte* entry) { std::memcpy(entry, data, bytes); });
}

std::vector<uint64_t> ConstantPool::Layout() const {
  std::vector<uint64_t> layout;
  layout.reserve(entries_.size() + 1);
  for (const Entry& entry : entries_) layout.push_back(entry.offset);
  layout.push_back(bytes_);
  return layout;
}

void ConstantPool::Fill(std::byte* block) const {
  // Waking the other threads takes about as long as packing this much.
  constexpr size_t kWorthSharing = size_t{1} << 19;
  if (bytes_ < kWorthSharing) {
    for (const Entry& entry : entries_) entry.pack(block + entry.offset);
    return;
  }
  std::vector<std::exception_ptr> failures(sdk::Host().thread_count());
  sdk::ParallelFor(entries_.size(), [&](size_t index, uint32_t thread) {
    try {
      entries_[index].pack(block + entries_[index].offset);
    } catch (...) {
      failures[thread] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace nnsl::ir
