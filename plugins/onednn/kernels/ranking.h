// Puts values in order together with their positions, as single integers.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

namespace nnsl::cpu {

// An integer that orders as the value does. The two zeros are equal, and NaN is below all else.
inline int32_t OrderOf(int32_t value) { return value; }
inline int32_t OrderOf(float value) {
  const auto bits = std::bit_cast<int32_t>(value);
  if (std::isnan(value)) return INT32_MIN;
  return bits < 0 ? INT32_MIN - bits : bits;
}

// Orders by value, and then by `tie`.
using Rank = int64_t;

template <typename Value>
Rank RankOf(Value value, uint32_t tie) {
  return (Rank{OrderOf(value)} << 32) + tie;
}
inline uint32_t TieOf(Rank rank) { return static_cast<uint32_t>(rank); }

// For each of some searches: how many of the positions [0, count) pass its test, where those that
// pass come first. passes(search, position) is as good as random, so nothing branches on it, and
// the searches go in step so that none waits for its loads.
template <typename Test>
void CountLeading(int64_t count, const Test& passes, std::span<int64_t> results) {
  std::ranges::fill(results, 0);
  for (; count > 0; count /= 2) {
    const int64_t step = count - count / 2;
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] += step & -int64_t{passes(i, results[i] + step - 1)};
    }
  }
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_
