#include "plugins/vulkan/program.h"

#include <string>
#include <vector>

namespace nnsl::vulkan {
namespace {

// It keeps a frame, so no other request can displace its command buffers.
class Binding : public sdk::Binding {
 public:
  Binding(FramePool::Lease frame, const NnslRequest& request)
      : frame_(std::move(frame)), request_(request) {}

  absl::Status Run(NnslDeadline deadline, NnslReport& report) override {
    NNSL_RETURN_IF_ERROR(frame_->Start(request_, deadline));
    return frame_->Finish(report);
  }

 private:
  FramePool::Lease frame_;
  const NnslRequest& request_;
};

}  // namespace

absl::Status Program::Execute(const NnslRequest& request, NnslReport& report) {
  NNSL_ASSIGN_OR_RETURN(FramePool::Lease frame, frames_.Take());
  return Binding(std::move(frame), request).Run(request.deadline, report);
}

absl::Status Program::Save(const NnslCacheWriter& writer) { return executable_.Save(writer); }

absl::StatusOr<sdk::StartedJob> Program::Start(const NnslRequest& request,
                                               std::span<const int32_t> dependencies,
                                               uint64_t timeout) {
  return scheduler_.Start(frames_, request, dependencies, timeout);
}

absl::StatusOr<std::unique_ptr<sdk::Binding>> Program::Bind(const NnslRequest& request) {
  NNSL_ASSIGN_OR_RETURN(FramePool::Lease frame, frames_.Take());
  return std::make_unique<Binding>(std::move(frame), request);
}

absl::Status Program::Profile(const NnslRequest& request, NnslReport& report,
                              const NnslProfileWriter& writer) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, executable_.context().Enter());
  NNSL_ASSIGN_OR_RETURN(const FramePool::Lease frame, frames_.Take());
  NNSL_RETURN_IF_ERROR(frame->Start(request, request.deadline, /*profile=*/true));
  NNSL_RETURN_IF_ERROR(frame->Finish(report));
  NNSL_ASSIGN_OR_RETURN(const std::vector<uint64_t> spans, frame->Spans());

  size_t dispatches = 0;
  size_t barriers = 0;
  for (const std::vector<Dispatch>& submission : executable_.plan.submissions) {
    for (const Dispatch& dispatch : submission) {
      writer.step(writer.context, std::string(dispatch.name).c_str(), dispatch.operations.data(),
                  dispatch.operations.size(), spans.empty() ? 0 : spans[dispatches]);
      ++dispatches;
      barriers += dispatch.waits;
    }
  }
  writer.counter(writer.context, "dispatches", dispatches);
  writer.counter(writer.context, "barriers", barriers);
  writer.counter(writer.context, "submissions", executable_.plan.submissions.size());
  writer.counter(writer.context, "bytes_copied", frame->BytesCopied());
  return absl::OkStatus();
}

}  // namespace nnsl::vulkan
