// Cuts a translator's graph into stages while it grows.
#ifndef NNSL_CLIENTS_TFLITE_STAGE_CUTTER_H_
#define NNSL_CLIENTS_TFLITE_STAGE_CUTTER_H_

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "clients/tflite/stage.h"
#include "clients/tflite/translator.h"

namespace nnsl::tflite {

class StageCutter {
 public:
  // The graph is the translator's.
  StageCutter(std::shared_ptr<Graph> graph, Translator& translator, ModelOptions options)
      : graph_(std::move(graph)), translator_(translator), options_(std::move(options)) {}

  void AddInput(Tensor input, size_t index) {
    sources_.emplace_back(input, Place{Place::Kind::kInput, index});
  }

  // Ends a stage whose answer holds `wanted`. It also computes `kept` and all that operators have
  // yet to read, and later stages take those from its buffers.
  Stage Cut(const Tensors& wanted, const Tensors& kept);
  // Makes constants of what the latest cut wanted.
  void Answer(std::string_view answer);

  // Ends the last stage.
  Stage Finish(const Tensors& outputs);

 private:
  using Placed = std::vector<std::pair<Tensor, Place>>;

  Place AddBuffer(Stage& stage, Tensor tensor) const;
  void Build(Stage& stage, const Tensors& outputs);

  std::shared_ptr<Graph> graph_;
  Translator& translator_;
  ModelOptions options_;
  Placed sources_;  // What a stage can read, other than the state.
  Tensors question_;
  size_t stage_count_ = 0;
  size_t draw_count_ = 0;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_STAGE_CUTTER_H_
