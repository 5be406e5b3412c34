// A session's model, with its inputs, outputs and state, at whatever stage of preparation.
#ifndef NNSL_CLIENTS_SESSION_LOADED_MODEL_H_
#define NNSL_CLIENTS_SESSION_LOADED_MODEL_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clients/session/endpoint.h"
#include "clients/session/options.h"
#include "clients/session/program.h"
#include "clients/session/state.h"
#include "nnsl/session.h"

namespace nnsl::session {

enum class Side { kInput, kOutput };

// Its methods throw tflite::Error, and then leave it usable.
class LoadedModel {
 public:
  explicit LoadedModel(std::unique_ptr<const tflite::ModelFile> file);

  const std::vector<const char*>& signatures() const { return signatures_; }
  const std::vector<NnslOperatorInfo>& operators() const { return operators_; }
  const std::vector<Endpoint>& endpoints(Side side) const {
    return side == Side::kInput ? inputs_ : outputs_;
  }

  void SelectSignature(const std::string& name);
  void Resize(size_t input, const tflite::Shape& shape);
  void SetLayout(Side side, size_t index, int32_t layout);
  void Bind(Side side, size_t index, void* data, size_t length);

  void Prepare(const Options& options) { Prepared(options); }
  void Unprepare();
  void Run(const Options& options) { Prepared(options).Run(); }
  void ResetState();
  const NnslSessionInternals& Internals(const Options& options) {
    return Prepared(options).Internals();
  }

 private:
  Endpoint& At(Side side, size_t index);
  void Enter(int64_t subgraph, const tflite::schema::Signature* signature);
  Program& Prepared(const Options& options);

  // Each of these refers to those above it.
  std::unique_ptr<const tflite::ModelFile> file_;
  std::vector<const char*> signatures_;
  std::vector<NnslOperatorInfo> operators_;
  int64_t subgraph_ = 0;
  std::vector<Endpoint> inputs_;
  std::vector<Endpoint> outputs_;
  Memory memory_;
  std::optional<Program> program_;
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_LOADED_MODEL_H_
