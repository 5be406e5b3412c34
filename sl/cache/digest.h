// A 128-bit hash of content. It detects accidents, and is no defence against a forger.
#ifndef NNSL_SL_CACHE_DIGEST_H_
#define NNSL_SL_CACHE_DIGEST_H_

#include <cstddef>
#include <memory>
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

  template <typename... Numbers>
    requires(... && std::is_arithmetic_v<Numbers>)
  Digest& AddNumbers(Numbers... numbers) {
    (Update(&numbers, sizeof numbers), ...);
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
