#include "hal/host/plugin.h"

#include <dlfcn.h>

#include <array>
#include <bit>
#include <cmath>

#include "absl/strings/strip.h"
#include "hal/graph/status.h"
#include "hal/host/host.h"

namespace nnsl {
namespace {

constexpr uint32_t kDefaultAlignment = 64;

template <typename... Pieces>
absl::Status Unusable(const Pieces&... pieces) {
  return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, absl::StrCat(pieces...));
}

// Points `table` at a copy of itself in `storage`, unless it is null.
template <typename Table>
void CopyTable(const Table*& table, Table& storage) {
  if (table == nullptr) return;
  storage = CopySized(table);
  table = &storage;
}

// `names` are those of the functions, in order.
template <typename... Functions>
absl::Status RequireAll(const void* table, std::string_view type,
                        const std::array<std::string_view, sizeof...(Functions)>& names,
                        Functions... functions) {
  const std::array given = {(functions != nullptr)...};
  const auto missing = std::ranges::find(given, false);
  if (table == nullptr || missing == given.end()) return absl::OkStatus();
  return Unusable("its ", type, " lacks the function ", names[missing - given.begin()],
                  ", or has too small a size");
}

template <typename Number>
void SetDefault(Number& value, Number fallback) {
  if (value == 0) value = fallback;
}

void FillDefaults(NnslDeviceInfo& info) {
  if (info.hardware == nullptr) info.hardware = "";
  SetDefault(info.performance.time, 1.0F);
  SetDefault(info.performance.energy, 1.0F);
  NnslPerformance float32 = info.performance;
  for (const auto& entry : std::span(info.type_performance, info.type_performance_count)) {
    if (entry.operand_type != ANEURALNETWORKS_TENSOR_FLOAT32) continue;
    if (entry.performance.time != 0) float32.time = entry.performance.time;
    if (entry.performance.energy != 0) float32.energy = entry.performance.energy;
  }
  SetDefault(info.relaxed_performance.time, float32.time);
  SetDefault(info.relaxed_performance.energy, float32.energy);
  SetDefault(info.preferred_alignment, kDefaultAlignment);
  SetDefault(info.preferred_padding, 1U);
}

bool HasMissingList(const NnslDeviceInfo& info) {
  const auto is_incomplete = [](const NnslExtension& extension) {
    return extension.name == nullptr ||
           (extension.operand_type_count > 0 && extension.operand_types == nullptr);
  };
  return (info.type_performance_count > 0 && info.type_performance == nullptr) ||
         (info.extension_count > 0 && info.extensions == nullptr) ||
         std::ranges::any_of(std::span(info.extensions, info.extension_count), is_incomplete);
}

bool HasBadCost(const NnslDeviceInfo& info) {
  std::vector<float> costs = {info.performance.time,         info.performance.energy,
                              info.relaxed_performance.time, info.relaxed_performance.energy,
                              info.launch_microseconds,      info.gigabytes_per_second};
  for (const auto& entry : std::span(info.type_performance, info.type_performance_count)) {
    costs.insert(costs.end(), {entry.performance.time, entry.performance.energy});
  }
  return std::ranges::any_of(costs, [](float cost) { return !std::isfinite(cost) || cost < 0; });
}

absl::StatusOr<NnslDeviceInfo> ReadInfo(const NnslDeviceInfo* described) {
  if (described == nullptr) return Unusable("a device has no description");
  if (described->size == 0) return Unusable("an NnslDeviceInfo has no size; set it to its sizeof");
  NnslDeviceInfo info = CopySized(described);
  if (info.name == nullptr || *info.name == '\0') return Unusable("a device has no name");
  const auto bad = [&](std::string_view what) { return Unusable("device ", info.name, what); };
  if (info.version == nullptr) return bad(" has no version");
  if (info.feature_level < ANEURALNETWORKS_FEATURE_LEVEL_1) return bad(" has no feature level");
  if (HasMissingList(info)) return bad(" counts entries in a list that is null");
  FillDefaults(info);
  if (HasBadCost(info)) return bad(" reports a performance that is negative or not finite");
  if (info.model_cache_files > kMaxCacheFiles || info.data_cache_files > kMaxCacheFiles) {
    return bad(" needs more than 32 cache files of one kind");
  }
  if (!std::has_single_bit(info.preferred_alignment) ||
      !std::has_single_bit(info.preferred_padding)) {
    return bad(" prefers an alignment or a padding that is no power of two");
  }
  return info;
}

}  // namespace

