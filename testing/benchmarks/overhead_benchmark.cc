// What the library itself costs, through its table: a reusable execution of one small ADD, and
// building and compiling graphs of very many operations.
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <nnsl/client.h>

#include <array>
#include <string>

#include "testing/end_to_end/allocations.h"

namespace nnsl::client {
namespace {

constexpr int32_t kFloat = ANEURALNETWORKS_TENSOR_FLOAT32;
constexpr uint32_t kDepth = 4;
constexpr std::array<float, kDepth * kDepth> kWeights = {1};

// Models on tensors of one small shape.
class Builder {
 public:
  uint32_t Tensor() { return model_.AddOperand(kFloat, {1, 1, 1, kDepth}); }

  uint32_t Add(uint32_t a, uint32_t b) { return Apply(ANEURALNETWORKS_ADD, {a, b, Int(0)}); }

  uint32_t Convolve(uint32_t x) {
    return Apply(ANEURALNETWORKS_CONV_2D,
                 {x, Constant({kDepth, 1, 1, kDepth}, kDepth * kDepth), Constant({kDepth}, kDepth),
                  Int(ANEURALNETWORKS_PADDING_SAME), Int(1), Int(1), Int(0)});
  }

  Model Finish(uint32_t input, uint32_t output) && {
    model_.Finish({input}, {output});
    return std::move(model_);
  }

 private:
  uint32_t Int(int32_t value) { return model_.AddScalar(ANEURALNETWORKS_INT32, value); }

  uint32_t Constant(const Indices& dimensions, size_t count) {
    const uint32_t operand = model_.AddOperand(kFloat, dimensions);
    model_.SetValue(operand, kWeights.data(), count * sizeof(float));
    return operand;
  }

  uint32_t Apply(int32_t operation, const Indices& inputs) {
    const uint32_t output = Tensor();
    model_.AddOperation(operation, inputs, {output});
    return output;
  }

  Model model_{linkedNnApiSupportLibrary()};
};

// Each makes a graph of about that many operations on one input, and returns its output.
using Pattern = uint32_t (*)(Builder& builder, uint32_t input, int64_t count);

uint32_t Additions(Builder& builder, uint32_t input, int64_t count) {
  uint32_t last = input;
  while (count-- > 0) last = builder.Add(last, input);
  return last;
}

uint32_t ResidualLayers(Builder& builder, uint32_t input, int64_t count) {
  uint32_t last = input;
  for (; count > 0; count -= 2) last = builder.Add(last, builder.Convolve(last));
  return last;
}

// Half of all its tensors are alive at once.
uint32_t Fan(Builder& builder, uint32_t input, int64_t count) {
  Indices branches(count / 2);
  for (uint32_t& branch : branches) branch = builder.Convolve(input);
  uint32_t sum = input;
  for (const uint32_t branch : branches) sum = builder.Add(sum, branch);
  return sum;
}

Model Build(Pattern pattern, int64_t count) {
  Builder builder;
  const uint32_t input = builder.Tensor();
  const uint32_t output = pattern(builder, input, count);
  return std::move(builder).Finish(input, output);
}

Compilation CompileOnlyFor(const Model& model, const char* driver) {
  const DeviceList list(model.library(), driver);
  Compilation compilation(model, std::vector{list.devices().front().device});
  compilation.Finish();
  return compilation;
}

void OneAdd(benchmark::State& state, const char* driver) {
  std::array<float, kDepth> input = {1, 2, 3, 4};
  std::array<float, kDepth> output = {};
  Execution execution(CompileOnlyFor(Build(Additions, 1), driver));
  execution.SetReusable(true);
  execution.SetInput(0, input.data(), sizeof input);
  execution.SetOutput(0, output.data(), sizeof output);
  int result = execution.Compute();
  const uint64_t before = testing::AllocationCount();
  for ([[maybe_unused]] auto iteration : state) result |= execution.Compute();
  const uint64_t allocations = testing::AllocationCount() - before;
  state.counters["allocations"] = static_cast<double>(allocations);
  if (result != ANEURALNETWORKS_NO_ERROR || output[3] != 8) state.SkipWithError("the sum is wrong");
}

void LargeGraph(benchmark::State& state, Pattern pattern, const char* driver) {
  for ([[maybe_unused]] auto iteration : state) {
    if (!CompileOnlyFor(Build(pattern, state.range(0)), driver).ok()) {
      state.SkipWithError(nnsl_last_error());
    }
    malloc_trim(0);  // Otherwise only the larger graph would pay for new pages.
  }
}

void TwoSizes(benchmark::Benchmark* benchmark) {
  benchmark->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(OneAdd, onednn, "onednn");
BENCHMARK_CAPTURE(OneAdd, reference, "reference");
BENCHMARK_CAPTURE(LargeGraph, additions_on_reference, Additions, "reference")->Apply(TwoSizes);
BENCHMARK_CAPTURE(LargeGraph, residual_on_reference, ResidualLayers, "reference")->Apply(TwoSizes);
BENCHMARK_CAPTURE(LargeGraph, additions_on_onednn, Additions, "onednn")->Apply(TwoSizes);
BENCHMARK_CAPTURE(LargeGraph, residual_on_onednn, ResidualLayers, "onednn")->Apply(TwoSizes);
BENCHMARK_CAPTURE(LargeGraph, fan_on_onednn, Fan, "onednn")->Apply(TwoSizes);

}  // namespace
}  // namespace nnsl::client

BENCHMARK_MAIN();
