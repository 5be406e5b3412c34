// Very many executions and very many operations.
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <functional>
#include <thread>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

using LoadTest = ApiTest;
using namespace std::chrono_literals;

constexpr int kThreads = 16;
constexpr int kRunsPerCompilation = 250;

std::vector<std::string> CpuDrivers() {
  std::vector<std::string> drivers = {"reference", "onednn", PluginFile("example")};
  std::erase_if(drivers, std::not_fn(HasDriver));
  return drivers;
}

size_t ThreadCount() {
  using std::filesystem::directory_iterator;
  return std::distance(directory_iterator("/proc/self/task"), directory_iterator());
}

// What the process holds once the library's spare threads have ended.
struct Holdings {
  explicit Holdings(size_t expected_threads) {
    for (int tries = 0; tries < 300 && ThreadCount() > expected_threads; ++tries) {
      std::this_thread::sleep_for(100ms);
    }
    threads = ThreadCount();
    descriptors = OpenDescriptorCount();
    malloc_trim(0);
    std::ifstream("/proc/self/statm") >> bytes >> bytes;  // The second number: resident pages.
    bytes *= getpagesize();
  }

  size_t threads;
  size_t descriptors;
  size_t bytes = 0;
};

// Runs a new execution and a reusable one in turn, in every mode, on data that is all its own.
void RunMany(const Compilation& compilation, int thread) {
  const std::vector<Floats> inputs = {Floats(4, static_cast<float>(thread)), Floats(4)};
  Request reusable(compilation, inputs, 4);
  reusable.execution.SetReusable(true);
  for (int run = 0; run < kRunsPerCompilation; ++run) {
    std::optional<Request> fresh;
    Request& request = run % 2 == 0 ? reusable : fresh.emplace(compilation, inputs, 4);
    request.inputs[1][3] = static_cast<float>(run);
    ASSERT_OK(ComputeIn(kModes[run / 2 % std::size(kModes)], request.execution, compilation));
    ASSERT_EQ(request.output[3], static_cast<float>(thread + 2 * run));
  }
}

// Each thread swaps the drivers, and uses a shared compilation and a new one of its own in turn.
void RunCrowd(const Model& model, const Compilation& shared, int executions) {
  const std::vector<std::string> drivers = CpuDrivers();
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < executions / kThreads / kRunsPerCompilation / 2; ++round) {
        ASSERT_OK(Api().nnsl_set_drivers(drivers[(thread + round) % drivers.size()].c_str()));
        Compilation own(model);
        ASSERT_OK(own.Finish());
        RunMany(own, thread);
        RunMany(shared, thread);
      }
    });
  }
}

TEST_F(LoadTest, SixteenThreadsRunAMillionExecutionsAndLeaveNothingBehind) {
  constexpr size_t kSlack = 4 << 20;  // Four bytes for each execution.
  const Model model = Chain({ANEURALNETWORKS_ADD, ANEURALNETWORKS_ADD}, {4});
  const Compilation shared = Compile(model, CpuDrivers()[1]);
  // This starts the threads that stay: the pool's, and any of a sanitizer's.
  constexpr uint32_t kLarge = 1 << 20;
  Compute(Compile(AddModel({kLarge}), CpuDrivers()[1]), {Floats(kLarge), Floats(kLarge)});
  const size_t lasting_threads = ThreadCount();

  RunCrowd(model, shared, 16'000);
  const Holdings before(lasting_threads);
  RunCrowd(model, shared, kIsSanitized ? 16'000 : 1'000'000);
  const Holdings after(lasting_threads);
  EXPECT_EQ(after.threads, lasting_threads);
  EXPECT_EQ(after.descriptors, before.descriptors);
  if (kIsSanitized) return;  // It keeps freed memory, and looks for leaks itself.
  EXPECT_LT(after.bytes, before.bytes + kSlack);
}

TEST_F(LoadTest, IdleProcessUsesNoProcessor) {
  constexpr uint32_t kLarge = 1 << 20;
  const Compilation compilation = Compile(AddModel({kLarge}), CpuDrivers()[1]);
  Request request(compilation, {Floats(kLarge), Floats(kLarge)}, kLarge);
  ASSERT_OK(request.execution.Start().Wait());
  Gate gate;
  Request waiting(compilation, request.inputs, kLarge);
  const Event event = waiting.execution.StartAfter({gate.event()});
  std::this_thread::sleep_for(100ms);
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(500ms);
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 200);
  gate.Signal(true);
  EXPECT_CODE(kOk, event.Wait());
}

TEST_F(LoadTest, ComputesAHundredThousandOperations) {
  constexpr int kCount = kIsSanitized ? 2'000 : 100'000;
  const Model model = Chain(std::vector<int32_t>(kCount, ANEURALNETWORKS_ADD), {2});
  for (const std::string& driver : CpuDrivers()) {
    EXPECT_THAT(Compute(CompileFor(model, DeviceOf(driver)), {{7, 8}, {1, -2}}),
                ElementsAre(7 + kCount, 8 - 2 * kCount))
        << driver;
  }
}

}  // namespace
}  // namespace nnsl::testing
