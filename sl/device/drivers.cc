#include "sl/device/drivers.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "hal/host/fork.h"
#include "hal/host/host.h"
#include "hal/host/log.h"
#include "hal/host/trace.h"
#include "sl/device/extensions.h"
#include "sl/device/plugin_files.h"

namespace nnsl::sl {
namespace {

constexpr std::string_view kProxyFile = "isolation/proxy.so";
using ProxyEntry = const NnslDriver*(const NnslHost* host, const char* plugin_file,
                                     NnslMessage* message);

struct Registry {
  Mutex mutex;
  std::list<Driver> drivers;
};

Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

bool ShouldIsolate(std::string_view driver) {
  const std::string_view setting = absl::NullSafeStringView(secure_getenv("NNSL_ISOLATE"));
  for (const std::string_view entry : absl::StrSplit(setting, ',')) {
    if (DriverName(absl::StripAsciiWhitespace(entry)) == driver) return true;
  }
  return false;
}

absl::StatusOr<std::unique_ptr<Plugin>> LoadIsolated(const std::string& file) {
  const std::optional<std::string> proxy = FindInPluginFolders(kProxyFile);
  if (!proxy) return OpFailed("NNSL_ISOLATE names it, but no plugin folder holds ", kProxyFile);
  const absl::StatusOr<void*> entry = LoadFunction(*proxy, "nnsl_isolated_driver_entry");
  if (!entry.ok()) return Annotate(entry.status(), *proxy);
  NnslMessage message = {};
  const NnslDriver* driver = reinterpret_cast<ProxyEntry*>(*entry)(&Host(), file.c_str(), &message);
  if (driver == nullptr) return FromResult(ANEURALNETWORKS_UNAVAILABLE_DEVICE, message);
  return Plugin::Start(driver);
}

absl::StatusOr<std::unique_ptr<Plugin>> LoadHere(Driver& driver, bool named) {
  const NnslDriver* table = std::exchange(driver.dormant, nullptr);
  if (table == nullptr) {
    NNSL_ASSIGN_OR_RETURN(table, Plugin::Enter(driver.origin.file));
  }
  if (absl::Status seen = named ? absl::OkStatus() : Plugin::Probe(table); !seen.ok()) {
    driver.dormant = table;
    return seen;
  }
  return Plugin::Start(table);
}

absl::Status Load(Driver& driver, bool named) {
  const Origin& origin = driver.origin;
  const std::string span_name = "load " + origin.driver;
  const TraceSpan span(span_name);
  NNSL_ASSIGN_OR_RETURN(driver.plugin,
                        origin.isolated ? LoadIsolated(origin.file) : LoadHere(driver, named));
  for (const Plugin::Device& listed : driver.plugin->devices()) {
    const Device& device = driver.devices.emplace_back(driver.plugin->driver(), listed, origin);
    for (const NnslExtension& extension : device.extensions()) {
      NNSL_RETURN_IF_ERROR(RegisterExtension(extension));
    }
  }
  Log(NNSL_LOG_INFO, "loaded driver ", origin.driver, " from ", origin.file);
  return absl::OkStatus();
}

}  // namespace

const Driver& LoadDriver(const std::string& file, bool named) {
  std::error_code error;
  const std::string canonical = std::filesystem::canonical(file, error);
  Origin origin = {.driver = DriverName(file), .file = error ? file : canonical};
  origin.isolated = ShouldIsolate(origin.driver);

  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto known = std::ranges::find_if(registry.drivers, [&](const Driver& driver) {
    return driver.origin.file == origin.file && driver.origin.isolated == origin.isolated;
  });
  Driver driver = {.origin = std::move(origin)};
  if (known != registry.drivers.end()) {
    if (known->dormant == nullptr || !named) return *known;
    driver.dormant = known->dormant;  // Others may be reading that entry, so a new one hides it.
  }
  driver.status = CatchExceptions([&] { return Load(driver, named); });
  return registry.drivers.emplace_front(std::move(driver));
}

bool IsDevice(const ANeuralNetworksDevice* handle) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  for (const Driver& driver : registry.drivers) {
    for (const Device& device : driver.devices) {
      if (&device == handle) return true;
    }
  }
  return false;
}

}  // namespace nnsl::sl
