// What the automatic plan gains or loses against the CPU alone, beside each simulated accelerator:
// "alternate" takes every second operation, and "fast" takes all. The counters say how many steps
// the plan has, and how many of its operations left the CPU.
#include <nnsl/client.h>
#include <nnsl/session_cpp.h>

#include <memory>

#include "testing/benchmarks/networks.h"

namespace nnsl::benchmarks {
namespace {

// A list that only leaves drivers out, since one that names a driver overrides the cost model.
std::string AllBut(std::initializer_list<std::string_view> wanted) {
  const client::DeviceList found(linkedNnApiSupportLibrary(), "");
  std::string list;
  for (const NnslListedDevice& listed : found.devices()) {
    if (std::ranges::count(wanted, listed.driver) == 0) list.append(",-").append(listed.driver);
  }
  return list;
}

void TimePlan(benchmark::State& state, Session& session) {
  session.Run();
  for ([[maybe_unused]] auto iteration : state) session.Run();

  const ANeuralNetworksCompilation* compilation = session.Internals().compilation;
  uint64_t steps = 0;
  nnsl_get_counter(compilation, NNSL_COUNTER_STEPS, &steps);
  state.counters["steps"] = static_cast<double>(steps);
  const NnslPlacement* placements = nullptr;
  uint32_t count = 0;
  nnsl_get_placements(compilation, &placements, &count);
  const auto is_moved = [](const NnslPlacement& placement) {
    int32_t type = ANEURALNETWORKS_DEVICE_UNKNOWN;
    ANeuralNetworksDevice_getType(placement.device, &type);
    return type == ANEURALNETWORKS_DEVICE_ACCELERATOR;
  };
  state.counters["moved"] =
      static_cast<double>(std::ranges::count_if(std::span(placements, count), is_moved));
}

void RegisterPlans(const std::string& file) {
  for (const char* driver : {"onednn", "alternate", "fast"}) {
    const auto session = std::make_shared<Session>(file);
    session->SetDrivers(AllBut({driver, "onednn", "reference"}));
    RegisterVariant(file, driver,
                    [session](benchmark::State& state) { TimePlan(state, *session); });
  }
}

}  // namespace
}  // namespace nnsl::benchmarks

int main(int argc, char** argv) {
  return nnsl::benchmarks::RunOnFiles(argc, argv, nnsl::benchmarks::RegisterPlans);
}
