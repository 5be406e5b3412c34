// Compilation caching. Whatever has happened to the files, a compilation gives the right result.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kSize = 100;

Model PlusConstant(const Floats& weights) {
  const Indices shape = {static_cast<uint32_t>(weights.size())};
  Model model(Api());
  const uint32_t input = model.AddOperand(kFloat, shape);
  const uint32_t constant = model.AddOperand(kFloat, shape);
  model.SetValue(constant, weights.data(), weights.size() * sizeof(float));
  model.Finish({input}, {AddBinary(model, ANEURALNETWORKS_ADD, input, constant, shape)});
  return model;
}

void Flip(const fs::path& path, uintmax_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(static_cast<std::streamoff>(offset)).get();
  file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(~byte));
}

class CacheTest : public ApiTest {
 protected:
  // Compiles x + weight, checks what it computes, and returns whether it came from the cache.
  bool IsHit(float weight = 1, const uint8_t* token = kToken) {
    const Floats weights(kSize, weight);
    const Compilation compilation = CompileWithCache(PlusConstant(weights), token);
    EXPECT_THAT(Compute(compilation, {Floats(kSize, 10)}), Each(10 + weight));
    const uint64_t hits = compilation.counter(NNSL_COUNTER_CACHE_HITS);
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 1 - hits);
    return hits == 1;
  }

  Compilation CompileWithCache(const Model& model, const uint8_t* token = kToken) {
    Compilation compilation(model, std::vector{device_});
    if (!by_descriptors_) {
      compilation.SetCaching(cache_.c_str(), token);
    } else {
      uint32_t counts[2] = {};
      api_.SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(device_, &counts[0], &counts[1]);
      fs::create_directories(cache_);
      std::vector<int> files(counts[0] + counts[1]);
      for (size_t index = 0; index < files.size(); ++index) {
        files[index] = open((cache_ / std::to_string(index)).c_str(), access_ | O_CREAT, 0600);
      }
      compilation.SetCaching({files.begin(), files.begin() + counts[0]},
                             {files.begin() + counts[0], files.end()}, token);
      std::ranges::for_each(files, close);
    }
    EXPECT_CODE(kOk, compilation.Finish());
    return compilation;
  }

  std::vector<fs::path> Files() const {
    return {fs::directory_iterator(cache_), fs::directory_iterator()};
  }

  const ANeuralNetworksDevice* device_ = DeviceOf(PluginFile("faulty"));
  fs::path cache_ = folder() / "cache";
  bool by_descriptors_ = false;
  int access_ = O_RDWR;
};

class EitherCacheTest : public CacheTest, public ::testing::WithParamInterface<bool> {
 protected:
  EitherCacheTest() { by_descriptors_ = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(, EitherCacheTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Descriptors" : "Folder"; });

TEST_P(EitherCacheTest, HitsOnlyForTheSameTokenAndContent) {
  const uint8_t other_token[sizeof kToken] = {9};
  EXPECT_FALSE(IsHit());
  EXPECT_TRUE(IsHit());
  EXPECT_FALSE(IsHit(2));
  EXPECT_TRUE(IsHit(2));
  EXPECT_FALSE(IsHit(2, other_token));
}

TEST_P(EitherCacheTest, DamageIsAMissAndIsMended) {
  const std::function<void(const fs::path&)> damages[] = {
      [](const fs::path& path) { fs::resize_file(path, 0); },
      [](const fs::path& path) { fs::resize_file(path, fs::file_size(path) - 1); },
      [](const fs::path& path) { fs::resize_file(path, fs::file_size(path) + 100); },
      [](const fs::path& path) { std::ofstream(path) << std::string(5000, 'x'); },
      [](const fs::path& path) { Flip(path, 0); },
      [](const fs::path& path) { Flip(path, fs::file_size(path) - 30); },
      [](const fs::path& path) { Flip(path, fs::file_size(path) - 20); },
  };
  ASSERT_FALSE(IsHit());
  for (const fs::path& path : Files()) {
    for (const auto& damage : damages) {
      damage(path);
      EXPECT_FALSE(IsHit()) << "damage " << &damage - damages;
      EXPECT_TRUE(IsHit());
    }
  }
}

TEST_P(EitherCacheTest, FilesInEachOthersPlaceAreAMiss) {
  ASSERT_FALSE(IsHit());
  const std::vector<fs::path> files = Files();
  ASSERT_GE(files.size(), 2);
  fs::copy_file(files[0], files[1], fs::copy_options::overwrite_existing);
  EXPECT_FALSE(IsHit());
}

TEST_P(EitherCacheTest, KeepsAProgramForEachStepAndShape) {
  const Model model = AddModel({0});
  for (const uint64_t expected_hits : {0, 2}) {
    const Compilation compilation = CompileWithCache(model);
    EXPECT_THAT(Compute(compilation, {{1}, {2}}, Indices{1}), ElementsAre(3));
    EXPECT_THAT(Compute(compilation, {{1, 2}, {3, 4}}, Indices{2}), ElementsAre(4, 6));
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_CACHE_HITS), expected_hits);
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_CACHE_WRITES), 2 - expected_hits);
  }
}

