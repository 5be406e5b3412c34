// From a network's file to its first result, with the drivers loaded: without a cache, with an
// empty one, and with a warm one. The counter "prepare" is the part before the first run.
#include <nnsl/session_cpp.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "testing/benchmarks/networks.h"

namespace nnsl::benchmarks {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

enum class Cache { kNone, kEmpty, kWarm };

Session Prepare(const std::string& file, const std::string& cache_folder) {
  Session session(file);
  session.SetCacheFolder(cache_folder);
  session.Prepare();
  return session;
}

void TimeStart(benchmark::State& state, const std::string& file, Cache cache) {
  const fs::path folder = fs::temp_directory_path() / ("nnsl-cache-" + std::to_string(getpid()));
  const std::string setting = cache == Cache::kNone ? "" : folder;
  Prepare(file, cache == Cache::kWarm ? setting : "").Run();
  Microseconds preparing(0);
  for ([[maybe_unused]] auto iteration : state) {
    const Clock::time_point begin = Clock::now();
    Session session = Prepare(file, setting);
    preparing += Clock::now() - begin;
    session.Run();

    state.PauseTiming();
    session = Session();
    if (cache == Cache::kEmpty) fs::remove_all(folder);
    state.ResumeTiming();
  }
  fs::remove_all(folder);
  state.counters["prepare"] = {preparing.count(), benchmark::Counter::kAvgIterations};
}

void RegisterStarts(const std::string& file) {
  for (const auto& [name, cache] : {std::pair("no_cache", Cache::kNone),
                                    {"empty_cache", Cache::kEmpty},
                                    {"warm_cache", Cache::kWarm}}) {
    RegisterVariant(file, name,
                    [file, cache](benchmark::State& state) { TimeStart(state, file, cache); });
  }
}

}  // namespace
}  // namespace nnsl::benchmarks

int main(int argc, char** argv) {
  return nnsl::benchmarks::RunOnFiles(argc, argv, nnsl::benchmarks::RegisterStarts);
}
