// Compares variants of one job on a machine whose speed changes from second to second. They take
// turns of a few milliseconds, and each turn counts only beside its neighbours.
#ifndef NNSL_TESTING_BENCHMARKS_TURNS_H_
#define NNSL_TESTING_BENCHMARKS_TURNS_H_

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace nnsl::benchmarks {

struct Variant {
  std::string name;
  std::function<double()> take_turn;  // Returns the microseconds for one execution.
};

// The microseconds for each call over one turn. The first is left out: it finds the caches cold.
template <typename Call>
double TimeOneTurn(const Call& call) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kTurn(4);
  call();
  const Clock::time_point begin = Clock::now();
  for (int calls = 1;; ++calls) {
    call();
    const std::chrono::duration<double, std::micro> elapsed = Clock::now() - begin;
    if (elapsed >= kTurn) return elapsed.count() / calls;
  }
}

// Each iteration is a round of turns. A variant's counter is the first variant's best time,
// multiplied by the median over the rounds of their ratio.
inline void TakeTurns(benchmark::State& state, std::span<const Variant> variants) {
  std::vector<double> firsts;
  std::vector<std::vector<double>> ratios(variants.size());
  for ([[maybe_unused]] auto round : state) {
    for (size_t i = 0; i < variants.size(); ++i) {
      const double time = variants[i].take_turn();
      if (i == 0) firsts.push_back(time);
      ratios[i].push_back(time / firsts.back());
    }
  }
  for (size_t i = 0; i < variants.size(); ++i) {
    std::ranges::sort(ratios[i]);
    state.counters[variants[i].name] = std::ranges::min(firsts) * ratios[i][firsts.size() / 2];
  }
}

}  // namespace nnsl::benchmarks

#endif  // NNSL_TESTING_BENCHMARKS_TURNS_H_
