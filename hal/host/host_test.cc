#include "hal/host/host.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <vector>

#include "hal/host/clock.h"
#include "hal/host/fence.h"
#include "hal/host/fork.h"
#include "hal/host/thread_count.h"
#include "hal/host/thread_pool.h"

namespace nnsl {
namespace {

using ::testing::Each;

template <typename Task>
void ForEach(ThreadPool& pool, size_t count, Task task) {
  const auto call = [](void* context, size_t index, uint32_t thread) {
    (*static_cast<Task*>(context))(index, thread);
  };
  pool.ParallelFor(count, call, &task);
}

// The exit status of a forked child that runs `body`, and fails if it hangs.
template <typename Body>
int RunInChild(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(ThreadPoolTest, RunsEachPieceOnceAndNoTwoAtOnceOnOneThreadNumber) {
  std::mt19937 random(1);
  for (const uint32_t size : {1, 2, 5}) {
    ThreadPool pool(size);
    std::vector<std::atomic<bool>> in_use(size);
    for (int call = 0; call < 300; ++call) {
      std::vector<int> runs(random() % (call % 10 == 0 ? 1000 : 8));
      ForEach(pool, runs.size(), [&](size_t index, uint32_t thread) {
        EXPECT_FALSE(in_use.at(thread).exchange(true));
        ++runs[index];
        in_use[thread] = false;
      });
      ASSERT_THAT(runs, Each(1));
    }
  }
}

TEST(ThreadPoolTest, WakesWorkersThatHaveGoneToSleep) {
  ThreadPool pool(3);
  for (int call = 0; call < 3; ++call) {
    std::atomic<int> arrived = 0;
    const NnslDeadline deadline = DeadlineAfter(10'000'000'000);
    ForEach(pool, 3, [&](size_t, uint32_t) {
      ++arrived;
      while (arrived < 3 && !HasPassed(deadline)) std::this_thread::yield();
    });
    ASSERT_FALSE(HasPassed(deadline));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(ThreadPoolTest, NestedAndConcurrentCallsDoAllTheirWork) {
  ThreadPool pool(2);
  std::atomic<int> total = 0;
  const auto call_often = [&] {
    for (int call = 0; call < 200; ++call) {
      ForEach(pool, 4,
              [&](size_t, uint32_t) { ForEach(pool, 3, [&](size_t, uint32_t) { ++total; }); });
    }
  };
  std::thread other(call_often);
  call_often();
  other.join();
  EXPECT_EQ(total, 2 * 200 * 4 * 3);
}

TEST(ForkTest, ChildHasAPoolAndFindsMutexesUnlocked) {
  // No task ends until every thread has begun one.
  const auto count_to_100 = [] {
    struct Count {
      std::atomic<uint32_t> total = 0;
      uint32_t threads = std::min(Host().thread_count(), 100U);
      NnslDeadline deadline = DeadlineAfter(10'000'000'000);
    } count;
    const auto add = [](void* context, size_t, uint32_t) {
      auto& [total, threads, deadline] = *static_cast<Count*>(context);
      ++total;
      while (total < threads && !HasPassed(deadline)) std::this_thread::yield();
    };
    Host().parallel_for(100, add, &count);
    return count.total == 100 && !HasPassed(count.deadline);
  };
  ASSERT_TRUE(count_to_100());
  Mutex mutex;
  const std::lock_guard held(mutex);
  EXPECT_EQ(RunInChild([&] {
              const std::lock_guard again(mutex);
              return count_to_100();
            }),
            0);
}

TEST(FenceTest, ShowsSuccessAndFailureForAsLongAsItIsOpen) {
  for (const bool success : {true, false}) {
    NewFence made = *CreateFence();
    EXPECT_EQ(WaitForFence(made.fence.get(), DeadlineAfter(1000)), FenceState::kPending);
    SignalFence(std::move(made.signal), success);
    const FenceState expected = success ? FenceState::kSucceeded : FenceState::kFailed;
    EXPECT_EQ(WaitForFence(made.fence.get()), expected);
    EXPECT_EQ(PollFence(Duplicate(made.fence.get())->get()), expected);
  }
}

TEST(FenceTest, OneFailureEndsTheWaitForAll) {
  const NewFence pending = *CreateFence();
  const Descriptor abandoned = std::move(CreateFence()->fence);
  EXPECT_EQ(WaitForFences(std::vector{pending.fence.get(), abandoned.get()}), FenceState::kFailed);
}

TEST(FenceTest, AForkedChildNeitherSignalsOneNorKeepsItFromFailing) {
  NewFence made = *CreateFence();
  const pid_t child = fork();
  if (child == 0) {
    SignalFence(std::move(made.signal), true);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_EQ(PollFence(made.fence.get()), FenceState::kPending);

  const pid_t idler = fork();
  if (idler == 0) _exit(pause());
  SignalFence(std::move(made.signal), false);
  EXPECT_EQ(WaitForFence(made.fence.get(), DeadlineAfter(30'000'000'000)), FenceState::kFailed);
  kill(idler, SIGKILL);
  waitpid(idler, nullptr, 0);
}

TEST(ThreadCountTest, TakesTheTightestQuotaOfAGroupAndItsAncestors) {
  const std::string root = ::testing::TempDir() + "nnsl-cgroup-" + std::to_string(getpid());
  std::filesystem::create_directories(root + "/outer/inner");
  EXPECT_EQ(CgroupCpuLimit(root, "/outer/inner"), kMaxThreads);
  std::ofstream(root + "/outer/inner/cpu.max") << "max 100000\n";
  std::ofstream(root + "/outer/cpu.max") << "250000 100000\n";
  EXPECT_EQ(CgroupCpuLimit(root, "/outer/inner"), 3);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace nnsl
