// Running out of memory at every point, and asking for more than the limits allow.
#include <sys/resource.h>

#include <array>
#include <cstdlib>
#include <set>

#include "testing/end_to_end/allocations.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

constexpr int kWrongSum = -1;
constexpr uint32_t kLength = 4;
using Vector = std::array<float, kLength>;

int CheckSum(const Compilation& compilation, Mode mode) {
  static constexpr Vector kInput = {1, 2, 3, 4};
  const ANeuralNetworksOperandType type = {kFloat, 1, &kLength};
  Vector output = {};
  Execution execution(compilation);
  execution.SetInput(0, kInput.data(), sizeof kInput, &type);
  execution.SetOutput(0, output.data(), sizeof output, &type);
  const int result = ComputeIn(mode, execution, compilation);
  return result == kOk && output != Vector{3, 8, 15, 24} ? kWrongSum : result;
}

// All that a client does with x * x + x + x, up to its first error.
int RunClient(const std::string& drivers, uint32_t length, const std::string& cache) {
  Model model(Api());
  const uint32_t x = model.AddOperand(kFloat, {length});
  uint32_t result = AddBinary(model, ANEURALNETWORKS_MUL, x, x, {length});
  for (int term = 0; term < 2; ++term) {
    result = AddBinary(model, ANEURALNETWORKS_ADD, result, x, {length});
  }
  if (model.Finish({x}, {result}) != kOk) return model.result();
  Compilation compilation(model, drivers.c_str());
  // Under a sanitizer, protobuf aborts on destroying a message that an exception left half read.
  if (!kIsSanitized) compilation.SetCaching(cache.c_str(), kToken);
  int code = compilation.Finish();
  for (const Mode mode : kModes) {
    if (code == kOk) code = CheckSum(compilation, mode);
  }
  return code;
}

class ShortageTest : public ApiTest, public ::testing::WithParamInterface<std::string> {
 protected:
  // What the client gets as the shortage strikes later and later.
  std::set<int> Sweep(uint32_t length, uint64_t refused) {
    const std::string drivers = GetParam() == "example" ? PluginFile("example") : GetParam();
    const std::string cache = folder() / "cache";
    EXPECT_CODE(kOk, RunClient(drivers, length, cache));
    std::set<int> results;
    for (uint64_t granted = 0;; ++granted) {
      if (granted % 2 == 0) std::filesystem::remove_all(cache);
      int result = kOutOfMemory;
      try {
        const Shortage shortage(granted, refused);
        result = RunClient(drivers, length, cache);
        if (!shortage.has_struck()) break;
      } catch (const std::bad_alloc&) {
        continue;  // One of the test's own allocations.
      }
      if (results.insert(result).second && result != kOk) {
        EXPECT_CODE(kOutOfMemory, result) << ", after " << granted << " allocations";
      }
    }
    EXPECT_CODE(kOk, RunClient(drivers, length, cache));
    return results;
  }
};

INSTANTIATE_TEST_SUITE_P(, ShortageTest, ::testing::Values("reference", "example", "onednn"),
                         [](const auto& info) { return info.param; });

TEST_P(ShortageTest, AnyFailedAllocationGivesOutOfMemory) {
  if (GetParam() == "onednn" && !HasDriver("onednn")) GTEST_SKIP() << "the plugin is not built";
  for (const uint32_t length : {kLength, 0U}) {
    for (const uint64_t refused : {1, 1'000'000}) {
      EXPECT_THAT(Sweep(length, refused), ::testing::Contains(kOutOfMemory));
    }
  }
}

// Each check runs in a new process that has 1 GB of address space, and must give its result code.
class LimitDeathTest : public ApiTest {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer needs terabytes of address space";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  static void ExpectGives(int code, const char* message, int (*check)()) {
    const auto run = [check] {
      const rlimit gigabyte = {1'000'000'000, 1'000'000'000};
      setrlimit(RLIMIT_AS, &gigabyte);
      const int result = check();
      std::fputs(Api().nnsl_last_error(), stderr);
      std::_Exit(result);
    };
    EXPECT_EXIT(run(), ::testing::ExitedWithCode(code), message);
  }
};

TEST_F(LimitDeathTest, RefusesOneOperandTooMany) {
  ExpectGives(kBadData, "at most 2097152 operands", [] {
    Model model(Api());
    while (model.ok()) model.AddOperand(kFloat, {1});
    return model.result();
  });
}

TEST_F(LimitDeathTest, RefusesOneOperationTooMany) {
  ExpectGives(kBadData, "at most 1048576 operations", [] {
    Model model(Api());
    for (uint32_t last = model.AddOperand(kFloat, {1}); model.ok(); ++last) {
      model.AddOperation(ANEURALNETWORKS_RELU, {last}, {model.AddOperand(kFloat, {1})});
    }
    return model.result();
  });
}

// The mean of a square of ones, which only a temporary tensor holds.
int ComputeWithSquare(int32_t side) {
  Model model(Api());
  const uint32_t value = model.AddOperand(kFloat, {1, 1});
  const uint32_t multiples = model.AddOperand(ANEURALNETWORKS_TENSOR_INT32, {2});
  const uint32_t square = model.AddOperand(kFloat, {0, 0});
  const uint32_t axes = model.AddOperand(ANEURALNETWORKS_TENSOR_INT32, {2});
  const uint32_t mean = model.AddOperand(kFloat, {1, 1});
  const std::array both_axes = {0, 1};
  model.SetValue(axes, both_axes.data(), sizeof both_axes);
  model.AddOperation(ANEURALNETWORKS_TILE, {value, multiples}, {square});
  model.AddOperation(ANEURALNETWORKS_MEAN,
                     {square, axes, model.AddScalar(ANEURALNETWORKS_INT32, 1)}, {mean});
  model.Finish({value, multiples}, {mean});
  const std::array sides = {side, side};
  Request request(Compile(model), {{1}}, 1);
  request.execution.SetInput(1, sides.data(), sizeof sides);
  return request.execution.Compute();
}

TEST_F(LimitDeathTest, RefusesATensorOverTheLimitAtRunTime) {
  ExpectGives(kOpFailed, "TILE", [] { return ComputeWithSquare(32'768); });
}

TEST_F(LimitDeathTest, TensorWithinTheLimitMayStillNotFit) {
  ExpectGives(kOutOfMemory, "memory", [] { return ComputeWithSquare(30'000); });
}

}  // namespace
}  // namespace nnsl::testing
