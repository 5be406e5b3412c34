// What a model carries from one run to the next.
#ifndef NNSL_CLIENTS_SESSION_STATE_H_
#define NNSL_CLIENTS_SESSION_STATE_H_

#include <cstddef>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "clients/session/buffer.h"
#include "clients/session/noise.h"
#include "clients/tflite/tensor/type.h"

namespace nnsl::session {

// One variable. A run reads one buffer and writes another, so a failed run changes nothing.
class State {
 public:
  explicit State(tflite::Bytes initial)
      : initial_(initial.begin(), initial.end()), current_(initial.size()), next_(initial.size()) {
    Reset();
  }

  size_t length() const { return initial_.size(); }
  void* current() { return current_.data(); }
  void* next() { return next_.data(); }

  // A variable keeps its value through a new preparation, unless that changes its size.
  State& Fitted(tflite::Bytes initial) {
    if (initial.size() != length()) *this = State(initial);
    return *this;
  }

  void Advance() { std::memcpy(current(), next(), length()); }
  void Reset() { std::memcpy(current(), initial_.data(), length()); }

 private:
  std::vector<std::byte> initial_;
  Buffer current_;
  Buffer next_;
};

struct Memory {
  std::map<std::string, State> variables;
  std::map<int32_t, Generator> generators;  // By the operator's origin.
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_STATE_H_
