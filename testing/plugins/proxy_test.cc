// The isolation proxy, called as a host calls it, with the fault-injection plugin behind it.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "hal/graph/shape.h"
#include "hal/graph/status.h"
#include "hal/host/clock.h"
#include "hal/host/fence.h"
#include "hal/host/host.h"
#include "hal/host/plugin.h"
#include "testing/plugins/faulty/fault_plan.h"

namespace nnsl {
namespace {

using ::testing::HasSubstr;
using Tensor = std::array<float, 4>;

constexpr Tensor kInput = {1, -2, 3, -4};
constexpr Tensor kDoubled = {2, -4, 6, -8};

// output = copy(input + input), where the copy is the plugin's extension operation.
constexpr int32_t kNoActivation = ANEURALNETWORKS_FUSED_NONE;
constexpr NnslOperand kOperands[] = {
    {ANEURALNETWORKS_TENSOR_FLOAT32, NNSL_INPUT, {1, {4}}},
    {.type = ANEURALNETWORKS_INT32,
     .lifetime = NNSL_CONSTANT,
     .value = {const_cast<int32_t*>(&kNoActivation), sizeof kNoActivation, -1}},
    {ANEURALNETWORKS_TENSOR_FLOAT32, NNSL_TEMPORARY, {1, {4}}},
    {ANEURALNETWORKS_TENSOR_FLOAT32, NNSL_OUTPUT, {1, {4}}},
};
constexpr uint32_t kIndices[] = {0, 0, 1, 2, 3};
constexpr NnslOperation kOperations[] = {
    {ANEURALNETWORKS_ADD, 0, 3, 1, &kIndices[0], &kIndices[3]},
    {NNSL_EXTENSION_CODE(2, 0), 1, 1, 1, &kIndices[3], &kIndices[4]},
};
constexpr NnslExtensionPrefix kPrefix = {"org.nnsl.faulty", 2};
constexpr NnslGraph kGraph = {
    sizeof kGraph, kOperands, kOperations, &kIndices[0], &kIndices[4], &kPrefix, 4, 2, 1, 1, 1};
constexpr NnslPrepareOptions kOptions = {.size = sizeof kOptions};

absl::Status Invoke(auto function, auto... arguments) {
  NnslMessage message = {};
  return FromResult(function(arguments..., &message), message);
}

// A request on an input and an output that lie in one shared mapping.
struct Tensors {
  Tensors() {
    EXPECT_EQ(ftruncate(file.get(), kLength), 0);
    pages = mmap(nullptr, kLength, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    data = reinterpret_cast<Tensor*>(static_cast<char*>(pages) + kOffset);
    data[0] = kInput;
    Place(nullptr);
  }
  ~Tensors() { munmap(pages, kLength); }

  void Place(NnslDeviceMemory* imported) {
    for (size_t i = 0; i < 2; ++i) {
      buffers[i] = {{&data[i], sizeof(Tensor), -1}, imported, i * sizeof(Tensor)};
    }
  }
  NnslMemory mapping() const { return {data, 2 * sizeof(Tensor), file.get(), kOffset}; }
  absl::Status TakeOutput() const {
    return std::exchange(data[1], {}) == kDoubled ? absl::OkStatus() : OpFailed("wrong output");
  }

  static constexpr size_t kOffset = 4096 + 64;  // Mappings need not begin on a page.
  static constexpr size_t kLength = 8192;
  Descriptor file{memfd_create("tensors", MFD_CLOEXEC)};
  void* pages;
  Tensor* data;
  NnslBuffer buffers[2];
  NnslRequest request = {sizeof request, &buffers[0], &buffers[1]};
  NnslShape shape = {1, {4}};
  NnslReport report = {sizeof report, &shape, NNSL_NOT_MEASURED};
};

class ProxyTest : public testing::Test {
 protected:
  template <typename Handle>
  using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

