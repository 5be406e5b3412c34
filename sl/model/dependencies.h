// Which operations wait for which, for walking a model in an order of one's choice.
#ifndef NNSL_SL_MODEL_DEPENDENCIES_H_
#define NNSL_SL_MODEL_DEPENDENCIES_H_

#include <cstdint>
#include <numeric>
#include <vector>

#include "sl/model/model.h"

namespace nnsl::sl {

class Dependencies {
 public:
  // Needs the model's writers.
  explicit Dependencies(const Model& model)
      : waiting_(model.operations.size()), first_reader_(model.operations.size() + 1) {
    ForEachEdge(model, [&](uint32_t writer, uint32_t reader) {
      ++waiting_[reader];
      ++first_reader_[writer];
    });
    std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());
    readers_.resize(first_reader_.back());
    ForEachEdge(model, [&](uint32_t writer, uint32_t reader) {
      readers_[--first_reader_[writer]] = reader;
    });
  }

  bool IsReady(uint32_t operation) const { return waiting_[operation] == 0; }

  // Marks an operation as done, and calls `on_ready` with each that was waiting only for it.
  template <typename Callback>
  void Complete(uint32_t operation, Callback on_ready) {
    for (size_t edge = first_reader_[operation]; edge < first_reader_[operation + 1]; ++edge) {
      if (--waiting_[readers_[edge]] == 0) on_ready(readers_[edge]);
    }
  }

 private:
  template <typename Callback>
  static void ForEachEdge(const Model& model, Callback callback) {
    for (const NnslOperation& reader : model.operations) {
      for (const uint32_t input : InputsOf(reader)) {
        if (model.writers[input] != kNoIndex) callback(model.writers[input], reader.number);
      }
    }
  }

  std::vector<uint32_t> waiting_;     // For each operation, its inputs that are not written yet.
  std::vector<size_t> first_reader_;  // For each operation, where its readers begin.
  std::vector<uint32_t> readers_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_DEPENDENCIES_H_
