// Fenced executions, on a driver that queues them itself and on one for which the library waits.
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <thread>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

// What the event's fence shows within that time: POLLIN, POLLERR or nothing.
int Poll(const Event& event, int milliseconds) {
  pollfd polled = {.fd = event.DuplicateFence(), .events = POLLIN};
  EXPECT_GT(polled.fd, 0);
  poll(&polled, 1, milliseconds);
  close(polled.fd);
  return (polled.revents & POLLERR) != 0 ? POLLERR : polled.revents & POLLIN;
}

constexpr int kForever = -1;

class FenceTest : public ApiTest, public ::testing::WithParamInterface<bool> {
 protected:
  const ANeuralNetworksDevice* device_ = DeviceOf(GetParam() ? PluginFile("faulty") : "reference");
  Compilation compilation_ = CompileFor(AddModel({1}), device_);
  Request request_{compilation_, {{0}, {1}}, 1};
};

INSTANTIATE_TEST_SUITE_P(, FenceTest, ::testing::Bool(), [](const auto& info) {
  return info.param ? "DriverQueues" : "LibraryWaits";
});

TEST_P(FenceTest, ReadsNoInputBeforeItsDependenciesSignal) {
  Gate first;
  Gate second;
  request_.execution.SetReusable(true);
  const Event event = request_.execution.StartAfter({first.event(), second.event()});
  ASSERT_OK(event.result());
  EXPECT_CODE(kBadState, request_.execution.Compute());
  first.Signal(true);
  EXPECT_EQ(Poll(event, 20), 0);
  request_.inputs[0][0] = 41;
  second.Signal(true);
  EXPECT_EQ(Poll(event, kForever), POLLIN);
  std::jthread other([&] { EXPECT_CODE(kOk, event.Wait()); });
  EXPECT_CODE(kOk, event.Wait());
  EXPECT_THAT(request_.output, ElementsAre(42));
}

TEST_P(FenceTest, FailureSpreadsDownAChain) {
  Gate gate;
  Request next(compilation_, {{0}, {1}}, 1);
  const Event first = request_.execution.StartAfter({gate.event()});
  const Event second = next.execution.StartAfter({first.get()});
  ASSERT_OK(second.result());
  gate.Signal(false);
  EXPECT_EQ(Poll(second, kForever), POLLERR);
  EXPECT_CODE(kOpFailed, second.Wait());
  EXPECT_CODE(kOpFailed, first.Wait());
  EXPECT_THAT(next.output, ElementsAre(-1));
  // One that has failed already is refused at once.
  EXPECT_CODE(kOpFailed,
              Request(compilation_, {{0}, {1}}, 1).execution.StartAfter({gate.event()}).result());
}

TEST_P(FenceTest, ChainsLeaveNoDescriptorOpen) {
  const SharedFloats values({0, 0, 1});
  const auto step = [&](size_t from, size_t to) {
    Execution execution(compilation_);
    execution.SetReusable(true);
    execution.SetInput(0, values.memory(), from * sizeof(float), sizeof(float));
    execution.SetInput(1, values.memory(), 2 * sizeof(float), sizeof(float));
    execution.SetOutput(0, values.memory(), to * sizeof(float), sizeof(float));
    return execution;
  };
  Execution there = step(0, 1);
  Execution back = step(1, 0);
  const size_t descriptors = OpenDescriptorCount();
  for (int round = 0; round < 100; ++round) {
    Gate gate;
    // An event without a fence can be a dependency too.
    const Event first = round % 2 == 0 ? there.StartAfter({gate.event()}) : there.Start();
    const Event second = back.StartAfter({first.get()});
    gate.Signal(true);
    ASSERT_OK(second.Wait());
  }
  EXPECT_EQ(values.values()[0], 200);
  // A background thread may only now have let go of an earlier test's fence.
  EXPECT_LE(OpenDescriptorCount(), descriptors);
}

TEST_P(FenceTest, TakesAnEventfdAsAFence) {
  const int fence = eventfd(0, 0);
  const Event dependency(api_, fence);
  const Event event = request_.execution.StartAfter({dependency.get()});
  eventfd_write(fence, 1);
  close(fence);
  EXPECT_CODE(kOk, event.Wait());
  EXPECT_CODE(kOk, dependency.Wait());
}

TEST_P(FenceTest, OnlyTheDriversOwnQueueSeesItsFault) {
  SetVariable("NNSL_FAULT", "start:error");
  EXPECT_CODE(GetParam() ? kOpFailed : kOk, request_.execution.StartAfter({}).Wait());
}

TEST_P(FenceTest, ExecutionMayBeFreedBeforeItsEvent) {
  Gate gate;
  const Event event = Execution(std::move(request_.execution)).StartAfter({gate.event()});
  gate.Signal(true);
  EXPECT_CODE(kOk, event.Wait());
  EXPECT_THAT(request_.output, ElementsAre(1));
}

TEST_P(FenceTest, RefusesWhatCannotBeFenced) {
  EXPECT_CODE(kBadData, Event(api_, -1).result());
  EXPECT_CODE(kBadData, Event(api_, 1 << 20).result());
  EXPECT_CODE(kNull, request_.execution.StartAfter({nullptr}).result());
  const Event unfenced = request_.execution.Start();
  int fence = 0;
  EXPECT_CODE(kBadData, api_.ANeuralNetworksEvent_getSyncFenceFd(unfenced.get(), &fence));
  EXPECT_EQ(fence, -1);
  Request open_ended(CompileFor(AddModel({0}), device_), {{0}, {1}}, 1, Indices{1});
  EXPECT_CODE(kBadData, open_ended.execution.StartAfter({}).result());
}

}  // namespace
}  // namespace nnsl::testing
