// The rules on the optional tables. None applies to a driver that lacks its table.
#include <algorithm>
#include <vector>

#include "hal/graph/status.h"
#include "hal/host/clock.h"
#include "hal/host/fence.h"
#include "testing/conformance/rules/checks.h"
#include "testing/conformance/rules/request.h"

namespace nnsl::conformance {
namespace {

// For the rules that must wait to see that nothing happens.
constexpr size_t kFewSamples = 12;
constexpr uint64_t kPauseNanoseconds = 10'000'000;

absl::StatusOr<std::vector<Bytes>> Save(const Subject& subject, const Program& program) {
  struct Saved {
    std::vector<Bytes> blobs;
    absl::Status status;
  } saved{std::vector<Bytes>(subject.info().model_cache_files + subject.info().data_cache_files)};
  const NnslCacheWriter writer = {
      &saved, [](void* context, uint32_t blob, const void* data, size_t length) {
        auto& [blobs, status] = *static_cast<Saved*>(context);
        if (blob >= blobs.size()) {
          return status.Update(OpFailed("save wrote blob ", blob, " of ", blobs.size()));
        }
        const auto* bytes = static_cast<const std::byte*>(data);
        blobs[blob].insert(blobs[blob].end(), bytes, bytes + length);
      }};
  if (const Reply reply = Call("save", subject.driver().caching->save, program.get(), &writer);
      !reply.ok()) {
    return NotApplicable(reply.status().message());
  }
  NNSL_RETURN_IF_ERROR(saved.status);
  return std::move(saved.blobs);
}

absl::Status SaveAndRestore(const Subject& subject, Sample& sample) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<Bytes> saved, Save(subject, sample.program));
  sample.program.reset();  // So a blob that holds pointers is no use.
  std::vector<GuardedBuffer> copies;
  std::vector<NnslBlob> blobs;
  for (const Bytes& blob : saved) {
    const std::span<std::byte> copy =
        copies.emplace_back(blob.size(), 1, Placement::kAligned).bytes();
    std::ranges::copy(blob, copy.begin());
    blobs.push_back({copy.data(), copy.size()});
  }
  Program restored(nullptr, nullptr);
  NNSL_RETURN_IF_ERROR(subject.Prepare(sample, restored, 0, blobs.data()).status());
  return Request(subject, sample.graph, sample.variants[0]).ExecuteAndCheck(restored);
}

absl::Status ExecuteOnAllocations(const Subject& subject, const Sample& sample) {
  const NnslMemoryTable& table = *subject.driver().memory;
  Request request(subject, sample.graph, sample.variants[0]);
  std::vector<std::unique_ptr<NnslDeviceMemory, decltype(table.release)>> allocations;
  for (NnslBuffer& buffer : request.buffers()) {
    NnslMemory& host = buffer.memory;
    const Reply reply =
        Call("allocate", table.allocate, subject.device(), host.length, &buffer.device_memory);
    if (!reply.ok()) return NotApplicable(reply.status().message());
    allocations.emplace_back(buffer.device_memory, table.release);
    NNSL_RETURN_IF_ERROR(
        Call("upload", table.upload, buffer.device_memory, host.data, host.length).status());
    host.data = nullptr;
  }
  NNSL_RETURN_IF_ERROR(request.Execute(sample.program).status());
  for (size_t i = 0; i < allocations.size(); ++i) {
    const std::span<std::byte> bytes = request.bytes(i);
    std::ranges::fill(bytes, std::byte{0x55});
    NNSL_RETURN_IF_ERROR(
        Call("download", table.download, allocations[i].get(), bytes.data(), bytes.size())
            .status());
  }
  NNSL_RETURN_IF_ERROR(request.CheckMargins());
  NNSL_RETURN_IF_ERROR(request.CheckInputs());
  return request.CheckOutputs();
}

// Starts the request behind a dependency that `meanwhile` must signal, and then finishes it.
using Meanwhile = absl::FunctionRef<absl::Status(NnslFenceSignal dependency, int fence)>;
absl::StatusOr<Reply> RunFenced(const Subject& subject, const Sample& sample, Request& request,
                                Meanwhile meanwhile) {
  const NnslFencedTable& table = *subject.driver().fenced;
  NNSL_ASSIGN_OR_RETURN(NewFence dependency, CreateFence());
  const int32_t dependencies[] = {dependency.fence.get()};
  NnslJob* job = nullptr;
  int32_t raw_fence = -1;
  NNSL_RETURN_IF_ERROR(Call("start", table.start, sample.program.get(), request.raw(), dependencies,
                            1U, uint64_t{0}, &job, &raw_fence)
                           .status());
  const Descriptor fence(raw_fence);
  const absl::Status status = meanwhile(std::move(dependency.signal), fence.get());
  const Reply finished = Call("finish", table.finish, job, request.report());
  NNSL_RETURN_IF_ERROR(status);
  return finished;
}

