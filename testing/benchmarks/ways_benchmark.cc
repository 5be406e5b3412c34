// The same networks through each way of executing them, and from two callers at once. Compare the
// two callers with one that runs under NNSL_THREADS=1.
#include <nnsl/client.h>
#include <nnsl/session_cpp.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "testing/benchmarks/networks.h"

namespace nnsl::benchmarks {
namespace {

using client::Execution;

// A client of a session's compilation, with buffers of its own.
class Caller {
 public:
  explicit Caller(const NnslSessionInternals& network)
      : compilation_(network.compilation),
        inputs_(CopyAll({network.inputs, network.input_count})),
        outputs_(CopyAll({network.outputs, network.output_count})),
        reusable_(NewExecution()) {
    reusable_.SetReusable(true);
    library_.ANeuralNetworksBurst_create(compilation_, &burst_);
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { library_.ANeuralNetworksBurst_free(burst_); }

  int Reusable() { return reusable_.Compute(); }
  int New() { return NewExecution().Compute(); }
  int Burst() { return ANeuralNetworksExecution_burstCompute(NewExecution().get(), burst_); }
  int Asynchronous() { return NewExecution().Start().Wait(); }
  int Fenced() { return NewExecution().StartAfter({}).Wait(); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct Buffer {
    std::vector<Line> lines;
    size_t length;
  };

  static std::vector<Buffer> CopyAll(std::span<const NnslSessionBuffer> originals) {
    std::vector<Buffer> copies;
    for (const auto& [data, length] : originals) {
      copies.push_back({std::vector<Line>(length / sizeof(Line) + 1), length});
      std::memcpy(copies.back().lines.data(), data, length);
    }
    return copies;
  }

  Execution NewExecution() {
    ANeuralNetworksExecution* made = nullptr;
    ANeuralNetworksExecution_create(compilation_, &made);
    Execution execution(library_, made);
    for (int i = 0; i < std::ssize(inputs_); ++i) {
      execution.SetInput(i, inputs_[i].lines.data(), inputs_[i].length);
    }
    for (int i = 0; i < std::ssize(outputs_); ++i) {
      execution.SetOutput(i, outputs_[i].lines.data(), outputs_[i].length);
    }
    return execution;
  }

  const client::Library& library_ = linkedNnApiSupportLibrary();
  ANeuralNetworksCompilation* compilation_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  Execution reusable_;
  ANeuralNetworksBurst* burst_ = nullptr;
};

using Way = int (Caller::*)();

void Time(benchmark::State& state, const NnslSessionInternals& network, Way way) {
  Caller caller(network);
  int result = (caller.*way)();
  for ([[maybe_unused]] auto iteration : state) result |= (caller.*way)();
  if (result != ANEURALNETWORKS_NO_ERROR) state.SkipWithError(nnsl_last_error());
}

// The time is the wall's, divided among the executions of both callers.
void TimeTwoCallers(benchmark::State& state, const NnslSessionInternals& network) {
  Caller first(network);
  Caller second(network);
  std::atomic<int> result = first.Reusable() | second.Reusable();
  const auto run = [&](Caller& caller) {
    int own_result = ANEURALNETWORKS_NO_ERROR;
    for (int64_t left = state.max_iterations; left > 0; --left) own_result |= caller.Reusable();
    result |= own_result;
  };
  while (state.KeepRunningBatch(2 * state.max_iterations)) {
    const std::jthread other(run, std::ref(second));
    run(first);
  }
  if (result != ANEURALNETWORKS_NO_ERROR) state.SkipWithError("an execution failed");
}

void RegisterWays(const std::string& file) {
  const auto session = std::make_shared<Session>(file);
  const NnslSessionInternals& network = session->Internals();
  const auto add = [&](const char* name, Way way) {
    RegisterVariant(file, name, [session, network, way](benchmark::State& state) {
      Time(state, network, way);
    });
  };
  add("reusable", &Caller::Reusable);
  add("new", &Caller::New);
  add("burst", &Caller::Burst);
  add("asynchronous", &Caller::Asynchronous);
  add("fenced", &Caller::Fenced);
  RegisterVariant(file, "two_callers",
                  [session, network](benchmark::State& state) { TimeTwoCallers(state, network); });
  RegisterVariant(file, "session", [session](benchmark::State& state) {
    session->Run();
    for ([[maybe_unused]] auto iteration : state) session->Run();
  });
}

}  // namespace
}  // namespace nnsl::benchmarks

int main(int argc, char** argv) {
  return nnsl::benchmarks::RunOnFiles(argc, argv, nnsl::benchmarks::RegisterWays);
}
