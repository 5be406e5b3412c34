// One stage of a model, compiled, with its buffers and its execution.
#ifndef NNSL_CLIENTS_SESSION_COMPILED_STAGE_H_
#define NNSL_CLIENTS_SESSION_COMPILED_STAGE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/session/buffer.h"
#include "clients/session/options.h"
#include "clients/session/state.h"
#include "clients/tflite/stage.h"
#include "nnsl/client.h"
#include "nnsl/session.h"

namespace nnsl::session {

class CompiledStage {
 public:
  // The memory must outlive it.
  CompiledStage(tflite::Stage stage, const Options& options, Memory& memory);

  const tflite::Stage& stage() const { return stage_; }
  NnslSessionBuffer buffer(size_t index) {
    return {buffers_[index].data(), buffers_[index].length()};
  }
  State& state(size_t index) { return state_[index]->Fitted(stage_.state[index].initial); }

  // Finds the operands, and returns whether they are where the execution has them. If not, Bind
  // must follow.
  bool Locate(absl::FunctionRef<NnslSessionBuffer(const tflite::Place&)> locate);
  void Bind();

  // Draws the random numbers, and computes. After the last stage, the state moves on.
  void Run();
  // Replaces `answer` with that of the latest run.
  void ReadAnswer(std::string& answer);

  const NnslSessionInternals& Describe(const NnslSessionInternals* next);

 private:
  // Each of these refers to those above it.
  Memory& memory_;
  tflite::Stage stage_;
  client::Compilation compilation_;
  std::vector<Buffer> buffers_;
  std::vector<State*> state_;
  std::vector<NnslSessionBuffer> inputs_;
  std::vector<NnslSessionBuffer> outputs_;
  std::optional<client::Execution> execution_;  // Reusable.
  NnslSessionInternals internals_{};
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_COMPILED_STAGE_H_
