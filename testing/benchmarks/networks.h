// What the benchmarks of whole networks share. Each takes .tflite files as its arguments.
#ifndef NNSL_TESTING_BENCHMARKS_NETWORKS_H_
#define NNSL_TESTING_BENCHMARKS_NETWORKS_H_

#include <benchmark/benchmark.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace nnsl::benchmarks {

// Registers "NETWORK/variant". Of several repetitions it also reports the best, which other
// processes disturb least.
template <typename Function>
void RegisterVariant(const std::filesystem::path& file, const std::string& variant,
                     Function function) {
  const auto best = [](const std::vector<double>& values) { return std::ranges::min(values); };
  benchmark::RegisterBenchmark(file.stem().string() + "/" + variant, std::move(function))
      ->Unit(benchmark::kMicrosecond)
      ->UseRealTime()
      ->ComputeStatistics("best", best);
}

// The body of main.
inline int RunOnFiles(int argc, char** argv, void (*register_variants)(const std::string& file)) {
  benchmark::Initialize(&argc, argv);
  for (const char* file : std::span(argv, argc).subspan(1)) register_variants(file);
  const size_t count = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return count > 0 ? 0 : 1;
}

}  // namespace nnsl::benchmarks

#endif  // NNSL_TESTING_BENCHMARKS_NETWORKS_H_
