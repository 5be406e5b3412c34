// What NNSL_ISOLATE adds to an execution. Each benchmark is one ADD of that many floats on the
// `onednn` driver, first in this process and then isolated.
#include <benchmark/benchmark.h>
#include <nnsl/client.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace nnsl::client {
namespace {

enum class Buffers { kShared, kPrivate };

Model Double(const Library& library, uint32_t length) {
  Model model(library);
  const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {length});
  const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {length});
  const uint32_t activation = model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE);
  model.AddOperation(ANEURALNETWORKS_ADD, {x, x, activation}, {y});
  model.Finish({x}, {y});
  return model;
}

Memory SharedMemory(const Library& library, size_t size) {
  const int file = memfd_create("tensors", MFD_CLOEXEC);
  const bool sized = ftruncate(file, static_cast<off_t>(size)) == 0;
  Memory memory(library, size, PROT_READ | PROT_WRITE, sized ? file : -1, 0);
  close(file);
  return memory;
}

void RunBurst(benchmark::State& state, Buffers buffers) {
  const auto length = static_cast<uint32_t>(state.range(0));
  const size_t bytes = length * sizeof(float);
  setenv("NNSL_ISOLATE", state.range(1) != 0 ? "onednn" : "", 1);

  const Library& library = linkedNnApiSupportLibrary();
  const Model model = Double(library, length);
  Compilation compilation(model, "onednn,-reference");
  compilation.Finish();
  const Burst burst(compilation);
  const Memory shared = SharedMemory(library, 2 * bytes);
  std::vector<float> private_floats(size_t{2} * length);
  Execution execution(compilation);
  execution.SetReusable(true);
  if (buffers == Buffers::kShared) {
    execution.SetInput(0, shared, 0, bytes);
    execution.SetOutput(0, shared, bytes, bytes);
  } else {
    execution.SetInput(0, private_floats.data(), bytes);
    execution.SetOutput(0, &private_floats[length], bytes);
  }

  for ([[maybe_unused]] auto iteration : state) {
    if (execution.Compute(burst) != ANEURALNETWORKS_NO_ERROR) {
      state.SkipWithError(library.nnsl_last_error());
      break;
    }
  }
}

void Configure(benchmark::Benchmark* benchmark) {
  benchmark->ArgNames({"floats", "isolated"})->Unit(benchmark::kMicrosecond)->UseRealTime();
  for (const int floats : {16, 1 << 16, 1 << 20}) benchmark->Args({floats, 0})->Args({floats, 1});
}

BENCHMARK_CAPTURE(RunBurst, shared, Buffers::kShared)->Apply(Configure);
BENCHMARK_CAPTURE(RunBurst, private, Buffers::kPrivate)->Apply(Configure);

}  // namespace
}  // namespace nnsl::client

BENCHMARK_MAIN();
