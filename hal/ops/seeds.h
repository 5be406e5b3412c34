// The random numbers behind RANDOM_MULTINOMIAL.
#ifndef NNSL_HAL_OPS_SEEDS_H_
#define NNSL_HAL_OPS_SEEDS_H_

#include <cstdint>
#include <random>

namespace nnsl {

// The same seeds give the same numbers everywhere, which <random>'s distributions would not. Two
// zeros give new ones each time.
class SeededPoints {
 public:
  SeededPoints(uint32_t first, uint32_t second)
      : generator_((first | second) != 0 ? uint64_t{first} << 32 | second
                                         : std::random_device()()) {}

  // In [0, 1).
  double Next() { return static_cast<double>(static_cast<int64_t>(generator_() >> 11)) * 0x1p-53; }

 private:
  std::mt19937_64 generator_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_SEEDS_H_
