// Runs a GraphPlan, IF and WHILE included, for one computation at a time. The caller fills the
// slots of the inputs, and afterwards reads those of the outputs, which stay valid until next time.
#ifndef NNSL_SL_RUN_FRAME_H_
#define NNSL_SL_RUN_FRAME_H_

#include <array>
#include <memory>
#include <vector>

#include "sl/run/step_runner.h"

namespace nnsl::sl {

class Frame {
 public:
  explicit Frame(const GraphPlan& plan);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  Slots& slots() { return slots_; }
  Tensor& output(size_t index) { return slots_[slots_.plan().SlotOf(Direction::kOutput, index)]; }
  // For a device step.
  StepRunner& runner(size_t step) { return *steps_[step].runner; }

  absl::Status Run(Computation& computation);
  // Ends what Computation::bind has begun.
  void Unbind();

 private:
  struct StepState {
    std::unique_ptr<StepRunner> runner;
    // Made when first needed. IF has its branches here. WHILE has its condition, and its body
    // twice, so that each iteration reads the outputs of the last where they are.
    std::array<std::unique_ptr<Frame>, 3> frames;
  };

  absl::Status RunIf(const Step& step, StepState& state, Computation& computation);
  absl::Status RunWhile(const Step& step, StepState& state, Computation& computation);
  void PassArguments(std::span<const uint32_t> slots, Frame& body);
  absl::Status TakeResult(const Tensor& result, uint32_t slot);

  Slots slots_;
  std::vector<StepState> steps_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_FRAME_H_
