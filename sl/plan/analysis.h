// What can be known of a model before it runs.
#ifndef NNSL_SL_PLAN_ANALYSIS_H_
#define NNSL_SL_PLAN_ANALYSIS_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "sl/model/model.h"

namespace nnsl::sl {

// Whether that input of any operation but IF and WHILE is a parameter that has no value yet.
bool IsRunTimeParameter(Operation operation, int input);

class Analysis {
 public:
  Analysis(const Model& model, bool relaxed);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Model& model() const { return model_; }
  bool relaxed() const { return relaxed_; }

  // The model's, with the shapes that follow if no input is omitted. They guide the plan, and do
  // not bind an execution.
  std::span<const NnslOperand> operands() const { return operands_; }
  Operation operation(uint32_t index) const { return {graph_, model_.operations[index]}; }

  // Whether the operation needs a step to itself: the library must look at the values that it
  // reads, or cannot know the shapes that it writes.
  bool IsAlone(uint32_t operation) const { return alone_[operation]; }

 private:
  void RefineOutputs(Operation operation);

  const Model& model_;
  bool relaxed_;
  std::vector<NnslOperand> operands_;
  NnslGraph graph_;
  std::vector<bool> alone_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_ANALYSIS_H_