absl::Status RunInOrder(const Subject& subject, const Sample& sample) {
  Request request(subject, sample.graph, sample.variants[1]);
  const auto supply_inputs_late = [&](NnslFenceSignal dependency, int fence) {
    if (WaitForFence(fence, DeadlineAfter(kPauseNanoseconds)) != FenceState::kPending) {
      return OpFailed("the fence signalled before the dependency");
    }
    request.Load(sample.variants[0]);
    SignalFence(std::move(dependency), true);
    if (WaitForFence(fence) != FenceState::kSucceeded) return OpFailed("the fence failed");
    return Annotate(request.CheckOutputs(), "when the fence signalled");
  };
  NNSL_ASSIGN_OR_RETURN(const Reply finished,
                        RunFenced(subject, sample, request, supply_inputs_late));
  return finished.status();
}

absl::Status RunAfterFailure(const Subject& subject, const Sample& sample) {
  Request request(subject, sample.graph, sample.variants[0]);
  const auto fail = [](NnslFenceSignal dependency, int fence) {
    SignalFence(std::move(dependency), false);
    if (WaitForFence(fence) == FenceState::kFailed) return absl::OkStatus();
    return OpFailed("the fence signalled success");
  };
  NNSL_ASSIGN_OR_RETURN(const Reply finished, RunFenced(subject, sample, request, fail));
  return finished.ok() ? OpFailed("finish reported success") : absl::OkStatus();
}

absl::Status RunBinding(const Subject& subject, const Sample& sample) {
  const NnslBindingTable& table = *subject.driver().binding;
  Request request(subject, sample.graph, sample.variants[1]);
  NnslBinding* raw = nullptr;
  NNSL_RETURN_IF_ERROR(
      Call("bind", table.bind, sample.program.get(), request.raw(), &raw).status());
  const std::unique_ptr<NnslBinding, decltype(table.unbind)> binding(raw, table.unbind);
  for (const Case& variant : sample.variants) {
    request.Load(variant);
    NNSL_RETURN_IF_ERROR(Call("run", table.run, raw, NnslDeadline{0}, request.report()).status());
    NNSL_RETURN_IF_ERROR(request.CheckOutputs());
  }
  return request.CheckMargins();
}

absl::Status RunProfile(const Subject& subject, const Sample& sample) {
  std::vector<uint32_t> named;
  const NnslProfileWriter writer = {
      &named,
      [](void* context, const char*, const uint32_t* operations, uint32_t count, uint64_t) {
        auto& list = *static_cast<std::vector<uint32_t>*>(context);
        list.insert(list.end(), operations, operations + count);
      },
      [](void*, const char*, uint64_t) {}};
  Request request(subject, sample.graph, sample.variants[0]);
  NNSL_RETURN_IF_ERROR(Call("profile", subject.driver().profiling->profile, sample.program.get(),
                            request.raw(), request.report(), &writer)
                           .status());
  const std::span operations(sample.graph.raw().operations, sample.graph.raw().operation_count);
  for (const uint32_t number : named) {
    if (std::ranges::count(operations, number, &NnslOperation::number) == 0) {
      return OpFailed("a step names operation ", number, ", which the graph does not have");
    }
  }
  return request.CheckOutputs();
}

// Checks each working sample, if the driver has the table.
template <typename Check>
absl::Status WithTable(const Subject& subject, const void* table, std::string_view name,
                       const Check& check, size_t limit = SIZE_MAX) {
  if (table == nullptr) return NotApplicable(absl::StrCat("the driver has no ", name, " table"));
  return subject.ForEachWorkingSample([&](Sample& sample) { return check(subject, sample); },
                                      limit);
}

}  // namespace

absl::Status CheckCaching(Subject& subject) {
  const bool has_files = subject.info().model_cache_files + subject.info().data_cache_files > 0;
  return WithTable(subject, has_files ? subject.driver().caching : nullptr, "caching",
                   SaveAndRestore);
}

absl::Status CheckDeviceMemory(Subject& subject) {
  return WithTable(subject, subject.driver().memory, "memory", ExecuteOnAllocations);
}

absl::Status CheckFenceOrder(Subject& subject) {
  return WithTable(subject, subject.driver().fenced, "fenced", RunInOrder, kFewSamples);
}

absl::Status CheckFailedDependency(Subject& subject) {
  return WithTable(subject, subject.driver().fenced, "fenced", RunAfterFailure, kFewSamples);
}

absl::Status CheckBinding(Subject& subject) {
  return WithTable(subject, subject.driver().binding, "binding", RunBinding);
}

absl::Status CheckProfile(Subject& subject) {
  return WithTable(subject, subject.driver().profiling, "profiling", RunProfile);
}

}  // namespace nnsl::conformance
