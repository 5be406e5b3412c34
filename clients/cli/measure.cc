#include "clients/cli/measure.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace nnsl::cli {

double Percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const double below = std::floor(position);
  return std::lerp(values[below], values[std::ceil(position)], position - below);
}

// getrusage will not do: its figure starts from that of the parent process.
double PeakResidentMegabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

}  // namespace nnsl::cli
