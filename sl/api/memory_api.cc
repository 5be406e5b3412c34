// The entry points for memories and their descriptors.
#include "sl/api/boundary.h"
#include "sl/api/handles.h"

using nnsl::sl::Call;
using nnsl::sl::Direction;
using nnsl::sl::Mapping;
using nnsl::sl::Memory;
using nnsl::sl::Return;

int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory** memory) {
  return Return(memory, {}, [&]() -> absl::StatusOr<ANeuralNetworksMemory*> {
    NNSL_ASSIGN_OR_RETURN(auto mapping, Mapping::OfFile(fd, offset, size, protect));
    return new ANeuralNetworksMemory{std::make_shared<Memory>(std::move(mapping))};
  });
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer* ahwb,
                                                    ANeuralNetworksMemory** memory) {
  return Return(memory, {ahwb},
                [&] { return new ANeuralNetworksMemory{std::make_shared<Memory>(ahwb->mapping)}; });
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc* desc,
                                         ANeuralNetworksMemory** memory) {
  return Return(memory, {desc}, [&] {
    return nnsl::sl::NewHandle<ANeuralNetworksMemory>([&] { return desc->Allocate(); });
  });
}

int nnsl_import_opaque_memory(const ANeuralNetworksDevice* device, const NnslOpaqueMemory* opaque,
                              ANeuralNetworksMemory** memory) {
  return Return(memory, {device, opaque}, [&] {
    return nnsl::sl::NewHandle<ANeuralNetworksMemory>([&] {
      return Memory::ImportOpaque(nnsl::sl::Device::Of(device), nnsl::CopySized(opaque));
    });
  });
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory* src, const ANeuralNetworksMemory* dst) {
  return Call({src, dst}, [&] { return Memory::Copy(*src->object, *dst->object); });
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory* memory) { delete memory; }

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc** desc) {
  return Return(desc, {}, [] { return new ANeuralNetworksMemoryDesc; });
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc* desc,
                                           const ANeuralNetworksCompilation* compilation,
                                           uint32_t index, float frequency) {
  return Call({desc, compilation}, [&] {
    return desc->AddRole(*compilation->object, Direction::kInput, index, frequency);
  });
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc* desc,
                                            const ANeuralNetworksCompilation* compilation,
                                            uint32_t index, float frequency) {
  return Call({desc, compilation}, [&] {
    return desc->AddRole(*compilation->object, Direction::kOutput, index, frequency);
  });
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc* desc, uint32_t rank,
                                            const uint32_t* dimensions) {
  return Call({desc, {dimensions, rank}}, [&] { return desc->SetDimensions({dimensions, rank}); });
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc* desc) {
  return Call({desc}, [&] { return desc->Finish(); });
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc* desc) { delete desc; }
