// The objects behind the API's opaque types. Those that others refer to are shared, so a client may
// free them in any order.
#ifndef NNSL_SL_API_HANDLES_H_
#define NNSL_SL_API_HANDLES_H_

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "android/NeuralNetworksSupportLibraryImpl.h"
#include "sl/model/model_builder.h"
#include "sl/run/burst.h"
#include "sl/run/compilation.h"
#include "sl/run/event.h"
#include "sl/run/execution.h"
#include "sl/run/memory_desc.h"

struct ANeuralNetworksModel : nnsl::sl::ModelBuilder {};
struct ANeuralNetworksMemoryDesc : nnsl::sl::MemoryDesc {};
struct ANeuralNetworksBurst : nnsl::sl::Burst {
  using Burst::Burst;
};

struct ANeuralNetworksMemory {
  std::shared_ptr<nnsl::sl::Memory> object;
};
struct ANeuralNetworksCompilation {
  std::shared_ptr<nnsl::sl::Compilation> object;
};
struct ANeuralNetworksExecution {
  std::shared_ptr<nnsl::sl::Execution> object;
};
struct ANeuralNetworksEvent {
  std::shared_ptr<nnsl::sl::Event> object;
};

struct AHardwareBuffer {
  std::shared_ptr<const nnsl::sl::Mapping> mapping;
  uint64_t usage;
  std::atomic<uint32_t> references = 1;
};

namespace nnsl::sl {

// A new handle for the object that `make` returns. The handle is allocated first, so that no object
// is lost for want of one.
template <typename Handle, typename Make>
absl::StatusOr<Handle*> NewHandle(Make make) {
  auto handle = std::make_unique<Handle>();
  NNSL_ASSIGN_OR_RETURN(handle->object, absl::StatusOr<decltype(Handle::object)>(make()));
  return handle.release();
}

}  // namespace nnsl::sl

#endif  // NNSL_SL_API_HANDLES_H_
