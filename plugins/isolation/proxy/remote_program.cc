#include "plugins/isolation/proxy/remote_program.h"

#include <cstring>
#include <thread>
#include <utility>

#include "hal/host/background_thread.h"
#include "hal/host/clock.h"
#include "hal/host/fence.h"
#include "hal/sdk/thread_job.h"
#include "plugins/isolation/encoding.h"
#include "plugins/isolation/proxy/remote_memory.h"
#include "plugins/isolation/proxy/replies.h"

namespace nnsl::isolation {
namespace {

// Whether the driver's process cannot reach the buffer, and so must work on a copy.
bool IsPrivate(const NnslBuffer& buffer) {
  return buffer.device_memory == nullptr && buffer.memory.length != 0;
}

size_t StagingRoom(const NnslBuffer& buffer) {
  return IsPrivate(buffer) ? Align(buffer.memory.length) : 0;
}

// One request's way to the driver's process and back. Its private buffers lie one after another in
// staging memory, the inputs first.
class Transfer {
 public:
  Transfer(const Remote& program, Graph graph, const NnslRequest& request)
      : program_(program),
        graph_(graph),
        request_(request),
        inputs_(request.inputs, graph.inputs().size()),
        outputs_(request.outputs, graph.outputs().size()) {}

  size_t staging_size() const { return RoomFor(inputs_) + RoomFor(outputs_); }

  // Call it once, before Run.
  absl::Status Describe(wire::Request& encoded) {
    if (staging_size() != 0) {
      NNSL_ASSIGN_OR_RETURN(staging_, program_.process()->Borrow(staging_size()));
    }
    encoded.set_program(program_.id());
    encoded.set_measure(request_.measure);
    Encode({request_.attributes, request_.attribute_count}, *encoded.mutable_attributes());
    NNSL_RETURN_IF_ERROR(DescribeBuffers(inputs_, 0, *encoded.mutable_inputs()));
    return DescribeBuffers(outputs_, RoomFor(inputs_), *encoded.mutable_outputs());
  }

  // Makes a call that executes the request.
  absl::Status Run(const wire::Call& call, Answer& answer, NnslReport& report) const {
    CopyInputs();
    const absl::Status result = program_.process()->Call(call, answer);
    NNSL_RETURN_IF_ERROR(ReadReport(result, answer.reply, graph_, request_, report));
    CopyOutputs(report);
    return absl::OkStatus();
  }

 private:
  static size_t RoomFor(std::span<const NnslBuffer> buffers) {
    size_t size = 0;
    for (const NnslBuffer& buffer : buffers) size += StagingRoom(buffer);
    return size;
  }

  absl::Status DescribeBuffers(std::span<const NnslBuffer> buffers, size_t offset,
                               Repeated<wire::Buffer>& encoded) const {
    for (const NnslBuffer& buffer : buffers) {
      wire::Buffer& added = *encoded.Add();
      added.set_length(buffer.memory.length);
      if (auto* memory = static_cast<RemoteMemory*>(sdk::DeviceMemory::Of(buffer))) {
        NNSL_ASSIGN_OR_RETURN(const uint64_t id, memory->IdIn(program_.process()));
        added.set_memory(id);
        added.set_offset(buffer.device_offset);
      } else if (IsPrivate(buffer)) {
        added.set_memory(staging_->id);
        added.set_offset(offset);
        offset += StagingRoom(buffer);
      }
    }
    return absl::OkStatus();
  }

  void CopyInputs() const {
    size_t offset = 0;
    for (const NnslBuffer& input : inputs_) {
      if (!IsPrivate(input)) continue;
      std::memcpy(&staging_->mapping.bytes()[offset], input.memory.data, input.memory.length);
      offset += StagingRoom(input);
    }
  }

  // What lies beyond a tensor in staging memory is left over from other requests, and stays there.
  void CopyOutputs(const NnslReport& report) const {
    size_t offset = RoomFor(inputs_);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!IsPrivate(outputs_[i])) continue;
      const Type type = graph_.operand(graph_.outputs()[i]).type();
      std::memcpy(outputs_[i].memory.data, &staging_->mapping.bytes()[offset],
                  UsedBytes(type, report.output_shapes[i], outputs_[i]));
      offset += StagingRoom(outputs_[i]);
    }
  }

  const Remote& program_;
  Graph graph_;
  const NnslRequest& request_;
  std::span<const NnslBuffer> inputs_;
  std::span<const NnslBuffer> outputs_;
  Process::BorrowedStaging staging_;
};

class Binding : public sdk::Binding {
 public:
  Binding(Transfer transfer, Remote remote)
      : transfer_(std::move(transfer)), remote_(std::move(remote)) {
    call_.set_run(remote_.id());
  }

