// oneDNN keeps state of its own for the process and for each thread, which neither a failure nor a
// fork may spoil.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "testing/end_to_end/allocations.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

constexpr int kWrongProduct = -1;

// A layer whose weights are an input, which oneDNN computes. Each depth needs its own primitive.
Model ProductOfDepth(uint32_t depth) {
  Model model(Api());
  const uint32_t left = model.AddOperand(kFloat, {2, depth});
  const uint32_t right = model.AddOperand(kFloat, {2, depth});
  constexpr float kZeros[2] = {};
  const uint32_t bias = model.AddOperand(kFloat, {2});
  model.SetValue(bias, kZeros, sizeof kZeros);
  const uint32_t product = model.AddOperand(kFloat, {2, 2});
  const uint32_t none = model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE);
  model.AddOperation(ANEURALNETWORKS_FULLY_CONNECTED, {left, right, bias, none}, {product});
  model.Finish({left, right}, {product});
  return model;
}

int CheckProduct(const Compilation& compilation, uint32_t depth) {
  if (!compilation.ok()) return compilation.result();
  const Floats threes(2 * size_t{depth}, 3);
  Floats product(4);
  Execution execution(compilation);
  for (const int input : {0, 1}) {
    execution.SetInput(input, threes.data(), threes.size() * sizeof(float));
  }
  execution.SetOutput(0, product.data(), product.size() * sizeof(float));
  const int result = execution.Compute();
  const bool right = product == Floats(4, 9 * static_cast<float>(depth));
  return result == kOk && !right ? kWrongProduct : result;
}

class PrimitiveTest : public ApiTest {
 protected:
  void SetUp() override {
    if (!HasDriver("onednn")) GTEST_SKIP() << "the plugin is not built";
    device_ = DeviceOf("onednn");
  }

  int CompileAndCheck(const Model& model, uint32_t depth) const {
    Compilation compilation(model, std::vector{device_});
    compilation.Finish();
    return CheckProduct(compilation, depth);
  }
  int CompileAndCheck(uint32_t depth) const {
    return CompileAndCheck(ProductOfDepth(depth), depth);
  }

  const ANeuralNetworksDevice* device_ = nullptr;
};

TEST_F(PrimitiveTest, TheseProductsAreOnednns) {
  const Compilation compilation = CompileFor(ProductOfDepth(3), device_);
  Request request(compilation, {Floats(6), Floats(6)}, 4);
  std::vector<std::string> steps;
  const auto record = [](void* names, const NnslProfileStep* step) {
    static_cast<decltype(steps)*>(names)->emplace_back(step->name);
  };
  ASSERT_OK(request.execution.Profile({.context = &steps, .step = record}));
  EXPECT_THAT(steps, ElementsAre("onednn dense"));
}

TEST_F(PrimitiveTest, WorksAgainAfterAnyFailedAllocation) {
  ASSERT_OK(CompileAndCheck(1));
  int refusals = 0;
  for (uint32_t granted = 0;; ++granted) {
    const uint32_t depth = granted + 2;
    const Model model = ProductOfDepth(depth);
    int result = kOk;
    try {
#ifdef __SANITIZE_ADDRESS__
      // oneDNN itself loses a kernel that it was generating.
      const __lsan::ScopedDisabler known_leaks;
#endif
      const Shortage shortage(granted, 1);
      result = CompileAndCheck(model, depth);
      if (!shortage.has_struck()) break;
    } catch (const std::bad_alloc&) {
      continue;  // One of the test's own allocations.
    }
    refusals += result == kOutOfMemory ? 1 : 0;
    ASSERT_THAT(result, ::testing::AnyOf(kOk, kOutOfMemory)) << Api().nnsl_last_error();
    ASSERT_OK(CompileAndCheck(model, depth)) << ", after " << granted << " allocations";
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(PrimitiveTest, ForkedChildFindsNoLockHeld) {
  if (kIsSanitized) GTEST_SKIP() << "a child may find a sanitizer's own locks held";
  constexpr int kSecondsThatMeanAHang = 60;
  const Compilation shared = CompileFor(ProductOfDepth(1), device_);
  std::atomic<uint32_t> depth = 10'000;
  const auto compile = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ASSERT_OK(CompileAndCheck(++depth));
  };
  const auto compute = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ASSERT_OK(CheckProduct(shared, 1));
  };
  const std::jthread busy[] = {std::jthread(compile), std::jthread(compute), std::jthread(compute)};
  for (int count = 0; count < 15; ++count) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(kSecondsThatMeanAHang);
      _exit(CheckProduct(shared, 1) == kOk && CompileAndCheck(depth) == kOk ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace nnsl::testing
