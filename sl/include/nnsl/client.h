// The Support Library for C++ clients: a loader, and owners for its objects. It needs only the
// standard library, and throws nothing of its own.
//
//   auto library = loadNnApiSupportLibrary("libneuralnetworks.so");
//   nnsl::client::Model model(*library);
//   const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {4});
//   const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {4});
//   model.AddOperation(ANEURALNETWORKS_RELU, {x}, {y});
//   if (model.Finish({x}, {y}) != ANEURALNETWORKS_NO_ERROR) puts(library->nnsl_last_error());
//
// An owner remembers the first failure of its constructor and setters, and skips the setters that
// follow; Finish or Compute then returns it, with nnsl_last_error still telling its cause. Whatever
// has no method here is `library.Function(owner.get(), ...)`. The library must outlive its owners.
#ifndef NNSL_CLIENT_H_
#define NNSL_CLIENT_H_

#include <android/NeuralNetworksSupportLibraryImpl.h>
#include <dlfcn.h>
#include <nnsl/runtime.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

// Both tables of one library, so that every function is a member: library.nnsl_last_error().
struct NnApiSupportLibrary : NnApiSLDriverImplFL5, NnslRuntime {
  NnApiSupportLibrary(const NnApiSLDriverImpl* table, const NnslRuntime* runtime)
      : NnApiSLDriverImplFL5(*reinterpret_cast<const NnApiSLDriverImplFL5*>(table)),
        NnslRuntime(*runtime),
        table_(reinterpret_cast<const NnApiSLDriverImplFL8*>(table)) {}

  int64_t getFeatureLevel() const { return base.implFeatureLevel; }
  const NnApiSLDriverImplFL5* getFL5() const { return &table_->base; }
  const NnApiSLDriverImplFL8* getFL8() const { return table_; }

 private:
  const NnApiSLDriverImplFL8* table_;
};

// Opens nnsl's library, which then stays loaded. On failure it returns null and fills `error`.
inline std::unique_ptr<const NnApiSupportLibrary> loadNnApiSupportLibrary(
    const std::string& path, std::string* error = nullptr) {
  const auto fail = [error](const std::string& cause) {
    if (error != nullptr) *error = cause;
    return nullptr;
  };
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return fail(dlerror());
  const auto get_table = reinterpret_cast<decltype(&ANeuralNetworks_getSLDriverImpl)>(
      dlsym(handle, "ANeuralNetworks_getSLDriverImpl"));
  const auto get_runtime =
      reinterpret_cast<decltype(&nnsl_get_runtime)>(dlsym(handle, "nnsl_get_runtime"));
  if (get_table == nullptr || get_runtime == nullptr ||
      get_runtime()->version < NNSL_RUNTIME_VERSION) {
    dlclose(handle);
    return fail(path + " is not nnsl's Support Library, or is older than this program");
  }
  return std::make_unique<const NnApiSupportLibrary>(get_table(), get_runtime());
}

// The library of a program that links libneuralnetworks.so.
inline const NnApiSupportLibrary& linkedNnApiSupportLibrary() {
  static const NnApiSupportLibrary library(ANeuralNetworks_getSLDriverImpl(), nnsl_get_runtime());
  return library;
}

namespace nnsl::client {

using Library = NnApiSupportLibrary;
using Indices = std::vector<uint32_t>;

// Owns one object of the API, which the slot `kFree` frees.
template <typename Object, auto kFree>
class Owner {
 public:
  // Takes over an object that a function of the table has made.
  Owner(const Library& library, Object* object) : library_(&library), object_(object) {}
  Owner(Owner&& other) noexcept
      : library_(other.library_),
        object_(std::exchange(other.object_, nullptr)),
        result_(other.result_) {}
  Owner& operator=(Owner&& other) noexcept {
    std::swap(library_, other.library_);
    std::swap(object_, other.object_);
    std::swap(result_, other.result_);
    return *this;
  }
  ~Owner() { (library_->*kFree)(object_); }

  const Library& library() const { return *library_; }
  Object* get() const { return object_; }
  // The ResultCode of the first failure, or NO_ERROR.
  int result() const { return result_; }
  bool ok() const { return result_ == ANEURALNETWORKS_NO_ERROR; }