  absl::Status Run(NnslDeadline deadline, NnslReport& report) override {
    call_.set_deadline(deadline);
    return transfer_.Run(call_, answer_, report);
  }

 private:
  Transfer transfer_;
  Remote remote_;  // Released before the staging memory that it refers to is given back.
  wire::Call call_;
  Answer answer_;  // Kept, so that a run allocates nothing.
};

// A job whose fence is the driver's own. Clients may wait for that fence alone, so a thread asks
// for the result as soon as the job is free to run: killing a hung driver fails its fence.
class Job : public sdk::Job {
 public:
  Job(Process& process, uint64_t id, Graph graph, const NnslRequest& request,
      std::span<const int32_t> dependencies, uint64_t timeout)
      : graph_(graph), request_(request) {
    watcher_ = StartBackgroundThread("nnsl-watcher", [=, this, &process] {
      result_ = CatchExceptions([&] {
        WaitForFences(dependencies);
        wire::Call call;
        call.set_finish(id);
        call.set_deadline(Earlier(request_.deadline, DeadlineAfter(timeout)));
        return process.Call(call, answer_);
      });
    });
  }

  absl::Status Finish(NnslReport& report) override {
    watcher_.join();
    return ReadReport(result_, answer_.reply, graph_, request_, report);
  }

 private:
  Graph graph_;
  const NnslRequest& request_;
  absl::Status result_;
  Answer answer_;
  std::thread watcher_;
};

class Program : public sdk::Program {
 public:
  Program(Remote remote, Graph graph, uint32_t blob_count)
      : remote_(std::move(remote)), graph_(graph), blob_count_(blob_count) {}

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    Answer answer;
    return RunOnce(&wire::Call::mutable_execute, request, report, answer);
  }

  absl::Status Profile(const NnslRequest& request, NnslReport& report,
                       const NnslProfileWriter& writer) override {
    Answer answer;
    NNSL_RETURN_IF_ERROR(RunOnce(&wire::Call::mutable_profile, request, report, answer));
    return ReadProfile(answer.reply, graph_, writer);
  }

  absl::StatusOr<std::unique_ptr<sdk::Binding>> Bind(const NnslRequest& request) override {
    Transfer transfer(remote_, graph_, request);
    wire::Call call;
    NNSL_RETURN_IF_ERROR(transfer.Describe(*call.mutable_bind()));
    NNSL_ASSIGN_OR_RETURN(Remote remote, Remote::Create(remote_.process(), call));
    return std::make_unique<Binding>(std::move(transfer), std::move(remote));
  }

  absl::StatusOr<sdk::StartedJob> Start(const NnslRequest& request,
                                        std::span<const int32_t> dependencies,
                                        uint64_t timeout) override {
    Transfer transfer(remote_, graph_, request);
    // Copies must follow the dependencies and precede the fence, which only this side can arrange.
    if (transfer.staging_size() != 0 || dependencies.size() > kMaxAttachments) {
      return sdk::StartOnThread(*this, graph_, request, dependencies, timeout);
    }
    wire::Call call;
    call.set_deadline(request.deadline);
    call.mutable_start()->set_timeout(timeout);
    call.mutable_start()->set_dependency_count(dependencies.size());
    NNSL_RETURN_IF_ERROR(transfer.Describe(*call.mutable_start()->mutable_request()));
    Answer answer;
    NNSL_RETURN_IF_ERROR(remote_.process()->Call(call, answer, dependencies));
    // Only the end of its process keeps a job that cannot be followed from writing its outputs.
    if (answer.attachments.size() != 1) return remote_.process()->Stop("gave no fence");
    auto job = std::make_unique<Job>(*remote_.process(), answer.reply.object(), graph_, request,
                                     dependencies, timeout);
    return sdk::StartedJob{std::move(job), answer.attachments[0].Release()};
  }

  absl::Status Save(const NnslCacheWriter& writer) override {
    wire::Call call;
    call.set_save(remote_.id());
    Answer answer;
    NNSL_RETURN_IF_ERROR(remote_.process()->Call(call, answer));
    return ReadBlobs(answer, blob_count_, writer);
  }

 private:
  absl::Status RunOnce(wire::Request* (wire::Call::*function)(), const NnslRequest& request,
                       NnslReport& report, Answer& answer) const {
    Transfer transfer(remote_, graph_, request);
    wire::Call call;
    call.set_deadline(request.deadline);
    NNSL_RETURN_IF_ERROR(transfer.Describe(*(call.*function)()));
    return transfer.Run(call, answer, report);
  }

  Remote remote_;
  Graph graph_;
  uint32_t blob_count_;
};

}  // namespace

std::unique_ptr<sdk::Program> MakeRemoteProgram(Remote remote, Graph graph, uint32_t blob_count) {
  return std::make_unique<Program>(std::move(remote), graph, blob_count);
}

}  // namespace nnsl::isolation
