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

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_RANKING_H_