  // The settings reach only the first process, so the next one is sound.
  absl::Status Load(const std::string& fault, const char* timeout = "") {
    setenv("NNSL_FAULT", fault.c_str(), 1);
    setenv("NNSL_ISOLATE_TIMEOUT", timeout, 1);
    const absl::Cleanup restore = [] {
      unsetenv("NNSL_FAULT");
      unsetenv("NNSL_ISOLATE_TIMEOUT");
    };
    NNSL_ASSIGN_OR_RETURN(void* entry, LoadFunction(PROXY_FILE, "nnsl_isolated_driver_entry"));
    NnslMessage message = {};
    driver_ = reinterpret_cast<const NnslDriver* (*)(const NnslHost*, const char*, NnslMessage*)>(
        entry)(&Host(), TEST_PLUGIN_DIR "/faulty.so", &message);
    if (driver_ == nullptr) return OpFailed(message.text);
    NNSL_ASSIGN_OR_RETURN(const auto plugin, Plugin::Start(driver_));
    device_ = plugin->devices().front().handle;
    return absl::OkStatus();
  }

  absl::StatusOr<Owned<NnslProgram>> Prepare() const {
    NnslProgram* program = nullptr;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->prepare, device_, &kGraph, &kOptions, &program));
    return Owned<NnslProgram>(program, driver_->release);
  }

  absl::StatusOr<Owned<NnslDeviceMemory>> Import(Tensors& tensors) const {
    const NnslMemory mapping = tensors.mapping();
    NnslDeviceMemory* memory = nullptr;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->memory->import, device_, &mapping, true, &memory));
    tensors.Place(memory);
    return Owned<NnslDeviceMemory>(memory, driver_->memory->release);
  }

  absl::Status Execute(NnslProgram* program, Tensors& tensors) const {
    NNSL_RETURN_IF_ERROR(Invoke(driver_->execute, program, &tensors.request, &tensors.report));
    return tensors.TakeOutput();
  }

  // The input is written only once the job has been started.
  absl::Status RunFenced(NnslProgram* program, Tensors& tensors) const {
    NNSL_ASSIGN_OR_RETURN(NewFence dependency, CreateFence());
    const int32_t dependency_fd = dependency.fence.get();
    tensors.data[0] = {};
    NnslJob* job = nullptr;
    int32_t fence = -1;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->fenced->start, program, &tensors.request, &dependency_fd,
                                1, 0, &job, &fence));
    const Descriptor done(fence);
    tensors.data[0] = kInput;
    SignalFence(std::move(dependency.signal), true);
    absl::Status output = WaitForFence(fence) == FenceState::kSucceeded
                              ? tensors.TakeOutput()
                              : OpFailed("the fence failed");
    NNSL_RETURN_IF_ERROR(Invoke(driver_->fenced->finish, job, &tensors.report));
    return output;
  }

  absl::Status RunInEveryWay(NnslProgram* program, Tensors& tensors) const {
    NNSL_RETURN_IF_ERROR(Execute(program, tensors));
    NNSL_RETURN_IF_ERROR(RunFenced(program, tensors));
    uint64_t operations = 0;
    const NnslProfileWriter writer = {
        &operations,
        [](void* sum, const char*, const uint32_t*, uint32_t count, uint64_t) {
          *static_cast<uint64_t*>(sum) += count;
        },
        [](void* sum, const char*, uint64_t value) { *static_cast<uint64_t*>(sum) += value; }};
    NNSL_RETURN_IF_ERROR(
        Invoke(driver_->profiling->profile, program, &tensors.request, &tensors.report, &writer));
    EXPECT_EQ(operations, 2 * kGraph.operation_count);
    NNSL_RETURN_IF_ERROR(tensors.TakeOutput());

    NnslBinding* binding = nullptr;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->binding->bind, program, &tensors.request, &binding));
    const Owned<NnslBinding> owned(binding, driver_->binding->unbind);
    NNSL_RETURN_IF_ERROR(Invoke(driver_->binding->run, binding, 0, &tensors.report));
    return tensors.TakeOutput();
  }

  absl::Status RunOnDeviceMemory(NnslProgram* program) const {
    NnslDeviceMemory* memory = nullptr;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->memory->allocate, device_, 2 * sizeof(Tensor), &memory));
    const Owned<NnslDeviceMemory> owned(memory, driver_->memory->release);
    Tensors tensors;
    tensors.Place(memory);
    for (NnslBuffer& buffer : tensors.buffers) buffer.memory.data = nullptr;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->memory->upload, memory, &kInput, sizeof kInput));
    NNSL_RETURN_IF_ERROR(Invoke(driver_->execute, program, &tensors.request, &tensors.report));
    NNSL_RETURN_IF_ERROR(
        Invoke(driver_->memory->download, memory, tensors.data, 2 * sizeof(Tensor)));
    return tensors.TakeOutput();
  }

  absl::Status RunRestored(NnslProgram* program) const {
    std::array<std::string, 2> saved;
    const NnslCacheWriter writer = {
        saved.data(), [](void* blobs, uint32_t blob, const void* data, size_t length) {
          static_cast<std::string*>(blobs)[blob].append(static_cast<const char*>(data), length);
        }};
    NNSL_RETURN_IF_ERROR(Invoke(driver_->caching->save, program, &writer));
    const NnslBlob blobs[] = {{saved[0].data(), saved[0].size()},
                              {saved[1].data(), saved[1].size()}};
    NnslProgram* restored = nullptr;
    NNSL_RETURN_IF_ERROR(
        Invoke(driver_->caching->restore, device_, &kGraph, &kOptions, blobs, &restored));
    Tensors tensors;
    return Execute(Owned<NnslProgram>(restored, driver_->release).get(), tensors);
  }

  // Makes every call of the HAL, checks each result, and returns the first failure.
  absl::Status CallEverything() const {
    NNSL_RETURN_IF_ERROR(Invoke(driver_->revive, device_));
    NnslVerdict verdicts[2] = {};
    NNSL_RETURN_IF_ERROR(Invoke(driver_->check, device_, &kGraph, verdicts));
    EXPECT_TRUE(verdicts[0].supported && verdicts[1].supported);
    Shape shape;
    NNSL_RETURN_IF_ERROR(Invoke(driver_->shapes->infer, device_, &kGraph, 1, &shape));
    EXPECT_EQ(shape, Shape{4});

    NNSL_ASSIGN_OR_RETURN(const auto program, Prepare());
    Tensors shared;
    Tensors staged;
    NNSL_ASSIGN_OR_RETURN(const auto memory, Import(shared));
    NNSL_RETURN_IF_ERROR(RunInEveryWay(program.get(), shared));
    NNSL_RETURN_IF_ERROR(RunOnDeviceMemory(program.get()));
    NNSL_RETURN_IF_ERROR(RunInEveryWay(program.get(), staged));
    NNSL_RETURN_IF_ERROR(RunRestored(program.get()));
    return Execute(program.get(), staged);
  }

  absl::Status LoadAndCallEverything(const std::string& fault, const char* timeout = "") {
    NNSL_RETURN_IF_ERROR(Load(fault, timeout));
    return CallEverything();
  }

  const NnslDriver* driver_ = nullptr;
  NnslDevice* device_ = nullptr;
};