 protected:
  // Calls a function that makes the object through its last parameter.
  template <typename Function, typename... Arguments>
  void Create(Function function, Arguments... arguments) {
    result_ = function(arguments..., &object_);
  }
  // Calls a function on the object, unless one has failed before.
  template <typename Function, typename... Arguments>
  int Set(Function function, Arguments... arguments) {
    if (ok()) result_ = function(object_, arguments...);
    return result_;
  }
  // As Set, for a function whose failure does not spoil the object.
  template <typename Function, typename... Arguments>
  int Call(Function function, Arguments... arguments) const {
    return ok() ? function(object_, arguments...) : result_;
  }
  template <typename Element>
  static uint32_t Count(const std::vector<Element>& list) {
    return static_cast<uint32_t>(list.size());
  }

 private:
  const Library* library_;
  Object* object_;
  int result_ = ANEURALNETWORKS_NO_ERROR;
};

class Memory : public Owner<ANeuralNetworksMemory, &Library::ANeuralNetworksMemory_free> {
 public:
  using Owner::Owner;
  Memory(const Library& library, size_t size, int protect, int fd, size_t offset)
      : Owner(library, nullptr) {
    Create(library.ANeuralNetworksMemory_createFromFd, size, protect, fd, offset);
  }
  Memory(const Library& library, const AHardwareBuffer* buffer) : Owner(library, nullptr) {
    Create(library.ANeuralNetworksMemory_createFromAHardwareBuffer, buffer);
  }
  Memory(const Library& library, const ANeuralNetworksMemoryDesc* desc) : Owner(library, nullptr) {
    Create(library.ANeuralNetworksMemory_createFromDesc, desc);
  }
  Memory(const Library& library, const ANeuralNetworksDevice* device,
         const NnslOpaqueMemory& opaque)
      : Owner(library, nullptr) {
    Create(library.nnsl_import_opaque_memory, device, &opaque);
  }

  int CopyTo(const Memory& other) const {
    return Call(library().ANeuralNetworksMemory_copy, other.get());
  }
};

class Model : public Owner<ANeuralNetworksModel, &Library::ANeuralNetworksModel_free> {
 public:
  using Owner::Owner;
  explicit Model(const Library& library) : Owner(library, nullptr) {
    Create(library.ANeuralNetworksModel_create);
  }

  // Each Add of an operand returns its index.
  uint32_t AddOperand(const ANeuralNetworksOperandType& type) {
    Set(library().ANeuralNetworksModel_addOperand, &type);
    return operand_count_++;
  }
  uint32_t AddOperand(int32_t type, const Indices& dimensions = {}, float scale = 0,
                      int32_t zero_point = 0) {
    return AddOperand({type, Count(dimensions), dimensions.empty() ? nullptr : dimensions.data(),
                       scale, zero_point});
  }
  template <typename Value>
  uint32_t AddScalar(int32_t type, Value value) {
    const uint32_t operand = AddOperand(type);
    SetValue(operand, &value, sizeof value);
    return operand;
  }
  uint32_t AddBody(const Model& body) {
    const uint32_t operand = AddOperand(ANEURALNETWORKS_MODEL);
    Set(library().ANeuralNetworksModel_setOperandValueFromModel, operand, body.get());
    return operand;
  }

  // A value of more than 128 bytes must outlive the model. A null one omits the operand.
  int SetValue(uint32_t operand, const void* data, size_t length) {
    return Set(library().ANeuralNetworksModel_setOperandValue, operand, data, length);
  }
  int SetValue(uint32_t operand, const Memory& memory, size_t offset, size_t length) {
    return Set(library().ANeuralNetworksModel_setOperandValueFromMemory, operand, memory.get(),
               offset, length);
  }
  int SetChannelScales(uint32_t operand, uint32_t axis, const std::vector<float>& scales) {
    const ANeuralNetworksSymmPerChannelQuantParams parameters{axis, Count(scales), scales.data()};
    return Set(library().ANeuralNetworksModel_setOperandSymmPerChannelQuantParams, operand,
               &parameters);
  }

  int32_t ExtensionOperandType(const char* extension, uint16_t code) {
    int32_t type = 0;
    Set(library().ANeuralNetworksModel_getExtensionOperandType, extension, code, &type);
    return type;
  }
  int32_t ExtensionOperationType(const char* extension, uint16_t code) {
    int32_t type = 0;
    Set(library().ANeuralNetworksModel_getExtensionOperationType, extension, code, &type);
    return type;
  }

