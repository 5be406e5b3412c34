// Runs an ir::Expression a block at a time, so that values between instructions stay in the cache
// and the cost of interpreting is spread over hundreds of elements.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_INTERPRETER_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_INTERPRETER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/kernels/broadcast.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/instructions.h"

namespace nnsl::cpu {

class Interpreter {
 public:
  // kLoad number i reads a tensor like inputs[i].
  Interpreter(const ir::Expression& expression, std::span<const ir::Tensor> inputs,
              const ir::Tensor& output);

  size_t scratch_bytes() const { return scratch_lanes_ * sizeof(float); }
  double cycles_per_element() const;

  // Computes some elements of the output. Each pointer is to element 0 of its tensor, and the
  // output may be an input of its own shape and type.
  void Run(const void* const* inputs, void* output, Range elements, std::byte* scratch) const;

 private:
  enum class Fetch {
    kNone,      // The instruction is no load.
    kLanes,     // The tensor holds lanes.
    kDecoded,   // It holds another type.
    kPeriodic,  // The whole tensor repeats, so it is decoded once for all blocks.
  };

  struct Step {
    ir::Instruction instruction;
    std::optional<simd::Idiom> idiom;  // It replaces the opcode.
    size_t lanes = 0;                  // Where its value is in the scratch area.
    Fetch fetch = Fetch::kNone;
    simd::Format format;
    int64_t period = 1;
    BroadcastInput source;
  };

  bool UsesScratch() const;
  template <typename Lane>
  void RunAs(const void* const* inputs, void* output, Range elements, Lane* scratch) const;
  template <typename Lane>
  const Lane* Load(const Step& step, const void* input, Range elements, Lane* scratch,
                   Lane* lanes) const;

  std::vector<Step> steps_;
  bool integer_;
  simd::Format output_;
  int output_bytes_;
  int64_t block_;
  size_t scratch_lanes_ = 0;
  size_t undecoded_;  // Where a broadcast block waits in the scratch area to be decoded.
};

// Any function from one byte to another is a table.
using ByteTable = std::array<uint8_t, 256>;

// The table of an expression whose loads all read one 8-bit tensor, and whose output is 8-bit.
ByteTable Tabulate(const ir::Expression& expression, const ir::Tensor& input,
                   const ir::Tensor& output);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_INTERPRETER_H_