bool IsAmong(std::string_view call, std::initializer_list<std::string_view> calls) {
  return std::ranges::find(calls, call) != calls.end();
}

bool IsPartOfLoading(std::string_view call) {
  return IsAmong(call, {"entry", "list_devices", "describe"});
}

bool HasNoResult(std::string_view call) {
  return IsAmong(call, {"describe", "release", "release_memory", "unbind"});
}

std::vector<std::string_view> IsolatedCalls() {
  std::vector calls(faulty::kCalls.begin(), faulty::kCalls.end());
  std::erase(calls, "probe");  // It could save nothing, once a process has been started.
  return calls;
}

class EachCallTest : public ProxyTest, public testing::WithParamInterface<std::string_view> {};
INSTANTIATE_TEST_SUITE_P(Hal, EachCallTest, testing::ValuesIn(IsolatedCalls()),
                         [](const auto& call) { return std::string(call.param); });

TEST_P(EachCallTest, ACrashKillsOnlyTheDriver) {
  const absl::Status status = LoadAndCallEverything(absl::StrCat(GetParam(), ":crash"));
  EXPECT_THAT(status.message(), HasSubstr("the driver's process died of signal 11"));
  if (IsPartOfLoading(GetParam())) return;
  EXPECT_EQ(ToResultCode(status), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(CallEverything(), absl::OkStatus());
}

TEST_P(EachCallTest, AHangEndsAtTheTimeLimit) {
  const absl::Status status = LoadAndCallEverything(absl::StrCat(GetParam(), ":hang"), "0.25");
  EXPECT_THAT(status.message(), HasSubstr("the driver's process did not answer in time"));
  if (IsPartOfLoading(GetParam())) return;
  if (driver_ == nullptr) GTEST_SKIP() << "the driver's process took the whole limit to start";
  if (!HasNoResult(GetParam())) {
    EXPECT_EQ(ToResultCode(status), ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
  }
  EXPECT_EQ(CallEverything(), absl::OkStatus());
}

TEST_P(EachCallTest, AnErrorArrivesWithItsMessage) {
  const absl::Status status = LoadAndCallEverything(absl::StrCat(GetParam(), ":error=13"));
  if (HasNoResult(GetParam()) || GetParam() == "import") {  // The mapping is shared all the same.
    EXPECT_EQ(status, absl::OkStatus());
  } else if (IsPartOfLoading(GetParam())) {
    EXPECT_EQ(driver_, nullptr);
  } else {
    EXPECT_EQ(status, MakeError(ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                                absl::StrCat("a fault was injected into ", GetParam())));
  }
}

TEST_F(ProxyTest, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"execute:exit=7", "exited with status 7"},
      {"execute:silent=-99", "result code -99"},
      {"extra_blob", "it saves blob 2, but the device has 2"},
      {"execute:explode", "'execute:explode' is neither"},
  };
  for (const auto& [fault, cause] : cases) {
    EXPECT_THAT(LoadAndCallEverything(fault).message(), HasSubstr(cause));
  }
  EXPECT_THAT(Load("", "soon").message(), HasSubstr("NNSL_ISOLATE_TIMEOUT is 'soon'"));
}

