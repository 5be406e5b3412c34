#include "hal/sdk/driver.h"

#include <algorithm>
#include <forward_list>
#include <string_view>
#include <utility>

namespace nnsl::sdk {
namespace {

// The SDK is linked statically and hidden, so each plugin has a copy of its own.
constinit const NnslHost* plugin_host = nullptr;

struct Driver : NnslDriver {
  std::function<absl::StatusOr<Devices>()> find_devices;
  absl::Status (*look_for_hardware)();
  mutable std::vector<NnslDevice*> handles;
};

Device& Unwrap(NnslDevice* handle) { return *reinterpret_cast<Device*>(handle); }
Program& Unwrap(NnslProgram* handle) { return *reinterpret_cast<Program*>(handle); }
Binding& Unwrap(NnslBinding* handle) { return *reinterpret_cast<Binding*>(handle); }
Job& Unwrap(NnslJob* handle) { return *reinterpret_cast<Job*>(handle); }
DeviceMemory& Unwrap(NnslDeviceMemory* handle) { return *reinterpret_cast<DeviceMemory*>(handle); }

template <typename Body>
NnslResult Guard(NnslMessage* message, const Body& body) {
  return ToResult(CatchExceptions(body), message);
}

// Hands the object that `create` returns to the host.
template <typename Handle, typename Create>
NnslResult Give(Handle** handle, NnslMessage* message, const Create& create) {
  return Guard(message, [&]() -> absl::Status {
    NNSL_ASSIGN_OR_RETURN(auto object, create());
    *handle = reinterpret_cast<Handle*>(object.release());
    return absl::OkStatus();
  });
}

template <typename Handle>
void Release(Handle* handle) {
  delete &Unwrap(handle);
}

absl::Status Missing(std::string_view method) {
  return OpFailed("the driver does not implement ", method);
}

NnslResult ListDevices(const NnslDriver* table, NnslDevice* const** devices, uint32_t* count,
                       NnslMessage* message) {
  return Guard(message, [&]() -> absl::Status {
    const auto& driver = static_cast<const Driver&>(*table);
    NNSL_ASSIGN_OR_RETURN(Devices found, driver.find_devices());
    std::vector<NnslDevice*>& handles = driver.handles;
    for (auto& device : found) handles.push_back(reinterpret_cast<NnslDevice*>(device.release()));
    *devices = handles.data();
    *count = handles.size();
    return absl::OkStatus();
  });
}

NnslResult Probe(const NnslDriver* table, NnslMessage* message) {
  return Guard(message, static_cast<const Driver&>(*table).look_for_hardware);
}

const NnslDeviceInfo* DescribeDevice(NnslDevice* device) { return &Unwrap(device).info(); }

NnslResult Check(NnslDevice* device, const NnslGraph* graph, NnslVerdict* verdicts,
                 NnslMessage* message) {
  return Guard(message, [&] {
    return Unwrap(device).CheckGraph(Graph(*graph), {verdicts, graph->operation_count});
  });
}

NnslResult Prepare(NnslDevice* device, const NnslGraph* graph, const NnslPrepareOptions* options,
                   NnslProgram** program, NnslMessage* message) {
  return Give(program, message, [&] { return Unwrap(device).Prepare(Graph(*graph), *options); });
}

NnslResult Execute(NnslProgram* program, const NnslRequest* request, NnslReport* report,
                   NnslMessage* message) {
  return Guard(message, [&] { return Unwrap(program).Execute(*request, *report); });
}

NnslResult Save(NnslProgram* program, const NnslCacheWriter* writer, NnslMessage* message) {
  return Guard(message, [&] { return Unwrap(program).Save(*writer); });
}

NnslResult Restore(NnslDevice* device, const NnslGraph* graph, const NnslPrepareOptions* options,
                   const NnslBlob* blobs, NnslProgram** program, NnslMessage* message) {
  const NnslDeviceInfo& info = Unwrap(device).info();
  const std::span all(blobs, info.model_cache_files + info.data_cache_files);
  return Give(program, message,
              [&] { return Unwrap(device).Restore(Graph(*graph), *options, all); });
}

NnslResult Allocate(NnslDevice* device, size_t length, NnslDeviceMemory** memory,
                    NnslMessage* message) {
  return Give(memory, message, [&] { return Unwrap(device).Allocate(length); });
}

NnslResult Upload(NnslDeviceMemory* memory, const void* from, size_t length, NnslMessage* message) {
  const std::span bytes(static_cast<const std::byte*>(from), length);
  return Guard(message, [&] { return Unwrap(memory).Upload(bytes); });
}

NnslResult Download(NnslDeviceMemory* memory, void* to, size_t length, NnslMessage* message) {
  const std::span bytes(static_cast<std::byte*>(to), length);
  return Guard(message, [&] { return Unwrap(memory).Download(bytes); });
}

NnslResult Import(NnslDevice* device, const NnslMemory* mapping, bool writable,
                  NnslDeviceMemory** memory, NnslMessage* message) {
  return Give(memory, message, [&] { return Unwrap(device).Import(*mapping, writable); });
}

NnslResult ImportOpaque(NnslDevice* device, const NnslOpaqueMemory* opaque,
                        NnslDeviceMemory** memory, NnslMessage* message) {
  return Give(memory, message, [&] { return Unwrap(device).ImportOpaque(*opaque); });
}

NnslResult Start(NnslProgram* program, const NnslRequest* request, const int32_t* dependencies,
                 uint32_t dependency_count, uint64_t timeout, NnslJob** job, int32_t* fence,
                 NnslMessage* message) {
  return Give(job, message, [&]() -> absl::StatusOr<std::unique_ptr<Job>> {
    NNSL_ASSIGN_OR_RETURN(StartedJob started,
                          Unwrap(program).Start(*request, {dependencies, dependency_count}, timeout));
    *fence = started.fence;
    return std::move(started.job);
  });
}

NnslResult Finish(NnslJob* job, NnslReport* report, NnslMessage* message) {
  const std::unique_ptr<Job> owned(&Unwrap(job));
  return Guard(message, [&] { return owned->Finish(*report); });
}

NnslResult Bind(NnslProgram* program, const NnslRequest* request, NnslBinding** binding,
                NnslMessage* message) {
  return Give(binding, message, [&] { return Unwrap(program).Bind(*request); });
}

NnslResult Run(NnslBinding* binding, NnslDeadline deadline, NnslReport* report,
               NnslMessage* message) {
  return Guard(message, [&] { return Unwrap(binding).Run(deadline, *report); });
}

NnslResult Profile(NnslProgram* program, const NnslRequest* request, NnslReport* report,
                   const NnslProfileWriter* writer, NnslMessage* message) {
  return Guard(message, [&] { return Unwrap(program).Profile(*request, *report, *writer); });
}

NnslResult Infer(NnslDevice* device, const NnslGraph* graph, uint32_t index,
                 NnslShape* output_shapes, NnslMessage* message) {
  return Guard(message, [&] {
    const Operation operation = Graph(*graph).operation(index);
    std::vector<Shape> shapes(output_shapes, output_shapes + operation.output_count());
    absl::Status status = Unwrap(device).InferShapes(operation, shapes);
    std::ranges::copy(shapes, output_shapes);
    return status;
  });
}

NnslResult Revive(NnslDevice* device, NnslMessage* message) {
  return Guard(message, [&] { return Unwrap(device).Revive(); });
}

constexpr NnslCachingTable kCaching = {sizeof kCaching, Save, Restore};
constexpr NnslMemoryTable kMemory = {sizeof kMemory, Allocate, Upload,      Download,
                                     Import,         Release,  ImportOpaque};
constexpr NnslFencedTable kFenced = {sizeof kFenced, Start, Finish};
constexpr NnslBindingTable kBinding = {sizeof kBinding, Bind, Run, Release};
constexpr NnslProfilingTable kProfiling = {sizeof kProfiling, Profile};
constexpr NnslShapeTable kShapes = {sizeof kShapes, Infer};

}  // namespace

absl::Status DeviceMemory::Upload(std::span<const std::byte>) { return Missing("Upload"); }

absl::Status DeviceMemory::Download(std::span<std::byte>) { return Missing("Download"); }

absl::Status Program::Save(const NnslCacheWriter&) { return Missing("Save"); }

absl::StatusOr<StartedJob> Program::Start(const NnslRequest&, std::span<const int32_t>, uint64_t) {
  return Missing("Start");
}

absl::StatusOr<std::unique_ptr<Binding>> Program::Bind(const NnslRequest&) {
  return Missing("Bind");
}

absl::Status Program::Profile(const NnslRequest&, NnslReport&, const NnslProfileWriter&) {
  return Missing("Profile");
}

absl::Status Device::CheckGraph(Graph graph, std::span<NnslVerdict> verdicts) {
  for (uint32_t i = 0; i < graph.operation_count(); ++i) {
    const absl::Status status = Check(graph.operation(i));
    NnslVerdict& verdict = verdicts[i];
    verdict.supported = status.ok();
    verdict.reason[status.message().copy(verdict.reason, sizeof verdict.reason - 1)] = '\0';
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Program>> Device::Restore(Graph, const NnslPrepareOptions&,
                                                         std::span<const NnslBlob>) {
  return Missing("Restore");
}

absl::StatusOr<std::unique_ptr<DeviceMemory>> Device::Allocate(size_t) {
  return Missing("Allocate");
}

absl::StatusOr<std::unique_ptr<DeviceMemory>> Device::Import(const NnslMemory&, bool) {
  return Missing("Import");
}

absl::StatusOr<std::unique_ptr<DeviceMemory>> Device::ImportOpaque(const NnslOpaqueMemory&) {
  return BadData("the driver imports no opaque memory");
}

absl::Status Device::InferShapes(Operation, std::span<Shape>) { return Missing("InferShapes"); }

absl::Status Device::Revive() { return Missing("Revive"); }

NnslDriver* MakeDriver(const NnslHost* host, std::function<absl::StatusOr<Devices>()> list_devices,
                       Features features) {
  if (plugin_host != host) plugin_host = host;  // An earlier driver's threads may be reading it.
  const NnslDriver table = {
      .size = sizeof(NnslDriver),
      .hal_version = {NNSL_HAL_MAJOR, NNSL_HAL_MINOR},
      .list_devices = ListDevices,
      .describe = DescribeDevice,
      .check = Check,
      .prepare = Prepare,
      .execute = Execute,
      .release = Release,
      .caching = features.caching ? &kCaching : nullptr,
      .memory = features.memory ? &kMemory : nullptr,
      .fenced = features.fenced ? &kFenced : nullptr,
      .binding = features.binding ? &kBinding : nullptr,
      .profiling = features.profiling ? &kProfiling : nullptr,
      .shapes = features.shapes ? &kShapes : nullptr,
      .revive = features.revival ? Revive : nullptr,
      .probe = features.probe != nullptr ? Probe : nullptr,
  };
  static auto& drivers = *new std::forward_list<Driver>;
  return &drivers.emplace_front(Driver{table, std::move(list_devices), features.probe});
}

const NnslHost& Host() { return *plugin_host; }

}  // namespace nnsl::sdk
