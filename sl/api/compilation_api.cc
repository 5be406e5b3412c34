// The entry points that match a model with devices.
#include "sl/api/boundary.h"
#include "sl/api/handles.h"
#include "sl/device/drivers.h"
#include "sl/device/selection.h"

using nnsl::BadData;
using nnsl::Descriptor;
using nnsl::sl::Call;
using nnsl::sl::Device;
using nnsl::sl::Direction;
using nnsl::sl::Return;

namespace {

using NewCompilation = absl::StatusOr<ANeuralNetworksCompilation*>;

absl::StatusOr<std::vector<const Device*>> ReadDevices(const ANeuralNetworksDevice* const* handles,
                                                       uint32_t count) {
  if (count == 0) return BadData("the list of devices is empty");
  std::vector<const Device*> devices;
  for (const ANeuralNetworksDevice* handle : std::span(handles, count)) {
    if (handle == nullptr) {
      return nnsl::MakeError(ANEURALNETWORKS_UNEXPECTED_NULL, "a device of the list is null");
    }
    if (!nnsl::sl::IsDevice(handle)) return BadData("an entry of the list is no device");
    const Device& device = Device::Of(handle);
    if (std::ranges::count(devices, &device) > 0) return BadData(device.name(), " is listed twice");
    devices.push_back(&device);
  }
  return devices;
}

NewCompilation Create(const ANeuralNetworksModel& model, nnsl::sl::Candidates candidates,
                      bool named) {
  NNSL_ASSIGN_OR_RETURN(auto finished, model.Finished());
  return new ANeuralNetworksCompilation{
      std::make_shared<nnsl::sl::Compilation>(std::move(finished), std::move(candidates), named)};
}

absl::StatusOr<std::vector<Descriptor>> DuplicateCacheFiles(const int* fds, uint32_t count) {
  if (count > nnsl::kMaxCacheFiles) {
    return BadData("a cache has at most ", nnsl::kMaxCacheFiles, " files of each kind");
  }
  std::vector<Descriptor> files;
  for (const int fd : std::span(fds, count)) {
    NNSL_ASSIGN_OR_RETURN(files.emplace_back(), nnsl::Duplicate(fd));
  }
  return files;
}

}  // namespace

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel* model, const ANeuralNetworksDevice* const* devices,
    uint32_t num_devices, bool* supported_ops) {
  return Call({model, devices, supported_ops}, [&]() -> absl::Status {
    const auto list = ReadDevices(devices, num_devices);
    const auto finished = model->Finished();
    // Android looks first at the length of the list, then at the model, then at the entries.
    if (num_devices > 0) NNSL_RETURN_IF_ERROR(finished.status());
    NNSL_RETURN_IF_ERROR(list.status());
    NNSL_ASSIGN_OR_RETURN(const auto supported, nnsl::sl::SupportedOperations(**finished, *list));
    std::ranges::copy(supported, supported_ops);
    return absl::OkStatus();
  });
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel* model,
                                      ANeuralNetworksCompilation** compilation) {
  return Return(compilation, {model}, [&] {
    const nnsl::sl::Selection selection = nnsl::sl::SelectDrivers();
    selection.WarnIfIncomplete();
    return Create(*model, {selection.devices, selection.ordered}, /*named=*/false);
  });
}

int nnsl_create_compilation(ANeuralNetworksModel* model, const char* drivers,
                            ANeuralNetworksCompilation** compilation) {
  return Return(compilation, {model}, [&]() -> NewCompilation {
    const nnsl::sl::Selection selection = nnsl::sl::SelectDrivers(drivers);
    NNSL_RETURN_IF_ERROR(selection.CheckComplete());
    return Create(*model, {selection.devices, selection.ordered}, /*named=*/false);
  });
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel* model,
                                                const ANeuralNetworksDevice* const* devices,
                                                uint32_t num_devices,
                                                ANeuralNetworksCompilation** compilation) {
  return Return(compilation, {model, devices}, [&]() -> NewCompilation {
    NNSL_ASSIGN_OR_RETURN(auto list, ReadDevices(devices, num_devices));
    return Create(*model, {std::move(list)}, /*named=*/true);
  });
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation* compilation) {
  delete compilation;
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation* compilation,
                                             int32_t preference) {
  return Call({compilation}, [&] { return compilation->object->SetPreference(preference); });
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation* compilation, int priority) {
  return Call({compilation}, [&] { return compilation->object->SetPriority(priority); });
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation* compilation,
                                          uint64_t duration) {
  return Call({compilation}, [&] { return compilation->object->SetTimeout(duration); });
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation* compilation,
                                          const char* cache_dir, const uint8_t* token) {
  return Call({compilation, cache_dir, token}, [&] {
    return compilation->object->SetCache(nnsl::sl::Cache::InFolder(cache_dir), token);
  });
}

int SL_ANeuralNetworksCompilation_setCachingFromFds(ANeuralNetworksCompilation* compilation,
                                                    const int* model_cache_fds,
                                                    uint32_t num_model_cache_files,
                                                    const int* data_cache_fds,
                                                    uint32_t num_data_cache_files,
                                                    const uint8_t* token) {
  const auto set = [&]() -> absl::Status {
    NNSL_RETURN_IF_ERROR(compilation->object->CheckNotFinished());
    NNSL_ASSIGN_OR_RETURN(auto model_files,
                          DuplicateCacheFiles(model_cache_fds, num_model_cache_files));
    NNSL_ASSIGN_OR_RETURN(auto data_files,
                          DuplicateCacheFiles(data_cache_fds, num_data_cache_files));
    return compilation->object->SetCache(
        nnsl::sl::Cache::InFiles(std::move(model_files), std::move(data_files)), token);
  };
  return Call({compilation,
               {model_cache_fds, num_model_cache_files},
               {data_cache_fds, num_data_cache_files},
               token},
              set);
}

int ANeuralNetworksCompilation_addExtensionAttribute(ANeuralNetworksCompilation* compilation,
                                                     const char* extension_name,
                                                     uint16_t attribute_code_within_extension,
                                                     const void* data, size_t length) {
  return Call({compilation, extension_name, {data, length}}, [&] {
    return compilation->object->AddAttribute(extension_name, attribute_code_within_extension, data,
                                             length);
  });
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation) {
  return Call({compilation}, [&] { return compilation->object->Finish(); });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
  return Return(alignment, {compilation}, [&] {
    return compilation->object->Preferred(&NnslDeviceInfo::preferred_alignment, Direction::kInput,
                                          index);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
  return Return(alignment, {compilation}, [&] {
    return compilation->object->Preferred(&NnslDeviceInfo::preferred_alignment, Direction::kOutput,
                                          index);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
  return Return(padding, {compilation}, [&] {
    return compilation->object->Preferred(&NnslDeviceInfo::preferred_padding, Direction::kInput,
                                          index);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
  return Return(padding, {compilation}, [&] {
    return compilation->object->Preferred(&NnslDeviceInfo::preferred_padding, Direction::kOutput,
                                          index);
  });
}

int nnsl_get_placements(const ANeuralNetworksCompilation* compilation,
                        const NnslPlacement** placements, uint32_t* count) {
  return Return(count, {compilation, placements}, [&]() -> absl::StatusOr<uint32_t> {
    NNSL_ASSIGN_OR_RETURN(const auto all, compilation->object->Placements());
    *placements = all.data();
    return static_cast<uint32_t>(all.size());
  });
}

int nnsl_get_counter(const ANeuralNetworksCompilation* compilation, int32_t counter,
                     uint64_t* value) {
  return Return(value, {compilation}, [&] { return compilation->object->Counter(counter); });
}