TEST_F(ProxyTest, WrongShapesAndStrayWritesDoNotReachTheClient) {
  ASSERT_EQ(Load("wrong_shapes,write_input"), absl::OkStatus());
  Tensors tensors;
  EXPECT_THAT(Execute(Prepare()->get(), tensors).message(), HasSubstr("reply is invalid"));
  EXPECT_EQ(Shape(tensors.shape), Shape{4});
  EXPECT_EQ(tensors.data[0], kInput);
}

TEST_F(ProxyTest, AClientsDeadlineReplacesTheTimeLimit) {
  ASSERT_EQ(Load("execute:delay=20@1,execute:hang@2", "0"), absl::OkStatus());
  const auto program = Prepare().value();
  Tensors tensors;
  tensors.request.deadline = DeadlineAfter(1'000'000);
  Execute(program.get(), tensors).IgnoreError();  // Being a little late is not fatal.
  EXPECT_EQ(ToResultCode(Execute(program.get(), tensors)),
            ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
  EXPECT_EQ(ToResultCode(Execute(program.get(), tensors)), ANEURALNETWORKS_DEAD_OBJECT);
}

TEST_F(ProxyTest, AClientsMappingOutlivesTheProcess) {
  ASSERT_EQ(Load("execute:crash"), absl::OkStatus());
  Tensors tensors;
  const auto memory = Import(tensors).value();
  const auto doomed = Prepare().value();
  EXPECT_EQ(ToResultCode(Execute(doomed.get(), tensors)), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(Execute(Prepare()->get(), tensors), absl::OkStatus());
  EXPECT_EQ(ToResultCode(Execute(doomed.get(), tensors)), ANEURALNETWORKS_DEAD_OBJECT);
}

// The flaw garbles a run that overlaps another, so it shows whether any did.
TEST_F(ProxyTest, ExecutionsOverlapAndDoNotMix) {
  for (const std::string fault : {"", "race"}) {
    ASSERT_EQ(Load(fault), absl::OkStatus());
    const auto program = Prepare().value();
    std::array<std::future<bool>, 8> threads;
    for (int thread = 0; thread < std::ssize(threads); ++thread) {
      threads[thread] = std::async(std::launch::async, [&, thread] {
        Tensors tensors;
        for (int run = 0; run < 100; ++run) {
          const auto value = static_cast<float>(1000 * thread + run);
          tensors.data[0].fill(value);
          EXPECT_EQ(Invoke(driver_->execute, program.get(), &tensors.request, &tensors.report),
                    absl::OkStatus());
          if (tensors.data[1].back() != 2 * value) return false;
        }
        return true;
      });
    }
    EXPECT_EQ(std::ranges::all_of(threads, [](auto& right) { return right.get(); }), fault.empty());
  }
}

TEST_F(ProxyTest, LeaksNoDescriptors) {
  const auto count = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  ASSERT_EQ(LoadAndCallEverything(""), absl::OkStatus());
  const auto before = count();
  for (int round = 0; round < 10; ++round) ASSERT_EQ(CallEverything(), absl::OkStatus());
  EXPECT_EQ(count(), before);
}

TEST_F(ProxyTest, TheProcessOutlivesTheThreadThatStartedIt) {
  const auto program = std::async(std::launch::async, [this] {
                         return Load("execute:delay=100").ok() ? Prepare() : OpFailed("no driver");
                       }).get();
  Tensors tensors;
  EXPECT_EQ(Execute(program.value().get(), tensors), absl::OkStatus());
}

TEST_F(ProxyTest, AKillFromOutsideIsNamed) {
  ASSERT_EQ(LoadAndCallEverything(""), absl::OkStatus());
  const auto program = Prepare().value();
  pid_t child = 0;
  std::ifstream children("/proc/thread-self/children");  // The youngest comes last.
  for (pid_t next = 0; children >> next;) child = next;
  if (child == 0) GTEST_SKIP() << "/proc lists no children";
  ASSERT_EQ(kill(child, SIGKILL), 0);
  Tensors tensors;
  EXPECT_THAT(Execute(program.get(), tensors).message(), HasSubstr("died of signal 9"));
}

TEST_F(ProxyTest, AForkedChildFailsAtOnceAndHarmsNothing) {
  ASSERT_EQ(Load(""), absl::OkStatus());
  auto program = Prepare().value();
  Tensors tensors;
  const pid_t child = fork();
  if (child == 0) {
    const absl::Status status = Execute(program.get(), tensors);
    program.reset();
    _exit(Prepare().ok() ? 0 : ToResultCode(status));
  }
  int end = 0;
  ASSERT_EQ(waitpid(child, &end, 0), child);
  EXPECT_EQ(WEXITSTATUS(end), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(Execute(program.get(), tensors), absl::OkStatus());
}

// The application is killed while its driver hangs, and while a fork of it holds all its sockets.
// The driver's process is then the last to have `output` open.
TEST_F(ProxyTest, NoProcessOutlivesItsParent) {
  int output[2];
  int lifeline[2];
  ASSERT_EQ(pipe2(output, O_CLOEXEC) | pipe2(lifeline, O_CLOEXEC), 0);
  const Descriptor owned[] = {Descriptor(output[0]), Descriptor(lifeline[0]),
                              Descriptor(lifeline[1])};
  const pid_t application = fork();
  if (application == 0) {
    dup2(output[1], STDOUT_FILENO);
    if (!Load("prepare:hang", "0").ok()) _exit(1);
    close(STDOUT_FILENO);
    close(output[1]);
    close(lifeline[1]);
    char byte = 0;
    if (fork() == 0) _exit(static_cast<int>(read(lifeline[0], &byte, 1)));
    ualarm(100'000, 0);
    _exit(Prepare().ok() ? 2 : 3);
  }
  close(output[1]);
  int end = 0;
  ASSERT_EQ(waitpid(application, &end, 0), application);
  EXPECT_TRUE(WIFSIGNALED(end) && WTERMSIG(end) == SIGALRM);
  pollfd entry = {.fd = output[0]};
  EXPECT_EQ(poll(&entry, 1, 30'000), 1);
}

}  // namespace
}  // namespace nnsl
