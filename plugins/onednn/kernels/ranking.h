// Puts values in order together with their positions, as single integers.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_

#include <bit>
#include <cmath>
#include <cstdint>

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

// How many of the positions [0, count) pass a test, where those that pass come first. Unlike the
// standard searches it does not branch on the data, which is as good as random.
template <typename Test>
int64_t CountLeading(int64_t count, const Test& passes) {
  if (count == 0) return 0;
  int64_t first = 0;
  for (; count > 1; count -= count / 2) first += count / 2 & -int64_t{passes(first + count / 2)};
  return first + int64_t{passes(first)};
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_
