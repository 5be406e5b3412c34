// The CPU's use of a dma-buf. Few machines can make one, so a memfd plays the part: this program
// replaces the two calls by which the library could tell.
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

struct Edge {
  bool begins;
  float first;  // The file's first value at that moment.

  bool operator==(const Edge&) const = default;
};

std::atomic<bool> memfds_are_dma_bufs = false;
std::mutex edges_mutex;
std::vector<Edge> edges;

std::vector<Edge> TakeEdges() {
  const std::lock_guard lock(edges_mutex);
  return std::exchange(edges, {});
}

class DmaBufTest : public ApiTest {
 protected:
  static SharedFloats DmaBuf(const Floats& values) {
    memfds_are_dma_bufs = true;
    const absl::Cleanup restore = [] { memfds_are_dma_bufs = false; };
    return SharedFloats(values);
  }
};

TEST_F(DmaBufTest, EveryModeOfComputationIsBracketed) {
  const Model model = AddModel({2});
  const SharedFloats input({1, 2});
  // The faulty driver has jobs of its own.
  for (const std::string& driver : {std::string("reference"), PluginFile("faulty")}) {
    SetVariable("NNSL_FAULT", "import:error");
    const Compilation compilation = CompileFor(model, DeviceOf(driver));
    for (const Mode mode : kModes) {
      const SharedFloats output = DmaBuf({0, 0});
      TakeEdges();
      Execution execution(compilation);
      execution.SetInput(0, input.memory(), 0, input.bytes());
      execution.SetInput(1, input.memory(), 0, input.bytes());
      execution.SetOutput(0, output.memory(), 0, output.bytes());
      ASSERT_OK(ComputeIn(mode, execution, compilation));
      EXPECT_THAT(TakeEdges(), ElementsAre(Edge{true, 0}, Edge{false, 2})) << driver;
    }
  }
}

TEST_F(DmaBufTest, ACopyIsBracketed) {
  const SharedFloats from({7, 8});
  const SharedFloats to = DmaBuf({0, 0});
  TakeEdges();
  ASSERT_OK(api_.ANeuralNetworksMemory_copy(from.memory().get(), to.memory().get()));
  EXPECT_THAT(TakeEdges(), ElementsAre(Edge{true, 0}, Edge{false, 7}));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int fstatfs64(int fd, struct statfs64* system) noexcept {
  const auto result = static_cast<int>(syscall(SYS_fstatfs, fd, system));
  if (memfds_are_dma_bufs) system->f_type = 0x444d4142;
  return result;
}

extern "C" [[gnu::visibility("default")]] int ioctl(int fd, uint64_t request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (request != DMA_BUF_IOCTL_SYNC)
    return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
  Edge edge = {(static_cast<dma_buf_sync*>(argument)->flags & DMA_BUF_SYNC_END) == 0};
  EXPECT_EQ(pread(fd, &edge.first, sizeof edge.first, 0), sizeof edge.first);
  const std::lock_guard lock(edges_mutex);
  edges.push_back(edge);
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace nnsl::testing
