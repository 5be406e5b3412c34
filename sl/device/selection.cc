#include "sl/device/selection.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hal/host/fork.h"
#include "hal/host/log.h"
#include "sl/device/drivers.h"
#include "sl/device/plugin_files.h"

namespace nnsl::sl {
namespace {

struct Settings {
  Mutex mutex;
  std::optional<std::string> list;  // In place of NNSL_DRIVERS.
  std::set<std::string> warnings;
};

Settings& TheSettings() {
  static auto* const settings = new Settings;
  return *settings;
}

std::string CurrentList() {
  Settings& settings = TheSettings();
  const std::lock_guard lock(settings.mutex);
  if (settings.list) return *settings.list;
  return std::string(absl::NullSafeStringView(secure_getenv("NNSL_DRIVERS")));
}

// A driver to try, by its name or its path.
struct Candidate {
  std::string entry;
  bool requested;

  bool is_reference() const { return DriverName(entry) == kReferenceDriver; }
};

std::vector<Candidate> ListCandidates(std::string_view list) {
  std::vector<Candidate> candidates;
  std::set<std::string> excluded;
  for (std::string_view entry : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    entry = absl::StripAsciiWhitespace(entry);
    if (absl::ConsumePrefix(&entry, "-")) {
      excluded.insert(DriverName(entry));
    } else {
      candidates.push_back({std::string(entry), true});
    }
  }
  if (candidates.empty()) {
    for (std::string& file : ListPluginFiles()) candidates.push_back({std::move(file), false});
    std::erase_if(candidates, std::mem_fn(&Candidate::is_reference));
  }
  if (std::ranges::none_of(candidates, &Candidate::is_reference)) {
    candidates.push_back({std::string(kReferenceDriver), false});
  }
  std::erase_if(candidates,
                [&](const auto& one) { return excluded.contains(DriverName(one.entry)); });
  return candidates;
}

std::string WhyNotFound(const std::string& entry) {
  if (IsPluginPath(entry)) return "there is no file " + entry;
  return absl::StrCat("there is no ", entry, ".so in ", absl::StrJoin(PluginFolders(), ", "));
}

class Selector {
 public:
  Selection Select(std::string_view list) && {
    const std::vector<Candidate> candidates = ListCandidates(list);
    // However late it comes in the order, the reference driver keeps its device's name.
    if (const auto found = std::ranges::find_if(candidates, &Candidate::is_reference);
        found != candidates.end()) {
      if (const auto file = FindPluginFile(found->entry)) ClaimNames(LoadDriver(*file, true));
    }
    for (const Candidate& candidate : candidates) Add(candidate);
    return std::move(selection_);
  }

 private:
  void Add(const Candidate& candidate) {
    selection_.ordered |= candidate.requested;
    const std::optional<std::string> file = FindPluginFile(candidate.entry);
    if (!file) {
      Skip(candidate, "", WhyNotFound(candidate.entry));
      return;
    }
    const Driver& driver = LoadDriver(*file, candidate.requested);
    if (!seen_.insert(&driver).second) return;
    if (const std::optional<std::string> problem = AddDevices(driver, candidate.requested)) {
      Skip(candidate, driver.origin.file, *problem);
    }
  }

  // Returns why the driver adds no device, if so.
  std::optional<std::string> AddDevices(const Driver& driver, bool requested) {
    if (!driver.status.ok()) return std::string(driver.status.message());
    if (std::optional<std::string> clash = ClaimNames(driver)) return clash;
    const size_t count_before = selection_.devices.size();
    for (const Device& device : driver.devices) {
      if (requested || !device.info().only_when_named) selection_.devices.push_back(&device);
    }
    if (selection_.devices.size() > count_before) return std::nullopt;
    return absl::StrCat(driver.devices.front().name(), " is used only when a driver list names ",
                        driver.origin.driver);
  }

  // Returns which name is taken, if one is.
  std::optional<std::string> ClaimNames(const Driver& driver) {
    if (!driver.status.ok()) return std::nullopt;
    for (const Device& device : driver.devices) {
      const Device* owner = owners_.emplace(device.name(), &device).first->second;
      if (owner == &device) continue;
      return absl::StrCat("it repeats the device name ", device.name(), " of ",
                          owner->origin().file);
    }
    return std::nullopt;
  }

  void Skip(const Candidate& candidate, const std::string& file, const std::string& reason) {
    const SkippedPlugin skipped = {DriverName(candidate.entry), file, reason, candidate.requested};
    Log(NNSL_LOG_INFO, "skipped driver ", skipped.driver, ": ", reason);
    selection_.skipped.push_back(skipped);
  }

  Selection selection_;
  std::set<const Driver*> seen_;
  std::map<std::string_view, const Device*> owners_;
};

std::string Describe(const SkippedPlugin& skipped) {
  return absl::StrCat("driver ", skipped.driver, " cannot be used: ", skipped.reason);
}

}  // namespace

absl::Status Selection::CheckComplete() const {
  const auto missing = std::ranges::find_if(skipped, &SkippedPlugin::requested);
  if (missing == skipped.end()) return absl::OkStatus();
  return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, Describe(*missing));
}

void Selection::WarnIfIncomplete() const {
  for (const SkippedPlugin& plugin : skipped) {
    if (!plugin.requested && !devices.empty()) continue;
    const std::string warning = Describe(plugin);
    Settings& settings = TheSettings();
    const std::lock_guard lock(settings.mutex);
    if (settings.warnings.insert(warning).second) Log(NNSL_LOG_WARNING, warning);
  }
}

Selection SelectDrivers(const char* list) {
  return Selector().Select(list != nullptr ? list : CurrentList());
}

absl::Status SetDrivers(const char* list) {
  if (list != nullptr) NNSL_RETURN_IF_ERROR(SelectDrivers(list).CheckComplete());
  Settings& settings = TheSettings();
  const std::lock_guard lock(settings.mutex);
  settings.list = list != nullptr ? std::optional<std::string>(list) : std::nullopt;
  return absl::OkStatus();
}

}  // namespace nnsl::sl
