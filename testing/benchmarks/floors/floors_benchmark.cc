// Times each workload on one thread, beside its floor: the longer of the time to move its bytes and
// the time for its arithmetic, at rates that are measured here too. Arguments are patterns of
// names.
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"
#include "testing/benchmarks/floors/workloads.h"
#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/devices.h"
#include "testing/conformance/random/layers.h"

namespace nnsl::conformance {
namespace {

// The least microseconds that a call takes, over some milliseconds.
template <typename Function>
double Microseconds(const Function& call) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(15);
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3 || Clock::now() < deadline; ++round) {
    const auto start = Clock::now();
    call();
    least =
        std::min(least, std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  return least;
}

// A copy reads one half of the bytes, and writes the other.
double MicrosecondsToMove(double bytes) {
  Bytes buffer(static_cast<size_t>(bytes) + 128);
  const size_t half = static_cast<size_t>(bytes) / 128 * 64;
  return Microseconds([&] {
    std::memcpy(buffer.data() + half, buffer.data(), half);
    asm volatile("" : : "r"(buffer.data()) : "memory");
  });
}

// Each of these waits one cycle for the one before.
double CyclesPerMicrosecond() {
  constexpr int kCycles = 100000;
  return kCycles / Microseconds([] {
           uint64_t value = 1;
           for (int i = 0; i < kCycles; ++i) {
             value += value;
             asm volatile("" : "+r"(value));
           }
         });
}

struct Timing {
  std::string name;
  const char* driver;
  double microseconds;
  double memory;  // The two floors.
  double arithmetic;

  double ratio() const { return microseconds / std::max(memory, arithmetic); }

  void KeepLeast(const Timing& other) {
    microseconds = std::min(microseconds, other.microseconds);
    memory = std::min(memory, other.memory);
    arithmetic = std::min(arithmetic, other.arithmetic);
  }
};

class Bench {
 public:
  // Keeps the highest so far.
  void MeasureRates() {
    cycles_ = std::max(cycles_, CyclesPerMicrosecond());
    for (const Type type : {Type::kFloat32, Type::kInt8}) {
      constexpr int kSide = 384;
      const Workload product = {"a matrix product", type, [](CaseBuilder& b) {
                                  Dense(b, b.Input({kSide, kSide}), kSide);
                                  return Work{};
                                }};
      double& rate = products_[IsQuantized(type)];
      rate = std::max(rate, std::pow(kSide, 3) / Time(product).microseconds);
    }
  }

  void PrintRates() const {
    std::cout << absl::StrFormat(
        "In a nanosecond: %.0f multiply-adds in float32, %.0f in bytes, and %.1f cycles.\n\n",
        products_[0] / 1000, products_[1] / 1000, cycles_ / 1000);
  }

  Timing Time(const Workload& workload) const {
    Dice dice(1);
    CaseBuilder builder(dice, {.type = workload.type});
    const Work work = workload.build(builder);
    Case test = std::move(builder).Finish().value();
    double bytes = -work.unread;
    for (CaseOperand& operand : test.main.operands) {
      if (operand.lifetime == Lifetime::kOutput)
        operand.data.resize(RoomFor(operand));
      else
        bytes += static_cast<double>(operand.data.size());
    }
    const auto model = CaseModel::Build(library_, test).value();
    const bool compiled = model->IsSupportedBy(onednn_).value();
    const client::Compilation compilation = model->Compile(compiled ? onednn_ : reference_).value();
    CaseExecution run(test.main, compilation);
    run.execution().SetReusable(true);
    run.SetBuffers();
    const Outputs outputs = run.Collect(run.execution().Compute()).value();
    for (const Output& output : outputs) bytes += static_cast<double>(output.data.size());
    const double microseconds = Microseconds([&] {
      if (run.execution().Compute() != 0) throw std::runtime_error(library_.nnsl_last_error());
    });
    return {workload.name, compiled ? "onednn" : "reference", microseconds,
            MicrosecondsToMove(bytes),
            work.products / products_[IsQuantized(workload.type)] + work.lanes / products_[0] +
                work.scalars / cycles_};
  }

 private:
  static size_t RoomFor(const CaseOperand& output) {
    constexpr size_t kMostBoxes = 1000;
    size_t bytes = ElementBytes(output.type);
    for (const uint32_t extent : output.dimensions) bytes *= extent == 0 ? kMostBoxes : extent;
    return bytes;
  }

  const client::Library& library_ = linkedNnApiSupportLibrary();
  const ANeuralNetworksDevice* onednn_ = OpenDevice(library_, "onednn", "nnsl-onednn").value();
  const ANeuralNetworksDevice* reference_ =
      OpenDevice(library_, kReferenceDriver, kReferenceDevice).value();
  double cycles_ = 1;
  std::array<double, 2> products_ = {1, 1};  // In a microsecond: of floats, and of bytes.
};

int Report(std::span<char*> patterns) {
  constexpr double kLimit = 10;
  constexpr int kRounds = 8;  // A shared machine's speed changes from one second to the next.
  std::vector<Workload> workloads = Workloads();
  std::erase_if(workloads, [&](const Workload& workload) {
    const auto matches = [&](const char* pattern) {
      return fnmatch(pattern, workload.name.c_str(), 0) == 0;
    };
    return !patterns.empty() && std::ranges::none_of(patterns, matches);
  });
  if (workloads.empty()) return 1;
  Bench bench;
  std::vector<Timing> timings;
  for (int round = 0; round < kRounds; ++round) {
    bench.MeasureRates();
    for (size_t i = 0; i < workloads.size(); ++i) {
      const Timing timing = bench.Time(workloads[i]);
      if (round == 0) timings.push_back(timing);
      timings[i].KeepLeast(timing);
    }
  }
  bench.PrintRates();
  std::ranges::sort(timings, std::greater(), &Timing::ratio);
  std::cout << "| case | driver | us | memory floor | arithmetic floor | ratio |\n"
               "|---|---|--:|--:|--:|--:|\n";
  double logarithms = 0;
  for (const Timing& t : timings) {
    std::cout << absl::StrFormat("| %s | %s | %.1f | %.1f | %.1f | %.1f |\n", t.name, t.driver,
                                 t.microseconds, t.memory, t.arithmetic, t.ratio());
    logarithms += std::log(t.ratio());
  }
  std::cout << absl::StrFormat(
      "\n%.2f times the floor, as the geometric mean of %d cases; %d are above %g times\n",
      std::exp(logarithms / static_cast<double>(timings.size())), timings.size(),
      std::ranges::count_if(timings, [](const Timing& t) { return t.ratio() > kLimit; }), kLimit);
  return 0;
}

}  // namespace
}  // namespace nnsl::conformance

int main(int argc, char** argv) try {
  setenv("NNSL_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  return nnsl::conformance::Report(std::span(argv, argc).subspan(1));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
