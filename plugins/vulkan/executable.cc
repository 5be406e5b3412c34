#include "plugins/vulkan/executable.h"

#include <algorithm>
#include <utility>

#include "hal/sdk/compiler/lowering.h"

namespace nnsl::vulkan {
namespace {

std::span<const std::byte> BytesOf(const NnslBlob& blob) {
  return {static_cast<const std::byte*>(blob.data), blob.length};
}

// The pipeline cache in the blobs, provided that they were saved for this layout.
absl::StatusOr<std::span<const std::byte>> FindPipelineCache(std::span<const NnslBlob> cached,
                                                             std::span<const uint64_t> layout) {
  if (cached.empty()) return std::span<const std::byte>();
  const std::span<const std::byte> model = BytesOf(cached[kModelBlob]);
  const std::span<const std::byte> expected = std::as_bytes(layout);
  if (model.size() < expected.size() || cached[kDataBlob].length != layout.back() ||
      !std::ranges::equal(model.first(expected.size()), expected)) {
    return BadData("the cached constants do not fit the graph");
  }
  return model.subspan(expected.size());
}

}  // namespace

absl::StatusOr<Executable> Executable::Compile(std::shared_ptr<Gpu> gpu, Graph graph,
                                               std::span<const NnslBlob> cached) {
  Executable result = {.gpu = std::move(gpu)};
  const Capabilities& device = result.context().capabilities();
  NNSL_ASSIGN_OR_RETURN(ir::Graph lowered, ir::Lower(graph, {}));
  ir::ConstantPool pool(device.alignment);
  NNSL_ASSIGN_OR_RETURN(result.plan, MakePlan(lowered, graph.relaxed(), device, pool));
  result.constant_layout = pool.Layout();
  NNSL_ASSIGN_OR_RETURN(const std::span<const std::byte> pipeline_cache,
                        FindPipelineCache(cached, result.constant_layout));

  NNSL_ASSIGN_OR_RETURN(result.constants,
                        Buffer::Create(result.context(), pool.bytes(), Buffer::kDevice));
  NNSL_RETURN_IF_ERROR(result.constants->Upload(pool.bytes(), [&](std::byte* block) {
    if (cached.empty()) {
      std::fill_n(block, pool.bytes(), std::byte{0});
      pool.Fill(block);
    } else {
      std::ranges::copy(BytesOf(cached[kDataBlob]), block);
    }
  }));
  NNSL_ASSIGN_OR_RETURN(result.pipelines,
                        result.gpu->pipelines->Get(result.plan.kernels, pipeline_cache));
  return result;
}

absl::Status Executable::Save(const NnslCacheWriter& writer) const {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, context().Enter());
  const auto append = [&](CacheBlob blob, std::span<const std::byte> bytes) {
    writer.append(writer.context, blob, bytes.data(), bytes.size());
  };
  NNSL_ASSIGN_OR_RETURN(const std::vector<std::byte> code, gpu->pipelines->Save(pipelines));
  append(kModelBlob, std::as_bytes(std::span(constant_layout)));
  append(kModelBlob, code);
  // The host keeps no copy of the packed constants, so they come back from the device.
  const size_t bytes = constant_layout.back();
  return constants->Download(bytes,
                             [&](const std::byte* block) { append(kDataBlob, {block, bytes}); });
}

}  // namespace nnsl::vulkan