TEST_P(EitherCacheTest, OneChangeInLargeWeightsIsAMiss) {
  if (!HasDriver("onednn")) GTEST_SKIP() << "the oneDNN plugin is not built";
  device_ = DeviceOf("onednn");
  constexpr uint32_t kLarge = 1'000'000;
  Floats weights(kLarge, 1);
  const auto count_hits = [&] {
    const Compilation compilation = CompileWithCache(PlusConstant(weights));
    EXPECT_EQ(Compute(compilation, {Floats(kLarge)}), weights);
    return compilation.counter(NNSL_COUNTER_CACHE_HITS);
  };
  for (const uint32_t changed : {0U, kLarge / 2, kLarge - 1}) {
    weights[changed] = 2;
    EXPECT_EQ(count_hits(), 0);
    EXPECT_EQ(count_hits(), 1);
  }
}

// Weights this large are not hashed again unless their file shows a change.
TEST_F(CacheTest, ChangesToLargeFilesAreNoticed) {
  if (!HasDriver("onednn")) GTEST_SKIP() << "the oneDNN plugin is not built";
  device_ = DeviceOf("onednn");
  constexpr uint32_t kSide = 600;
  constexpr size_t kBytes = sizeof(float) * kSide * kSide;
  const int fd = open((folder() / "weights").c_str(), O_RDWR | O_CREAT, 0600);
  ASSERT_EQ(ftruncate(fd, kBytes), 0);
  auto* weights =
      static_cast<float*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
  const client::Memory memory(Api(), kBytes, PROT_READ, fd, 0);
  close(fd);
  const auto count_hits = [&] {
    Model model(Api());
    const Indices inputs = {model.AddOperand(kFloat, {2, kSide}),
                            model.AddOperand(kFloat, {kSide, kSide}),
                            model.AddOperand(kFloat, {kSide}),
                            model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE)};
    const uint32_t output = model.AddOperand(kFloat, {2, kSide});
    model.SetValue(inputs[1], memory, 0, kBytes);
    Floats expected(size_t{2} * kSide);
    model.SetValue(inputs[2], memory, kBytes / 2, kSide * sizeof(float));  // Zeros.
    model.AddOperation(ANEURALNETWORKS_FULLY_CONNECTED, inputs, {output});
    model.Finish({inputs[0]}, {output});
    const Compilation compilation = CompileWithCache(model);
    expected[0] = expected[kSide] = weights[0];
    EXPECT_EQ(Compute(compilation, {Floats(expected.size(), 1)}), expected);
    return compilation.counter(NNSL_COUNTER_CACHE_HITS);
  };
  weights[0] = 1;
  EXPECT_EQ(count_hits(), 0);
  const fs::path packed =
      std::ranges::max(Files(), {}, [](const fs::path& path) { return fs::file_size(path); });
  ASSERT_GE(fs::file_size(packed), kBytes);
  const fs::file_time_type written = fs::last_write_time(packed);
  Flip(packed, kBytes / 2);
  fs::last_write_time(packed, written);  // As a failing disk would leave it.
  EXPECT_EQ(count_hits(), 0);

  std::this_thread::sleep_for(std::chrono::milliseconds(1100));  // Until its time is trusted.
  EXPECT_EQ(count_hits(), 1);
  EXPECT_EQ(count_hits(), 1);
  weights[0] = 2;  // To a page that is dirty, unless the cache has had it written back.
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_EQ(count_hits(), 0);
  munmap(weights, kBytes);
}

