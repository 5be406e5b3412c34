#include "plugins/vulkan/gpu/driver_use.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

#include "gtest/gtest.h"

namespace nnsl::vulkan {
namespace {

TEST(ExitGuardTest, AChildForkedMeanwhileFindsTheListOfExitHandlersUnlocked) {
  // Pages to copy keep each fork going for several of the guard's renewals.
  constexpr size_t kBallast = 64 << 20;
  void* ballast =
      mmap(nullptr, kBallast, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  ASSERT_NE(ballast, MAP_FAILED);
  const ExitGuard guard;
  int status = 0;
  for (int count = 0; count < 400 && status == 0; ++count) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(std::atexit([] {}));
    }
    ASSERT_EQ(waitpid(child, &status, 0), child);
  }
  EXPECT_EQ(status, 0);
  munmap(ballast, kBallast);
}

}  // namespace
}  // namespace nnsl::vulkan
