#include "clients/session/compiled_stage.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "clients/tflite/error.h"

namespace nnsl::session {
namespace {

client::Compilation Compile(const client::Model& model, const Options& options) {
  client::Compilation compilation(model,
                                  options.drivers.empty() ? nullptr : options.drivers.c_str());
  if (!options.cache_folder.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.cache_folder, error);
    if (error) tflite::Refuse("the cache folder ", options.cache_folder, ": ", error.message());
    // The cache's keys cover the model's content, so one token serves every model.
    constexpr uint8_t kToken[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {};
    compilation.SetCaching(options.cache_folder.c_str(), kToken);
  }
  tflite::CheckResult(compilation.Finish());
  return compilation;
}

}  // namespace

CompiledStage::CompiledStage(tflite::Stage stage, const Options& options, Memory& memory)
    : memory_(memory),
      stage_(std::move(stage)),
      compilation_(Compile(stage_.nnapi.model, options)),
      buffers_(stage_.buffer_lengths.begin(), stage_.buffer_lengths.end()),
      inputs_(stage_.inputs.size()),
      outputs_(stage_.outputs.size()) {
  for (const tflite::StateInfo& info : stage_.state) {
    state_.push_back(&memory.variables.try_emplace(info.name, info.initial).first->second);
  }
}

bool CompiledStage::Locate(absl::FunctionRef<NnslSessionBuffer(const tflite::Place&)> locate) {
  const auto update = [&](const std::vector<tflite::Place>& places,
                          std::vector<NnslSessionBuffer>& buffers) {
    for (size_t i = 0; i < places.size(); ++i) {
      const NnslSessionBuffer buffer = locate(places[i]);
      if (buffer.data != buffers[i].data) execution_.reset();
      buffers[i] = buffer;
    }
  };
  update(stage_.inputs, inputs_);
  update(stage_.outputs, outputs_);
  return execution_.has_value();
}

void CompiledStage::Bind() {
  client::Execution execution(compilation_);
  execution.SetReusable(true);
  execution.SetLoopTimeout(ANeuralNetworks_getMaximumLoopTimeout());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    execution.SetInput(i, inputs_[i].data, inputs_[i].length);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    execution.SetOutput(i, outputs_[i].data, outputs_[i].length);
  }
  tflite::CheckResult(execution.result());
  execution_.emplace(std::move(execution));
}

void CompiledStage::Run() {
  for (const auto& [noise, index] : stage_.draws) {
    Buffer& values = buffers_[index];
    memory_.generators.try_emplace(noise.origin, noise)
        .first->second.Fill(noise,
                            {static_cast<float*>(values.data()), values.length() / sizeof(float)});
  }
  tflite::CheckResult(ANeuralNetworksExecution_compute(execution_->get()));
  if (!stage_.is_last()) return;
  for (State* state : state_) state->Advance();
}

void CompiledStage::ReadAnswer(std::string& answer) {
  answer.clear();
  for (size_t i = 0; i < stage_.answer_count; ++i) {
    answer.append(static_cast<const char*>(buffers_[i].data()), buffers_[i].length());
  }
}

const NnslSessionInternals& CompiledStage::Describe(const NnslSessionInternals* next) {
  internals_ = {.model = stage_.nnapi.model.get(),
                .compilation = compilation_.get(),
                .execution = execution_->get(),
                .inputs = inputs_.data(),
                .outputs = outputs_.data(),
                .input_count = inputs_.size(),
                .output_count = outputs_.size(),
                .origins = stage_.nnapi.origins.data(),
                .operation_count = stage_.nnapi.origins.size(),
                .next = next};
  return internals_;
}

}  // namespace nnsl::session
