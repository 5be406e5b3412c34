// The random numbers of a model's operators.
#ifndef NNSL_CLIENTS_SESSION_NOISE_H_
#define NNSL_CLIENTS_SESSION_NOISE_H_

#include <array>
#include <cstdint>
#include <span>

#include "clients/tflite/variables.h"

namespace nnsl::session {

// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). It is keyed, and
// its bits are turned into numbers, so that a seeded model draws what it does in TensorFlow Lite.
class Generator {
 public:
  explicit Generator(const tflite::Noise& noise);

  void Fill(const tflite::Noise& noise, std::span<float> values);

 private:
  using Block = std::array<uint32_t, 4>;

  Block NextBlock();

  uint64_t key_;
  uint64_t stream_;
  uint64_t position_ = 0;
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_NOISE_H_
