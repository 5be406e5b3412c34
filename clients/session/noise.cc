#include "clients/session/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace nnsl::session {
namespace {

uint32_t Low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t High(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

// The lowest `count` bits, as a fraction in [0, 1).
float Fraction(uint64_t bits, int count) {
  const double exact = std::ldexp(static_cast<double>(bits % (uint64_t{1} << count)), -count);
  return std::min(static_cast<float>(exact), std::nextafter(1.0f, 0.0f));
}

// The number at that index among those that a block gives.
float NumberFrom(tflite::Noise::Kind kind, const std::array<uint32_t, 4>& block, size_t index) {
  constexpr int kFloatBits = 23;
  constexpr int kDoubleBits = 52;
  if (kind == tflite::Noise::Kind::kUniform) return Fraction(block[index], kFloatBits);
  if (kind == tflite::Noise::Kind::kFineUniform) {
    return Fraction(uint64_t{block[2 * index]} << 32 | block[2 * index + 1], kDoubleBits);
  }
  // Box and Muller's transform makes two numbers of two words.
  constexpr float kLeast = 1e-7f;
  const size_t pair = index - index % 2;
  const float radius =
      std::sqrt(-2 * std::log(std::max(Fraction(block[pair], kFloatBits), kLeast)));
  const float angle = 2 * std::numbers::pi_v<float> * Fraction(block[pair + 1], kFloatBits);
  return radius * (index == pair ? std::sin(angle) : std::cos(angle));
}

}  // namespace

Generator::Generator(const tflite::Noise& noise) : key_(noise.seed), stream_(noise.seed2) {
  if (key_ != 0 || stream_ != 0) return;
  std::random_device device;
  std::uniform_int_distribution<uint64_t> any;
  key_ = any(device);
  stream_ = any(device);
}

void Generator::Fill(const tflite::Noise& noise, std::span<float> values) {
  const uint64_t end = position_ + noise.stride;
  const size_t per_block = noise.kind == tflite::Noise::Kind::kFineUniform ? 2 : 4;
  Block block{};
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % per_block == 0) block = NextBlock();
    values[i] = NumberFrom(noise.kind, block, i % per_block);
  }
  position_ = std::max(position_, end);
}

Generator::Block Generator::NextBlock() {
  constexpr int kRounds = 10;
  constexpr uint64_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
  Block block{Low(position_), High(position_), Low(stream_), High(stream_)};
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint64_t first = kMultipliers[0] * block[0];
    const uint64_t second = kMultipliers[1] * block[2];
    block = {High(second) ^ block[1] ^ (Low(key_) + round * kKeySteps[0]), Low(second),
             High(first) ^ block[3] ^ (High(key_) + round * kKeySteps[1]), Low(first)};
  }
  ++position_;
  return block;
}

}  // namespace nnsl::session