absl::StatusOr<void*> LoadFunction(const std::string& file, const char* name) {
  // Without a slash, dlopen would search the library path.
  const std::string path = file.find('/') == std::string::npos ? "./" + file : file;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    return Unusable("it cannot be loaded: ", absl::StripPrefix(dlerror(), path + ": "));
  }
  if (void* function = dlsym(handle, name)) return function;
  dlclose(handle);
  return Unusable("it is no plugin: it does not export ", name);
}

absl::StatusOr<std::unique_ptr<Plugin>> Plugin::Load(const std::string& file) {
  NNSL_ASSIGN_OR_RETURN(const NnslDriver* driver, Enter(file));
  return Start(driver);
}

absl::StatusOr<const NnslDriver*> Plugin::Enter(const std::string& file, const NnslHost& host) {
  NNSL_ASSIGN_OR_RETURN(void* entry, LoadFunction(file, "nnsl_driver_entry"));
  return reinterpret_cast<decltype(&nnsl_driver_entry)>(entry)(&host);
}

absl::Status Plugin::Probe(const NnslDriver* driver) {
  // Start says what is wrong with these.
  if (driver == nullptr || driver->hal_version.major != NNSL_HAL_MAJOR) return absl::OkStatus();
  const auto probe = CopySized(driver).probe;
  NnslMessage message = {};
  return probe == nullptr ? absl::OkStatus() : FromResult(probe(driver, &message), message);
}

absl::StatusOr<std::unique_ptr<Plugin>> Plugin::Start(const NnslDriver* driver) {
  if (driver == nullptr) {
    return Unusable("it declined to start with HAL version ", NNSL_HAL_MAJOR, ".", NNSL_HAL_MINOR);
  }
  if (const NnslVersion version = driver->hal_version; version.major != NNSL_HAL_MAJOR) {
    return Unusable("it is for HAL version ", version.major, ".", version.minor,
                    ", and this host has ", NNSL_HAL_MAJOR, ".", NNSL_HAL_MINOR);
  }
  std::unique_ptr<Plugin> plugin(new Plugin(driver));
  NNSL_RETURN_IF_ERROR(plugin->CheckTables());
  NNSL_RETURN_IF_ERROR(plugin->ListDevices(driver));
  return plugin;
}

Plugin::Plugin(const NnslDriver* driver) : driver_(CopySized(driver)) {
  driver_.hal_version.minor = std::min<uint16_t>(driver_.hal_version.minor, NNSL_HAL_MINOR);
  CopyTable(driver_.caching, caching_);
  CopyTable(driver_.memory, memory_);
  CopyTable(driver_.fenced, fenced_);
  CopyTable(driver_.binding, binding_);
  CopyTable(driver_.profiling, profiling_);
  CopyTable(driver_.shapes, shapes_);
}

absl::Status Plugin::CheckTables() const {
  absl::Status status = RequireAll(
      &driver_, "NnslDriver",
      {"list_devices", "describe", "check", "prepare", "execute", "release"}, driver_.list_devices,
      driver_.describe, driver_.check, driver_.prepare, driver_.execute, driver_.release);
  status.Update(RequireAll(driver_.caching, "NnslCachingTable", {"save", "restore"}, caching_.save,
                           caching_.restore));
  status.Update(RequireAll(driver_.memory, "NnslMemoryTable",
                           {"allocate", "upload", "download", "release"}, memory_.allocate,
                           memory_.upload, memory_.download, memory_.release));
  status.Update(RequireAll(driver_.fenced, "NnslFencedTable", {"start", "finish"}, fenced_.start,
                           fenced_.finish));
  status.Update(RequireAll(driver_.binding, "NnslBindingTable", {"bind", "run", "unbind"},
                           binding_.bind, binding_.run, binding_.unbind));
  status.Update(
      RequireAll(driver_.profiling, "NnslProfilingTable", {"profile"}, profiling_.profile));
  status.Update(RequireAll(driver_.shapes, "NnslShapeTable", {"infer"}, shapes_.infer));
  return status;
}

absl::Status Plugin::ListDevices(const NnslDriver* original) {
  NnslDevice* const* handles = nullptr;
  uint32_t count = 0;
  NnslMessage message = {};
  NNSL_RETURN_IF_ERROR(
      FromResult(driver_.list_devices(original, &handles, &count, &message), message));
  if (count == 0 || handles == nullptr) return Unusable("it lists no device");
  for (NnslDevice* handle : std::span(handles, count)) {
    NNSL_ASSIGN_OR_RETURN(NnslDeviceInfo info, ReadInfo(driver_.describe(handle)));
    if (driver_.caching == nullptr) info.model_cache_files = info.data_cache_files = 0;
    devices_.push_back({handle, info});
  }
  return absl::OkStatus();
}

}  // namespace nnsl
