// The facts about this processor that plans depend on.
#ifndef NNSL_PLUGINS_ONEDNN_MACHINE_H_
#define NNSL_PLUGINS_ONEDNN_MACHINE_H_

#include <cstdint>
#include <string>

namespace nnsl::cpu {

// Less work than this is done sooner than other threads can be given a share of it.
inline constexpr double kCyclesWorthSharing = 12000;

struct Machine {
  int lanes;         // float32 values in a vector.
  int registers;     // Vector registers.
  bool pairs_only;   // It has no exact dot product of four bytes.
  bool fast_words;   // Pairs of words are multiplied as fast as float32.
  int64_t l1_bytes;  // Of data, for each core.
  int64_t l2_bytes;
  int threads;
  std::string description;  // All of the above and the instruction set, as text.

  // Multiply-adds of float32 in a cycle, at best.
  double float_rate() const { return 2.0 * lanes; }
};

// The first call caps Highway to the instruction sets that oneDNN has been allowed, so that
// ONEDNN_MAX_CPU_ISA governs both. It must come before any kernel is made.
const Machine& ThisMachine();

// A rough cost of scaling rows by their own statistics.
inline double RowCycles(int64_t rows, int64_t length) {
  return static_cast<double>(rows) * (40 + 8.0 * static_cast<double>(length) / ThisMachine().lanes);
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_MACHINE_H_
