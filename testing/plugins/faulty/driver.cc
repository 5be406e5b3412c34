// The fault-injection plugin's table. Each function first does what NNSL_FAULT asks of it. That
// happens outside the SDK's adapter, which would not let an invalid result code through.
#include <tuple>
#include <type_traits>

#include "testing/plugins/faulty/device.h"
#include "testing/plugins/faulty/fault_plan.h"

namespace nnsl::faulty {
namespace {

template <Call kCall, typename Result, typename... Arguments>
void Intercept(Result (*&slot)(Arguments...)) {
  static const auto original = slot;
  slot = [](Arguments... arguments) -> Result {
    if constexpr (std::is_same_v<Result, NnslResult>) {
      const std::optional<NnslResult> fault =
          InjectFaults(kCall, std::get<NnslMessage*>(std::tuple(arguments...)));
      if (!fault) return original(arguments...);
      if (kCall.text() == "finish") original(arguments...);  // Even a failure frees the job.
      return *fault;
    } else {
      NnslMessage unheard;
      InjectFaults(kCall, &unheard);
      return original(arguments...);
    }
  };
}

// Replaces a table with a copy that can be changed.
template <typename Table>
Table& Edit(const Table*& table) {
  static Table copy = *table;
  table = &copy;
  return copy;
}

void InterceptAll(NnslDriver& driver) {
  Intercept<"probe">(driver.probe);
  Intercept<"list_devices">(driver.list_devices);
  Intercept<"describe">(driver.describe);
  Intercept<"check">(driver.check);
  Intercept<"prepare">(driver.prepare);
  Intercept<"execute">(driver.execute);
  Intercept<"release">(driver.release);
  Intercept<"revive">(driver.revive);
  Intercept<"save">(Edit(driver.caching).save);
  Intercept<"restore">(Edit(driver.caching).restore);
  Intercept<"allocate">(Edit(driver.memory).allocate);
  Intercept<"upload">(Edit(driver.memory).upload);
  Intercept<"download">(Edit(driver.memory).download);
  Intercept<"import">(Edit(driver.memory).import);
  Intercept<"release_memory">(Edit(driver.memory).release);
  Intercept<"start">(Edit(driver.fenced).start);
  Intercept<"finish">(Edit(driver.fenced).finish);
  Intercept<"bind">(Edit(driver.binding).bind);
  Intercept<"run">(Edit(driver.binding).run);
  Intercept<"unbind">(Edit(driver.binding).unbind);
  Intercept<"profile">(Edit(driver.profiling).profile);
  Intercept<"infer">(Edit(driver.shapes).infer);
}

const NnslDriver* Enter(const NnslHost* host) {
  NnslMessage unheard;
  if (InjectFaults("entry", &unheard)) return nullptr;
  if (Has("exact_version") && host->hal_version.minor != NNSL_HAL_MINOR) return nullptr;
  constexpr sdk::Features kEverything = {true, true, true, true, true, true, true, &absl::OkStatus};
  NnslDriver& driver = *sdk::MakeDriver(host, &ListDevices, kEverything);
  InterceptAll(driver);
  if (Has("bad_description")) driver.caching = nullptr;  // The device still asks for cache files.
  if (Has("missing_function")) driver.release = nullptr;
  if (Has("any_major")) driver.hal_version.major = host->hal_version.major;
  return &driver;
}

}  // namespace
}  // namespace nnsl::faulty

const NnslDriver* nnsl_driver_entry(const NnslHost* host) { return nnsl::faulty::Enter(host); }
