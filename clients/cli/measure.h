// Time and memory.
#ifndef NNSL_CLIENTS_CLI_MEASURE_H_
#define NNSL_CLIENTS_CLI_MEASURE_H_

#include <chrono>
#include <cstddef>
#include <vector>

namespace nnsl::cli {

class Stopwatch {
 public:
  double Milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Calls `body` until both minimums are reached.
template <typename Body>
void Repeat(double least_ms, size_t least_calls, const Body& body) {
  const Stopwatch total;
  for (size_t calls = 0; calls < least_calls || total.Milliseconds() < least_ms; ++calls) body();
}

// The same, and returns each call's milliseconds.
template <typename Body>
std::vector<double> TimeCalls(double least_ms, size_t least_calls, const Body& body) {
  std::vector<double> times;
  Repeat(least_ms, least_calls, [&] {
    const Stopwatch call;
    body();
    times.push_back(call.Milliseconds());
  });
  return times;
}

// Interpolates between the nearest two, as NumPy does. There is at least one value.
double Percentile(std::vector<double> values, double percent);

// The most memory that this program has had resident, in units of 2^20 bytes.
double PeakResidentMegabytes();

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_MEASURE_H_
