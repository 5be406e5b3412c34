// A model that is prepared for the shapes of its inputs: its first stage, and the later ones that
// runs have led to. Most models have only one.
#ifndef NNSL_CLIENTS_SESSION_PROGRAM_H_
#define NNSL_CLIENTS_SESSION_PROGRAM_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "clients/session/compiled_stage.h"
#include "clients/session/endpoint.h"
#include "clients/tflite/importer.h"

namespace nnsl::session {

class Program {
 public:
  // What it works on, all of which must outlive it. It sets the shapes of the outputs.
  struct Context {
    const tflite::ModelFile& file;
    std::vector<Endpoint>& inputs;
    std::vector<Endpoint>& outputs;
    Memory& memory;
  };

  Program(const Context& context, int64_t subgraph, Options options);

  void Run() { ReachLastStage().Run(); }
  const NnslSessionInternals& Internals();

 private:
  // A stage and its answer.
  using Turn = std::pair<const CompiledStage*, std::string>;

  CompiledStage& ReachLastStage();
  void ImportRestOfPath();
  void RunEndOfPath();
  void BindEndOfPath();
  NnslSessionBuffer Locate(const tflite::Place& place);
  void SetOutputShapes(const tflite::Stage& last);

  Context context_;
  tflite::ImportRequest request_;
  Options options_;
  std::unique_ptr<CompiledStage> first_;
  std::map<Turn, std::unique_ptr<CompiledStage>> sequels_;
  int64_t sequel_bytes_ = 0;          // An estimate for those made since the last were dropped.
  std::vector<CompiledStage*> path_;  // The stages of the present run so far.
  Turn turn_;                         // Of the latest stage to have run.
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_PROGRAM_H_
