// nnsl/session.h for C++20. Each method does what the C function of that name does, and throws
// SessionError where that returns an error.
#ifndef NNSL_SESSION_CPP_H_
#define NNSL_SESSION_CPP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "nnsl/session.h"

namespace nnsl {

class SessionError : public std::runtime_error {
 public:
  SessionError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // A ResultCode.
  int code() const { return code_; }

 private:
  int code_;
};

inline std::span<const int32_t> ShapeOf(const NnslTensorInfo& tensor) {
  return {tensor.shape, tensor.rank};
}

// The contents of a tensor of a prepared session. T is the C++ type of its elements.
template <typename T>
std::span<T> ElementsOf(const NnslTensorInfo& tensor) {
  return {static_cast<T*>(tensor.data), tensor.data == nullptr ? 0 : tensor.length / sizeof(T)};
}

class Session {
 public:
  Session() {
    NnslSession* session = nullptr;
    const int code = nnsl_session_create(&session);
    if (code != ANEURALNETWORKS_NO_ERROR) throw SessionError(code, "cannot create a session");
    session_.reset(session);
  }
  explicit Session(const std::string& path) : Session() { LoadFile(path); }

  NnslSession* get() const { return session_.get(); }

  void LoadFile(const std::string& path) { Check(nnsl_session_load_file(get(), path.c_str())); }
  void LoadMemory(const void* data, size_t length) {
    Check(nnsl_session_load_memory(get(), data, length));
  }

  void SetDrivers(const std::string& list) { Check(nnsl_session_set_drivers(get(), list.c_str())); }
  void SetCacheFolder(const std::string& path) {
    Check(nnsl_session_set_cache_folder(get(), path.c_str()));
  }
  void SetRelaxed(bool relaxed) { Check(nnsl_session_set_relaxed(get(), relaxed)); }

  std::vector<std::string> signatures() const {
    std::vector<std::string> names;
    while (const char* name = nnsl_session_signature_name(get(), names.size())) {
      names.emplace_back(name);
    }
    return names;
  }
  void SelectSignature(const std::string& name) {
    Check(nnsl_session_select_signature(get(), name.c_str()));
  }

  size_t input_count() const { return nnsl_session_input_count(get()); }
  size_t output_count() const { return nnsl_session_output_count(get()); }
  const NnslTensorInfo& input(size_t index) const {
    return Found(nnsl_session_input(get(), index), "input", index);
  }
  const NnslTensorInfo& output(size_t index) const {
    return Found(nnsl_session_output(get(), index), "output", index);
  }

  void ResizeInput(size_t index, const std::vector<int32_t>& shape) {
    Check(nnsl_session_resize_input(get(), index, shape.data(), shape.size()));
  }
  void SetInputLayout(size_t index, NnslLayout layout) {
    Check(nnsl_session_set_input_layout(get(), index, layout));
  }
  void SetOutputLayout(size_t index, NnslLayout layout) {
    Check(nnsl_session_set_output_layout(get(), index, layout));
  }
  void BindInput(size_t index, const void* data, size_t length) {
    Check(nnsl_session_bind_input(get(), index, data, length));
  }
  void BindOutput(size_t index, void* data, size_t length) {
    Check(nnsl_session_bind_output(get(), index, data, length));
  }

  void Prepare() { Check(nnsl_session_prepare(get())); }
  void Run() { Check(nnsl_session_run(get())); }
  void ResetState() { Check(nnsl_session_reset_state(get())); }

  size_t operator_count() const { return nnsl_session_operator_count(get()); }
  const NnslOperatorInfo& operator_info(size_t index) const {
    return Found(nnsl_session_operator(get(), index), "operator", index);
  }
  const NnslSessionInternals& Internals() {
    const NnslSessionInternals* internals = nullptr;
    Check(nnsl_session_internals(get(), &internals));
    return *internals;
  }

 private:
  struct Closer {
    void operator()(NnslSession* session) const { nnsl_session_close(session); }
  };

  void Check(int code) const {
    if (code != ANEURALNETWORKS_NO_ERROR) throw SessionError(code, nnsl_session_last_error(get()));
  }

  template <typename Info>
  static const Info& Found(const Info* info, const std::string& kind, size_t index) {
    if (info != nullptr) return *info;
    throw SessionError(ANEURALNETWORKS_BAD_DATA,
                       "the model has no " + kind + " " + std::to_string(index));
  }

  std::unique_ptr<NnslSession, Closer> session_;
};

}  // namespace nnsl

#endif  // NNSL_SESSION_CPP_H_
