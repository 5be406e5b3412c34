// Runs one device step again and again, for one computation at a time. It keeps the request and the
// latest specialization, so a run with the key of the last one takes no lock and allocates nothing.
#ifndef NNSL_SL_RUN_STEP_RUNNER_H_
#define NNSL_SL_RUN_STEP_RUNNER_H_

#include <memory>
#include <string>
#include <vector>

#include "sl/run/computation.h"
#include "sl/run/slots.h"

namespace nnsl::sl {

class StepRunner {
 public:
  StepRunner(const Step& step, Slots& slots)
      : step_(step), device_(step.device_step->device()), slots_(slots) {}
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  ~StepRunner() { Unbind(); }

  absl::Status Run(Computation& computation);
  void Unbind();

  // The parts of a fenced run, for a driver that has the table. SetUp finds the program, and gives
  // the outputs their shapes and buffers. Start returns the job's fence.
  absl::Status SetUp(Computation& computation);
  absl::StatusOr<Descriptor> Start(std::span<const int> dependencies, uint64_t timeout);
  absl::Status Finish(Computation& computation);

 private:
  void ReserveOutput(size_t output, size_t bytes);
  absl::Status Invoke(Computation& computation);
  absl::Status Profile(const NnslProfiler* profiler);
  void Bind();
  void ResetReport();
  absl::StatusOr<bool> ReadReport();
  absl::Status Conclude(absl::Status status, Computation& computation);

  NnslProgram* program() const { return specialization_->program->handle(); }

  const Step& step_;
  const Device& device_;
  Slots& slots_;

  std::string key_;
  std::shared_ptr<const Specialization> specialization_;
  std::vector<NnslBuffer> inputs_;
  std::vector<NnslBuffer> outputs_;
  std::vector<NnslShape> output_shapes_;
  NnslRequest request_ = {};
  NnslReport report_ = {};

  NnslBinding* binding_ = nullptr;
  bool has_tried_binding_ = false;
  NnslJob* job_ = nullptr;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_STEP_RUNNER_H_
