#include "sl/plan/preparer.h"

#include "hal/host/log.h"
#include "hal/host/trace.h"
#include "sl/cache/digest.h"

namespace nnsl::sl {
namespace {

size_t BlobCount(const Device& device) {
  return device.info().model_cache_files + device.info().data_cache_files;
}

// Collects what a driver saves. No exception may pass through the driver.
struct BlobCollector {
  std::vector<std::string> blobs;
  absl::Status status;

  static void Append(void* context, uint32_t blob, const void* data, size_t length) {
    auto& self = *static_cast<BlobCollector*>(context);
    self.status.Update(CatchExceptions([&] {
      if (blob >= self.blobs.size())
        return OpFailed("the driver wrote more blobs than it declares");
      self.blobs[blob].append(static_cast<const char*>(data), length);
      return absl::OkStatus();
    }));
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Program>> Preparer::Prepare(const Device& device,
                                                           const NnslGraph& graph,
                                                           std::string_view name,
                                                           NnslDeadline deadline) {
  if (HasPassed(deadline)) {
    return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, "no time is left to compile");
  }
  const std::string span_name = absl::StrCat("prepare on ", device.name());
  const TraceSpan span(span_name);
  const std::span<const NnslAttribute> attributes = settings_.attributes.list();
  const NnslPrepareOptions options = {.size = sizeof(NnslPrepareOptions),
                                      .preference = settings_.preference,
                                      .priority = settings_.priority,
                                      .deadline = deadline,
                                      .attributes = attributes.data(),
                                      .attribute_count = static_cast<uint32_t>(attributes.size())};
  const bool caching = settings_.cache != nullptr && settings_.cache->Suits(device.info());
  const std::string key = caching ? CacheKey(device, graph) : "";
  if (caching) {
    absl::StatusOr<std::unique_ptr<Program>> restored = Restore(device, graph, options, key);
    if (restored.ok()) return restored;
    Log(NNSL_LOG_INFO, "no cached program for ", device.name(), ": ", restored.status().message());
  }

  NNSL_ASSIGN_OR_RETURN(std::unique_ptr<Program> program,
                        Program::Make(device, {}, device.driver().prepare, &graph, &options));
  ++counters_.prepares;
  if (caching) {
    const absl::Status saved = CatchExceptions([&] { return Save(device, *program, name, key); });
    if (!saved.ok()) Log(NNSL_LOG_WARNING, "a program is not cached: ", saved.message());
  }
  return program;
}

// The content counts as well as the token, so that a reused token cannot give a wrong result.
std::string Preparer::CacheKey(const Device& device, const NnslGraph& graph) const {
  Digest digest;
  digest.AddText(settings_.token).AddNumbers(settings_.preference, settings_.priority);
  digest.AddText(device.name()).AddText(device.info().version).AddText(device.info().hardware);
  for (const NnslAttribute& attribute : settings_.attributes.list()) {
    digest.AddText(attribute.extension).AddNumbers(attribute.code);
    digest.AddBytes(attribute.data, attribute.length);
  }
  return digest.AddStructure(graph).AddText(settings_.cache->DigestConstants(graph)).Value();
}

absl::StatusOr<std::unique_ptr<Program>> Preparer::Restore(const Device& device,
                                                           const NnslGraph& graph,
                                                           const NnslPrepareOptions& options,
                                                           const std::string& key) {
  NNSL_ASSIGN_OR_RETURN(std::vector<StoredBlob> stored,
                        settings_.cache->Load(key, BlobCount(device)));
  std::vector<NnslBlob> blobs(stored.size());
  std::ranges::transform(stored, blobs.begin(), &StoredBlob::bytes);
  NNSL_ASSIGN_OR_RETURN(std::unique_ptr<Program> program,
                        Program::Make(device, std::move(stored), device.driver().caching->restore,
                                      &graph, &options, blobs.data()));
  ++counters_.cache_hits;
  return program;
}

absl::Status Preparer::Save(const Device& device, const Program& program, std::string_view name,
                            const std::string& key) {
  BlobCollector collector = {std::vector<std::string>(BlobCount(device))};
  const NnslCacheWriter writer = {&collector, BlobCollector::Append};
  NNSL_RETURN_IF_ERROR(device.Call(device.driver().caching->save, program.handle(), &writer));
  NNSL_RETURN_IF_ERROR(Annotate(collector.status, device.name()));
  NNSL_RETURN_IF_ERROR(settings_.cache->Save(Digest().AddText(name).Value(), key, collector.blobs));
  ++counters_.cache_writes;
  return absl::OkStatus();
}

}  // namespace nnsl::sl
