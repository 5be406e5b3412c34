// The functions of nnsl/session.h. Exceptions stop here, and become result codes.
#include "nnsl/session.h"

#include <algorithm>
#include <memory>
#include <new>
#include <string>

#include "clients/session/loaded_model.h"
#include "clients/tflite/error.h"

using nnsl::session::LoadedModel;
using nnsl::session::Options;
using nnsl::session::Side;
using nnsl::tflite::Error;
using nnsl::tflite::ModelFile;

struct NnslSession {
  Options options;
  std::unique_ptr<LoadedModel> model;
  std::string error_text;
  const char* error = "";  // That text, or a literal if there was no memory for it.
};

namespace {

constexpr char kOutOfMemory[] = "out of memory";

int Fail(NnslSession& session, int code, const char* message) noexcept {
  try {
    session.error_text = message;
    // Names from a file may hold anything, and the message must stay one line.
    std::ranges::replace_if(session.error_text, [](unsigned char c) { return c < ' '; }, '?');
    session.error = session.error_text.c_str();
  } catch (const std::bad_alloc&) {
    session.error = kOutOfMemory;
  }
  return code;
}

template <typename Body>
int Guard(NnslSession* session, const Body& body) noexcept {
  if (session == nullptr) return ANEURALNETWORKS_UNEXPECTED_NULL;
  try {
    body();
    return ANEURALNETWORKS_NO_ERROR;
  } catch (const Error& error) {
    return Fail(*session, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return Fail(*session, ANEURALNETWORKS_OUT_OF_MEMORY, kOutOfMemory);
  } catch (const std::exception& exception) {
    return Fail(*session, ANEURALNETWORKS_OP_FAILED, exception.what());
  }
}

// As Guard, for a body that takes the session's model.
template <typename Body>
int WithModel(NnslSession* session, const Body& body) noexcept {
  return Guard(session, [&] {
    if (!session->model) throw Error(ANEURALNETWORKS_BAD_STATE, "no model is loaded");
    body(*session->model);
  });
}

template <typename T>
T* NotNull(T* pointer, const char* name) {
  if (pointer == nullptr)
    throw Error(ANEURALNETWORKS_UNEXPECTED_NULL, absl::StrCat(name, " is null"));
  return pointer;
}

template <typename Field, typename Value>
int SetOption(NnslSession* session, Field Options::* field, Value value) noexcept {
  return Guard(session, [&] {
    if (session->options.*field == value) return;
    session->options.*field = value;
    if (session->model) session->model->Unprepare();
  });
}

const LoadedModel* ModelOf(const NnslSession* session) {
  return session == nullptr ? nullptr : session->model.get();
}

size_t EndpointCount(const NnslSession* session, Side side) {
  return ModelOf(session) == nullptr ? 0 : session->model->endpoints(side).size();
}

const NnslTensorInfo* EndpointInfo(const NnslSession* session, Side side, size_t index) {
  if (index >= EndpointCount(session, side)) return nullptr;
  return &session->model->endpoints(side)[index].info();
}

}  // namespace

int nnsl_session_create(NnslSession** session) {
  if (session == nullptr) return ANEURALNETWORKS_UNEXPECTED_NULL;
  *session = new (std::nothrow) NnslSession;
  return *session == nullptr ? ANEURALNETWORKS_OUT_OF_MEMORY : ANEURALNETWORKS_NO_ERROR;
}

void nnsl_session_close(NnslSession* session) { delete session; }

const char* nnsl_session_last_error(const NnslSession* session) {
  return session == nullptr ? "the session is null" : session->error;
}

int nnsl_session_load_file(NnslSession* session, const char* path) {
  return Guard(session, [&] {
    session->model =
        std::make_unique<LoadedModel>(std::make_unique<ModelFile>(NotNull(path, "the path")));
  });
}

int nnsl_session_load_memory(NnslSession* session, const void* data, size_t length) {
  return Guard(session, [&] {
    const std::span bytes(static_cast<const std::byte*>(NotNull(data, "the data")), length);
    session->model = std::make_unique<LoadedModel>(std::make_unique<ModelFile>(bytes));
  });
}

int nnsl_session_set_drivers(NnslSession* session, const char* drivers) {
  return SetOption(session, &Options::drivers, drivers == nullptr ? "" : drivers);
}

int nnsl_session_set_cache_folder(NnslSession* session, const char* path) {
  return SetOption(session, &Options::cache_folder, path == nullptr ? "" : path);
}

int nnsl_session_set_relaxed(NnslSession* session, bool relaxed) {
  return SetOption(session, &Options::relaxed, relaxed);
}

size_t nnsl_session_signature_count(const NnslSession* session) {
  return ModelOf(session) == nullptr ? 0 : session->model->signatures().size();
}

const char* nnsl_session_signature_name(const NnslSession* session, size_t index) {
  return index < nnsl_session_signature_count(session) ? session->model->signatures()[index]
                                                       : nullptr;
}

int nnsl_session_select_signature(NnslSession* session, const char* name) {
  return WithModel(session,
                   [&](LoadedModel& model) { model.SelectSignature(NotNull(name, "the name")); });
}

size_t nnsl_session_input_count(const NnslSession* session) {
  return EndpointCount(session, Side::kInput);
}

size_t nnsl_session_output_count(const NnslSession* session) {
  return EndpointCount(session, Side::kOutput);
}

const NnslTensorInfo* nnsl_session_input(const NnslSession* session, size_t index) {
  return EndpointInfo(session, Side::kInput, index);
}

const NnslTensorInfo* nnsl_session_output(const NnslSession* session, size_t index) {
  return EndpointInfo(session, Side::kOutput, index);
}

int nnsl_session_resize_input(NnslSession* session, size_t index, const int32_t* shape,
                              size_t rank) {
  return WithModel(session, [&](LoadedModel& model) {
    if (rank > 0) NotNull(shape, "the shape");
    nnsl::tflite::CheckRank(rank);
    model.Resize(index, nnsl::tflite::Shape(shape, shape + rank));
  });
}

int nnsl_session_set_input_layout(NnslSession* session, size_t index, int32_t layout) {
  return WithModel(session,
                   [&](LoadedModel& model) { model.SetLayout(Side::kInput, index, layout); });
}

int nnsl_session_set_output_layout(NnslSession* session, size_t index, int32_t layout) {
  return WithModel(session,
                   [&](LoadedModel& model) { model.SetLayout(Side::kOutput, index, layout); });
}

int nnsl_session_bind_input(NnslSession* session, size_t index, const void* data, size_t length) {
  return WithModel(session, [&](LoadedModel& model) {
    model.Bind(Side::kInput, index, const_cast<void*>(data), length);  // Inputs are only read.
  });
}

int nnsl_session_bind_output(NnslSession* session, size_t index, void* data, size_t length) {
  return WithModel(session,
                   [&](LoadedModel& model) { model.Bind(Side::kOutput, index, data, length); });
}

int nnsl_session_prepare(NnslSession* session) {
  return WithModel(session, [&](LoadedModel& model) { model.Prepare(session->options); });
}

int nnsl_session_run(NnslSession* session) {
  return WithModel(session, [&](LoadedModel& model) { model.Run(session->options); });
}

int nnsl_session_reset_state(NnslSession* session) {
  return WithModel(session, [](LoadedModel& model) { model.ResetState(); });
}

size_t nnsl_session_operator_count(const NnslSession* session) {
  return ModelOf(session) == nullptr ? 0 : session->model->operators().size();
}

const NnslOperatorInfo* nnsl_session_operator(const NnslSession* session, size_t index) {
  return index < nnsl_session_operator_count(session) ? &session->model->operators()[index]
                                                      : nullptr;
}

int nnsl_session_internals(NnslSession* session, const NnslSessionInternals** internals) {
  return WithModel(session, [&](LoadedModel& model) {
    NotNull(internals, "the place for the result");
    *internals = &model.Internals(session->options);
  });
}
