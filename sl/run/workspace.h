// All the mutable state that running a plan needs, for one computation at a time.
//
// Steps work on the client's own buffers. Only one that they cannot reach is staged: a buffer that
// is misaligned, or an allocation on a device that is not the operand's only user.
#ifndef NNSL_SL_RUN_WORKSPACE_H_
#define NNSL_SL_RUN_WORKSPACE_H_

#include <span>
#include <vector>

#include "sl/plan/plan.h"
#include "sl/run/argument.h"
#include "sl/run/frame.h"

namespace nnsl::sl {

// Arguments here are the model's inputs and then its outputs, as are the first slots.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  const Plan& plan() const { return plan_; }

  // Computes the outputs, and writes their shapes to the arguments. Computation::bind is a wish.
  absl::Status Run(std::span<Argument> arguments, Computation& computation);
  // Must come before arguments that were bound change or go away.
  void Unbind();

  // Whether a driver can run the whole plan as one fenced job, with no help from the library.
  bool CanStart(std::span<const Argument> arguments) const;
  // Queues that job, and returns its fence. Finish must follow a success.
  absl::StatusOr<Descriptor> Start(std::span<Argument> arguments, std::span<const int> dependencies,
                                   uint64_t timeout, Computation& computation);
  absl::Status Finish(Computation& computation) { return frame_.runner(0).Finish(computation); }

 private:
  bool IsReachable(uint32_t slot, const Buffer& buffer) const;
  absl::Status Load(std::span<const Argument> arguments);
  absl::Status Store(std::span<Argument> arguments);

  const Plan& plan_;
  const GraphPlan& graph_;
  uint32_t input_count_;
  std::vector<AlignedBytes> staged_inputs_;
  Frame frame_;
  bool has_run_ = false;  // Since Unbind.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_WORKSPACE_H_
