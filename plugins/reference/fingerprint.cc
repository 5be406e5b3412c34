#include "plugins/reference/fingerprint.h"

#include <bit>
#include <cstring>
#include <utility>

namespace nnsl::reference {
namespace {

using std::rotr;

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime2 = 0x9ae16a3b2f90404f;
constexpr size_t kBlock = 64;

template <typename Word = uint64_t>
uint64_t Load(const std::byte* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

uint64_t Fold(uint64_t x) { return x ^ x >> 47; }

uint64_t Mix(uint64_t u, uint64_t v, uint64_t factor) {
  return Fold((v ^ Fold((u ^ v) * factor)) * factor) * factor;
}

struct Pair {
  uint64_t first, second;
};

// Four words stirred into two. `lead` joins the second word.
Pair Stir(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t lead) {
  return {rotr(a + b, 43) + rotr(c, 30) + d, a + rotr(b + lead, 18) + c};
}

uint64_t HashShort(const std::byte* begin, const std::byte* end) {
  const uint64_t length = end - begin;
  const uint64_t factor = kPrime2 + 2 * length;
  if (length < 8)
    return Mix(length + (Load<uint32_t>(begin) << 3), Load<uint32_t>(end - 4), factor);
  if (length <= 16) {
    const uint64_t a = Load(begin) + kPrime2;
    const uint64_t b = Load(end - 8);
    return Mix(rotr(b, 37) * factor + a, (rotr(a, 25) + b) * factor, factor);
  }
  const uint64_t a = Load(begin) * (length <= 32 ? kPrime1 : kPrime2);
  const Pair outer =
      Stir(a, Load(begin + 8), Load(end - 8) * factor, Load(end - 16) * kPrime2, kPrime2);
  const uint64_t hash = Mix(outer.first, outer.second, factor);
  if (length <= 32) return hash;
  const Pair inner =
      Stir(Load(begin + 16) * factor, Load(begin + 24), (outer.first + Load(end - 32)) * factor,
           (hash + Load(end - 24)) * factor, a);
  return Mix(inner.first, inner.second, factor);
}

// Mixes 32 bytes with two seeds.
Pair Absorb(const std::byte* at, uint64_t a, uint64_t b) {
  const uint64_t head = a + Load(at);
  const uint64_t sum = head + Load(at + 8) + Load(at + 16);
  return {sum + Load(at + 24), rotr(b + head + Load(at + 24), 21) + rotr(sum, 44) + head};
}

struct LongState {
  uint64_t x, y, z;
  Pair v, w;

  void Consume(const std::byte* block, uint64_t factor, uint64_t weight) {
    x = (rotr(x + y + v.first + Load(block + 8), 37) * factor) ^ (w.second * weight);
    y = rotr(y + v.second + Load(block + 48), 42) * factor + v.first * weight + Load(block + 40);
    z = rotr(z + w.first, 33) * factor;
    v = Absorb(block, v.second * factor, x + w.first);
    w = Absorb(block + 32, z + w.second, y + Load(block + 16));
    std::swap(x, z);
  }
};

// The last block is the key's last 64 bytes, so it may overlap the one before.
uint64_t HashLong(const std::byte* begin, const std::byte* end) {
  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kY = kSeed * kPrime1 + 113;
  LongState s = {kSeed * kPrime2 + Load(begin), kY, Fold(kY * kPrime2 + 113) * kPrime2};
  const std::byte* block = begin;
  for (; static_cast<size_t>(end - block) > kBlock; block += kBlock) s.Consume(block, kPrime1, 1);
  const uint64_t factor = kPrime1 + ((s.z & 0xff) << 1);
  s.w.first += end - block - 1;
  s.v.first += s.w.first;
  s.w.first += s.v.first;
  s.Consume(end - kBlock, factor, 9);
  return Mix(Mix(s.v.first, s.w.first, factor) + Fold(s.y) * kPrime0 + s.z,
             Mix(s.v.second, s.w.second, factor) + s.x, factor);
}

}  // namespace

uint64_t Fingerprint64(std::span<const std::byte> key) {
  return (key.size() <= kBlock ? HashShort : HashLong)(key.data(), key.data() + key.size());
}

}  // namespace nnsl::reference