TEST_P(EitherCacheTest, DriverFaultsAreAMiss) {
  for (const char* fault : {"save:error", "extra_blob", "", "restore:error"}) {
    SetVariable("NNSL_FAULT", fault);
    EXPECT_FALSE(IsHit()) << fault;
  }
}

TEST_P(EitherCacheTest, FullDiskOnlyCostsTime) {
  rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny = {.rlim_cur = 16, .rlim_max = before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const bool hit = IsHit();
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_FALSE(hit);
  EXPECT_TRUE(by_descriptors_ || Files().empty());
  EXPECT_FALSE(IsHit());
  EXPECT_TRUE(IsHit());
}

TEST_F(CacheTest, ProcessKilledWhileWritingHarmsNoOther) {
  constexpr int kModels = 50;
  const auto compile_all = [&] {
    for (int weight = 0; weight < kModels; ++weight) IsHit(static_cast<float>(weight));
  };
  const pid_t victim = fork();
  if (victim == 0) {
    const rlimit no_core = {};
    const rlimit part_of_a_file = {.rlim_cur = 16, .rlim_max = 16};
    setrlimit(RLIMIT_CORE, &no_core);
    compile_all();
    setrlimit(RLIMIT_FSIZE, &part_of_a_file);  // The write that crosses it is fatal.
    IsHit(kModels);
    _exit(0);
  }
  compile_all();
  int status = 0;
  waitpid(victim, &status, 0);
  EXPECT_TRUE(::testing::KilledBySignal(SIGXFSZ)(status));
  EXPECT_FALSE(IsHit(kModels));
  for (int weight = 0; weight <= kModels; ++weight) EXPECT_TRUE(IsHit(static_cast<float>(weight)));
}

TEST_F(CacheTest, PlacesThatCannotBeWrittenOnlyCostTime) {
  by_descriptors_ = true;
  access_ = O_RDONLY;
  EXPECT_FALSE(IsHit());
  EXPECT_FALSE(IsHit());
  by_descriptors_ = false;
  cache_ = Files().front() / "below-a-file";  // Permissions would not stop a superuser.
  EXPECT_FALSE(IsHit());
  EXPECT_FALSE(IsHit());
}

TEST_F(CacheTest, EvictsOnlyItsOwnOldestFiles) {
  SetVariable("NNSL_CACHE_MEGABYTES", "1");
  ASSERT_FALSE(IsHit(1));
  for (const fs::path& path : Files()) {
    fs::resize_file(path, 2 << 20);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }
  const size_t files_per_program = Files().size();
  const fs::path foreign = cache_ / "nnsl-notes.cache";
  std::ofstream(foreign) << std::string(2 << 20, 'x');
  EXPECT_FALSE(IsHit(2));
  EXPECT_TRUE(fs::exists(foreign));
  EXPECT_EQ(Files().size(), files_per_program + 1);
  EXPECT_TRUE(IsHit(2));
}

TEST_F(CacheTest, DriverWithoutCachingLeavesNoFile) {
  device_ = DeviceOf(PluginFile("example"));
  EXPECT_FALSE(IsHit());
  EXPECT_FALSE(fs::exists(cache_));
}

}  // namespace
}  // namespace nnsl::testing