  int AddOperation(ANeuralNetworksOperationType type, const Indices& inputs,
                   const Indices& outputs) {
    return Set(library().ANeuralNetworksModel_addOperation, type, Count(inputs), inputs.data(),
               Count(outputs), outputs.data());
  }
  int SetRelaxed(bool relaxed) {
    return Set(library().ANeuralNetworksModel_relaxComputationFloat32toFloat16, relaxed);
  }
  int Finish(const Indices& inputs, const Indices& outputs) {
    Set(library().ANeuralNetworksModel_identifyInputsAndOutputs, Count(inputs), inputs.data(),
        Count(outputs), outputs.data());
    return Set(library().ANeuralNetworksModel_finish);
  }

 private:
  uint32_t operand_count_ = 0;
};

class Compilation
    : public Owner<ANeuralNetworksCompilation, &Library::ANeuralNetworksCompilation_free> {
 public:
  using Owner::Owner;
  // Chooses among the drivers of a list, or of the current selection, with the CPU to fall back on.
  explicit Compilation(const Model& model, const char* drivers = nullptr)
      : Owner(model.library(), nullptr) {
    Create(library().nnsl_create_compilation, model.get(), drivers);
  }
  // Uses these devices and no others.
  Compilation(const Model& model, const std::vector<const ANeuralNetworksDevice*>& devices)
      : Owner(model.library(), nullptr) {
    Create(library().ANeuralNetworksCompilation_createForDevices, model.get(), devices.data(),
           Count(devices));
  }

  int SetPreference(int32_t preference) {
    return Set(library().ANeuralNetworksCompilation_setPreference, preference);
  }
  int SetPriority(int priority) {
    return Set(library().ANeuralNetworksCompilation_setPriority, priority);
  }
  int SetTimeout(uint64_t nanoseconds) {
    return Set(library().ANeuralNetworksCompilation_setTimeout, nanoseconds);
  }
  int SetCaching(const char* folder, const uint8_t* token) {
    return Set(library().ANeuralNetworksCompilation_setCaching, folder, token);
  }
  int SetCaching(const std::vector<int>& model_files, const std::vector<int>& data_files,
                 const uint8_t* token) {
    return Set(library().SL_ANeuralNetworksCompilation_setCachingFromFds, model_files.data(),
               Count(model_files), data_files.data(), Count(data_files), token);
  }
  int Finish() { return Set(library().ANeuralNetworksCompilation_finish); }

  // Empty before Finish. What they point to lives as long as the compilation.
  std::vector<NnslPlacement> placements() const {
    const NnslPlacement* first = nullptr;
    uint32_t count = 0;
    if (get() != nullptr) library().nnsl_get_placements(get(), &first, &count);
    return {first, first + count};
  }
  uint64_t counter(NnslCounter which) const {
    uint64_t value = 0;
    Call(library().nnsl_get_counter, which, &value);
    return value;
  }
};

class Burst : public Owner<ANeuralNetworksBurst, &Library::ANeuralNetworksBurst_free> {
 public:
  explicit Burst(const Compilation& compilation) : Owner(compilation.library(), nullptr) {
    Create(library().ANeuralNetworksBurst_create, compilation.get());
  }
};

class Event : public Owner<ANeuralNetworksEvent, &Library::ANeuralNetworksEvent_free> {
 public:
  using Owner::Owner;
  // The fence stays the caller's.
  Event(const Library& library, int fence) : Owner(library, nullptr) {
    Create(library.ANeuralNetworksEvent_createFromSyncFenceFd, fence);
  }

  int Wait() const { return Call(library().ANeuralNetworksEvent_wait); }
  // A descriptor for the caller to close, or -1 if the event has no fence.
  int DuplicateFence() const {
    int fence = -1;
    Call(library().ANeuralNetworksEvent_getSyncFenceFd, &fence);
    return fence;
  }

 private:
  friend class Execution;
};

class Execution : public Owner<ANeuralNetworksExecution, &Library::ANeuralNetworksExecution_free> {
 public:
  using Owner::Owner;
  explicit Execution(const Compilation& compilation) : Owner(compilation.library(), nullptr) {
    Create(library().ANeuralNetworksExecution_create, compilation.get());
  }

