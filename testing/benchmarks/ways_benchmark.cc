// The same networks through each way of executing them, and from two callers at once. Compare the
// two callers with one that runs under NNSL_THREADS=1.
#include <nnsl/client.h>
#include <nnsl/session_cpp.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <future>
#include <latch>
#include <vector>

#include "testing/benchmarks/networks.h"
#include "testing/benchmarks/turns.h"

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

// The time that goes with the sum of both callers' rates. Each keeps working until the other's turn
// is over too.
template <typename First, typename Second>
double TimeTwoCallers(const First& first, const Second& second) {
  std::atomic<int> unfinished = 2;
  std::latch start(2);
  const auto rate_of = [&](const auto& call) {
    start.arrive_and_wait();
    const double rate = 1 / TimeOneTurn(call);
    for (--unfinished; unfinished > 0;) call();
    return rate;
  };
  std::future<double> other = std::async(std::launch::async, [&] { return rate_of(second); });
  const double own = rate_of(first);
  return 1 / (own + other.get());
}

void TimeWays(benchmark::State& state, const std::string& file) {
  Session session(file);
  Caller caller(session.Internals());
  Caller neighbour(session.Internals());
  // With a compilation of its own, it shows what the machine gives two threads at this moment.
  Session unrelated(file);
  Caller stranger(unrelated.Internals());
  std::atomic<bool> failed = false;
  const auto call = [&](Caller& who, int (Caller::*way)()) {
    return [&failed, &who, way] {
      if ((who.*way)() != ANEURALNETWORKS_NO_ERROR) failed = true;
    };
  };
  const auto turn = [](const auto& each) { return [each] { return TimeOneTurn(each); }; };
  const auto beside = [&](Caller& other) {
    return [&] {
      return TimeTwoCallers(call(caller, &Caller::Reusable), call(other, &Caller::Reusable));
    };
  };
  const Variant variants[] = {
      {"reusable", turn(call(caller, &Caller::Reusable))},
      {"new", turn(call(caller, &Caller::New))},
      {"burst", turn(call(caller, &Caller::Burst))},
      {"asynchronous", turn(call(caller, &Caller::Asynchronous))},
      {"fenced", turn(call(caller, &Caller::Fenced))},
      {"session", turn([&] { session.Run(); })},
      {"two_callers", beside(neighbour)},
      {"two_compilations", beside(stranger)},
  };
  TakeTurns(state, variants);
  if (failed) state.SkipWithError("an execution failed");
}

void RegisterWays(const std::string& file) {
  benchmark::RegisterBenchmark(std::filesystem::path(file).stem(), TimeWays, file);
}

}  // namespace
}  // namespace nnsl::benchmarks

int main(int argc, char** argv) {
  return nnsl::benchmarks::RunOnFiles(argc, argv, nnsl::benchmarks::RegisterWays);
}
