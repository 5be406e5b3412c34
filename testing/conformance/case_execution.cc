#include "testing/conformance/case_execution.h"

#include <algorithm>

#include "hal/graph/status.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/judge.h"

namespace nnsl::conformance {

CaseExecution::CaseExecution(const Subgraph& main, const client::Compilation& compilation)
    : main_(main), execution_(compilation) {
  for (size_t i = 0; i < main.outputs.size(); ++i) {
    // With no buffer at all, an empty output would count as omitted.
    buffers_.emplace_back(std::max<size_t>(main.output(i).data.size(), 1));
  }
  SpoilOutputs();
  // A simulator or a busy machine may be slow, and still right.
  execution_.SetLoopTimeout(execution_.library().ANeuralNetworks_getMaximumLoopTimeout());
}

void CaseExecution::SetBuffers() {
  for (int i = 0; i < std::ssize(main_.inputs); ++i) {
    const Bytes& data = main_.input(i).data;
    execution_.SetInput(i, data.empty() ? nullptr : data.data(), data.size());
  }
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    execution_.SetOutput(i, buffers_[i].data(), buffers_[i].size());
  }
}

void CaseExecution::SpoilOutputs() {
  for (size_t i = 0; i < buffers_.size(); ++i) FillWithWrongValues(main_.output(i), buffers_[i]);
}

absl::StatusOr<Outputs> CaseExecution::Collect(int result) const {
  const client::Library& library = execution_.library();
  NNSL_RETURN_IF_ERROR(CallStatus(library, result, "executing"));
  Outputs outputs;
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    Output& output = outputs.emplace_back(Output{.data = buffers_[i]});
    const Type type = main_.output(i).type;
    if (!IsTensor(type)) continue;
    NNSL_RETURN_IF_ERROR(CallStatus(library, execution_.GetOutputDimensions(i, &output.dimensions),
                                    "asking for an output's shape"));
    size_t bytes = ElementBytes(type);
    for (const uint32_t extent : output.dimensions) bytes *= extent;
    output.data.resize(std::min(bytes, output.data.size()));
  }
  return outputs;
}

absl::StatusOr<Outputs> Compute(const Subgraph& main, const client::Compilation& compilation) {
  CaseExecution run(main, compilation);
  run.SetBuffers();
  return run.Collect(run.execution().Compute());
}

}  // namespace nnsl::conformance