  int SetReusable(bool reusable) {
    return Set(library().ANeuralNetworksExecution_setReusable, reusable);
  }
  int EnablePadding(bool enable) {
    return Set(library().ANeuralNetworksExecution_enableInputAndOutputPadding, enable);
  }
  int SetMeasureTiming(bool measure) {
    return Set(library().ANeuralNetworksExecution_setMeasureTiming, measure);
  }
  int SetTimeout(uint64_t nanoseconds) {
    return Set(library().ANeuralNetworksExecution_setTimeout, nanoseconds);
  }
  int SetLoopTimeout(uint64_t nanoseconds) {
    return Set(library().ANeuralNetworksExecution_setLoopTimeout, nanoseconds);
  }

  int SetInput(int32_t index, const void* data, size_t length,
               const ANeuralNetworksOperandType* type = nullptr) {
    return Set(library().ANeuralNetworksExecution_setInput, index, type, data, length);
  }
  int SetInput(int32_t index, const Memory& memory, size_t offset, size_t length,
               const ANeuralNetworksOperandType* type = nullptr) {
    return Set(library().ANeuralNetworksExecution_setInputFromMemory, index, type, memory.get(),
               offset, length);
  }
  int SetOutput(int32_t index, void* data, size_t length,
                const ANeuralNetworksOperandType* type = nullptr) {
    return Set(library().ANeuralNetworksExecution_setOutput, index, type, data, length);
  }
  int SetOutput(int32_t index, const Memory& memory, size_t offset, size_t length,
                const ANeuralNetworksOperandType* type = nullptr) {
    return Set(library().ANeuralNetworksExecution_setOutputFromMemory, index, type, memory.get(),
               offset, length);
  }

  int Compute() { return Call(library().ANeuralNetworksExecution_compute); }
  int Compute(const Burst& burst) {
    return Call(library().ANeuralNetworksExecution_burstCompute, burst.get());
  }
  int Profile(const NnslProfiler& profiler) {
    return Call(library().nnsl_profile_execution, &profiler);
  }

  // A failure to start is the event's result, and what its Wait returns.
  Event Start() { return Launch(library().ANeuralNetworksExecution_startCompute); }
  Event StartAfter(const std::vector<const ANeuralNetworksEvent*>& dependencies,
                   uint64_t nanoseconds = 0) {
    return Launch(library().ANeuralNetworksExecution_startComputeWithDependencies,
                  dependencies.data(), Count(dependencies), nanoseconds);
  }

  // Also fills `dimensions` when it returns OUTPUT_INSUFFICIENT_SIZE.
  int GetOutputDimensions(int32_t index, Indices* dimensions) const {
    uint32_t rank = 0;
    const int code = Call(library().ANeuralNetworksExecution_getOutputOperandRank, index, &rank);
    dimensions->resize(rank);
    if (rank == 0) return code;
    return Call(library().ANeuralNetworksExecution_getOutputOperandDimensions, index,
                dimensions->data());
  }
  int GetDuration(DurationCode which, uint64_t* nanoseconds) const {
    return Call(library().ANeuralNetworksExecution_getDuration, which, nanoseconds);
  }

 private:
  template <typename Function, typename... Arguments>
  Event Launch(Function function, Arguments... arguments) {
    Event event(library(), nullptr);
    event.Create([&](ANeuralNetworksEvent** out) { return Call(function, arguments..., out); });
    return event;
  }
};

// A snapshot of what a driver list gives. Its entries live as long as it does.
class DeviceList : public Owner<const NnslDeviceList, &Library::nnsl_free_device_list> {
 public:
  explicit DeviceList(const Library& library, const char* drivers = nullptr)
      : Owner(library, nullptr) {
    Create(library.nnsl_list_devices, drivers);
  }

  std::vector<NnslListedDevice> devices() const {
    if (!ok()) return {};
    return {get()->devices, get()->devices + get()->device_count};
  }
  std::vector<NnslSkippedPlugin> skipped() const {
    if (!ok()) return {};
    return {get()->skipped, get()->skipped + get()->skipped_count};
  }
};

inline std::string DeviceName(const Library& library, const ANeuralNetworksDevice* device) {
  const char* name = "";
  library.ANeuralNetworksDevice_getName(device, &name);
  return name;
}

}  // namespace nnsl::client

#endif  // NNSL_CLIENT_H_
