// What Session adds to a run. Each benchmark is the same model, one ADD of 16 floats on `onednn`.
#include <benchmark/benchmark.h>
#include <nnsl/client.h>
#include <nnsl/session_cpp.h>

#include <array>
#include <vector>

#include "clients/tflite/model_builder.h"

namespace nnsl {
namespace {

constexpr int32_t kLength = 16;

class Doubling : public benchmark::Fixture {
 public:
  void SetUp(const benchmark::State&) override {
    tflite::ModelBuilder builder;
    const int32_t x = builder.Input({.shape = {kLength}});
    builder.EndSubgraph({builder.Apply("ADD", {x, x})});
    file_ = builder.Finish();
    session_.LoadMemory(file_.data(), file_.size());
    session_.SetDrivers("onednn,-reference");
    session_.Run();
  }

 protected:
  std::vector<uint8_t> file_;
  Session session_;
};

// The session's own reusable execution.
BENCHMARK_F(Doubling, ThroughTheTable)(benchmark::State& state) {
  const client::Library& table = linkedNnApiSupportLibrary();
  ANeuralNetworksExecution* execution = session_.Internals().execution;
  for ([[maybe_unused]] auto iteration : state) {
    if (table.ANeuralNetworksExecution_compute(execution) != ANEURALNETWORKS_NO_ERROR) {
      state.SkipWithError(table.nnsl_last_error());
      break;
    }
  }
}

BENCHMARK_F(Doubling, ThroughSession)(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) session_.Run();
}

BENCHMARK_F(Doubling, WithAnotherInputBufferEachRun)(benchmark::State& state) {
  std::array<std::array<float, kLength>, 2> inputs{};
  size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) {
    session_.BindInput(0, inputs[turn ^= 1].data(), sizeof inputs[0]);
    session_.Run();
  }
}

}  // namespace
}  // namespace nnsl

BENCHMARK_MAIN();
