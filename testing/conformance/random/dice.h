// Seeded random choices. Unlike <random>'s distributions, they are the same with every library.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_DICE_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_DICE_H_

#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <utility>
#include <vector>

namespace nnsl::conformance {

class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  // The SplitMix64 sequence.
  uint64_t Bits() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Both ends are included. An empty range gives `low`.
  int Between(int low, int high) {
    return high <= low ? low : low + static_cast<int>(Bits() % (high - low + 1));
  }
  double Real(double low, double high) {
    return low + (high - low) * static_cast<double>(Bits() >> 11) * 0x1p-53;
  }
  bool Chance(double probability) { return Real(0, 1) < probability; }

  template <typename Value>
  Value Pick(std::initializer_list<Value> values) {
    return values.begin()[Bits() % values.size()];
  }

  // The numbers below `count`, shuffled.
  std::vector<int32_t> Permutation(int count) {
    std::vector<int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = count - 1; i > 0; --i) std::swap(order[i], order[Between(0, i)]);
    return order;
  }

 private:
  uint64_t state_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_DICE_H_
