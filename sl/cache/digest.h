// A 128-bit hash of content. It detects accidents, and is no defence against a forger.
#ifndef NNSL_SL_CACHE_DIGEST_H_
#define NNSL_SL_CACHE_DIGEST_H_

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "nnsl/hal.h"

namespace nnsl::sl {

class Digest {
 public:
  Digest();
  Digest(const Digest&) = delete;
  Digest& operator=(const Digest&) = delete;
  ~Digest();

  // The length counts too, so that no two sequences of calls run together.
  Digest& AddBytes(const void* data, size_t length);
  Digest& AddText(std::string_view text) { return AddBytes(text.data(), text.size()); }
  // For much data, which the pool's threads share. The lengths count.
  Digest& AddBlocks(std::span<const std::string_view> blocks);

  template <typename... Numbers>
    requires(... && std::is_arithmetic_v<Numbers>)
  Digest& AddNumbers(Numbers... numbers) {
    std::array<std::byte, (... + sizeof numbers)> packed;
    size_t used = 0;
    ((std::memcpy(&packed[used], &numbers, sizeof numbers), used += sizeof numbers), ...);
    Update(packed.data(), used);
    return *this;
  }

  // All of a graph but the values of its constants.
  Digest& AddStructure(const NnslGraph& graph);
  Digest& AddConstants(const NnslGraph& graph);

  // 16 bytes for what has been added so far.
  std::string Value() const;

 private:
  struct State;

  void Update(const void* data, size_t length);

  std::unique_ptr<State> state_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_CACHE_DIGEST_H_
