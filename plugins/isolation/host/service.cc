#include "plugins/isolation/host/service.h"

#include <algorithm>
#include <cstring>

namespace nnsl::isolation {
namespace {

// Calls a function of the HAL, whose last parameter is the message.
template <typename Function, typename... Arguments>
absl::Status Invoke(Function function, Arguments... arguments) {
  NnslMessage message = {};
  return FromResult(function(arguments..., &message), message);
}

std::vector<NnslShape> OutputShapes(const NnslGraph& graph) {
  std::vector<NnslShape> shapes;
  for (const uint32_t output : std::span(graph.outputs, graph.output_count)) {
    shapes.push_back(graph.operands[output].shape);
  }
  return shapes;
}

// One channel's current call and its reply. The proxy is trusted: it calls only the tables that the
// driver has, and with graphs and requests that have been validated.
class Exchange {
 public:
  explicit Exchange(Service& service) : service_(service), objects_(service.objects) {}

  absl::Status AnswerNextCall(Channel& channel) {
    const bool in_a_burst = call_.has_run() || call_.has_execute();
    NNSL_RETURN_IF_ERROR(channel.Receive(
        call_, attachments_, 0, in_a_burst ? Channel::Wait::kEagerly : Channel::Wait::kAsleep));
    reply_.Clear();
    const absl::Status status = CatchExceptions([this] { return Dispatch(); });
    reply_.set_result(ToResultCode(status));
    reply_.set_message(status.message());
    attachments_.clear();
    const Descriptor attachment = std::move(reply_attachment_);
    const int fd = attachment.get();
    return channel.Send(reply_, {&fd, attachment.valid() ? size_t{1} : 0});
  }

 private:
  absl::Status Dispatch() {
    switch (call_.function_case()) {
      case wire::Call::kLoad:
        return Load();
      case wire::Call::kRevive:
        return driver().revive == nullptr ? absl::OkStatus() : Invoke(driver().revive, device());
      case wire::Call::kCheck:
        return Check();
      case wire::Call::kInfer:
        return Infer();
      case wire::Call::kPrepare:
        return Compile(*call_.mutable_prepare());
      case wire::Call::kRestore:
        return Compile(*call_.mutable_restore());
      case wire::Call::kSave:
        return Save();
      case wire::Call::kAllocate:
        return Allocate();
      case wire::Call::kImport:
        return Import();
      case wire::Call::kUpload:
        return Copy(call_.upload());
      case wire::Call::kDownload:
        return Copy(call_.download());
      case wire::Call::kExecute:
        return Execute();
      case wire::Call::kProfile:
        return Profile();
      case wire::Call::kBind:
        return Bind();
      case wire::Call::kRun:
        return Run();
      case wire::Call::kStart:
        return Start();
      case wire::Call::kFinish:
        return Finish();
      case wire::Call::kRelease:
        objects_.Remove(call_.release());
        return absl::OkStatus();
      case wire::Call::FUNCTION_NOT_SET:
        break;
    }
    return OpFailed("a call names no function");
  }

  // ---- Devices and programs ---------------------------------------------------------------------

  absl::Status Load() {
    NNSL_ASSIGN_OR_RETURN(std::unique_ptr<Plugin> loaded, Plugin::Load(call_.load()));
    service_.plugin = loaded.release();
    wire::Driver& encoded = *reply_.mutable_driver();
    for (const Plugin::Device& device : plugin().devices()) {
      Encode(device.info, *encoded.add_devices());
    }
    encoded.set_caching(driver().caching != nullptr);
    encoded.set_fenced(driver().fenced != nullptr);
    encoded.set_binding(driver().binding != nullptr);
    encoded.set_profiling(driver().profiling != nullptr);
    encoded.set_shapes(driver().shapes != nullptr);
    return absl::OkStatus();
  }

  absl::Status Check() {
    DecodedGraph graph;
    NNSL_RETURN_IF_ERROR(graph.Decode(std::move(*call_.mutable_check()), attachment()));
    std::vector<NnslVerdict> verdicts(graph.get().operation_count);
    NNSL_RETURN_IF_ERROR(Invoke(driver().check, device(), &graph.get(), verdicts.data()));
    for (const NnslVerdict& verdict : verdicts) {
      wire::Reply::Verdict& added = *reply_.add_verdicts();
      added.set_supported(verdict.supported);
      added.set_reason(verdict.reason, strnlen(verdict.reason, sizeof verdict.reason));
    }
    return absl::OkStatus();
  }

  absl::Status Infer() {
    DecodedGraph graph;
    NNSL_RETURN_IF_ERROR(graph.Decode(std::move(*call_.mutable_infer()), attachment()));
    std::vector<NnslShape> shapes = OutputShapes(graph.get());
    NNSL_RETURN_IF_ERROR(Invoke(driver().shapes->infer, device(), &graph.get(), 0, shapes.data()));
    for (const NnslShape& shape : shapes) Encode(shape, *reply_.add_shapes());
    return absl::OkStatus();
  }

  absl::Status Compile(wire::Call::Prepare& prepare) {
    const auto program = std::make_shared<Program>();
    NNSL_RETURN_IF_ERROR(program->graph.Decode(std::move(*prepare.mutable_graph()), attachment()));
    const std::vector<NnslAttribute> attributes = Decode(prepare.attributes());
    const NnslPrepareOptions options = {
        sizeof options,   prepare.preference(), prepare.priority(),
        call_.deadline(), attributes.data(),    static_cast<uint32_t>(attributes.size())};
    std::vector<NnslBlob> blobs;
    for (const wire::Span& blob : prepare.blobs()) {
      NNSL_ASSIGN_OR_RETURN(blobs.emplace_back(), Decode(blob, program->graph.parcel()));
    }
    const NnslGraph* graph = &program->graph.get();
    NnslProgram* handle = nullptr;
    NNSL_RETURN_IF_ERROR(
        call_.has_restore()
            ? Invoke(driver().caching->restore, device(), graph, &options, blobs.data(), &handle)
            : Invoke(driver().prepare, device(), graph, &options, &handle));
    program->handle = {handle, driver().release};
    return Keep(program);
  }

  absl::Status Save() {
    NNSL_ASSIGN_OR_RETURN(const auto program, objects_.Find<Program>(call_.save()));
    struct Sink {
      wire::Reply& reply;
      ParcelWriter parcel;
    } sink = {reply_};
    const NnslCacheWriter writer = {
        &sink, [](void* context, uint32_t blob, const void* data, size_t length) {
          auto& [reply, parcel] = *static_cast<Sink*>(context);
          wire::Reply::BlobPiece& piece = *reply.add_blob_pieces();
          piece.set_blob(blob);
          Encode(data, length, parcel, *piece.mutable_span());
        }};
    NNSL_RETURN_IF_ERROR(Invoke(driver().caching->save, program->handle.get(), &writer));
    NNSL_ASSIGN_OR_RETURN(reply_attachment_, std::move(sink.parcel).Seal());
    return absl::OkStatus();
  }

  // ---- Memory -----------------------------------------------------------------------------------

  // A driver that has no memory of its own gets ordinary memory.
  absl::Status Allocate() {
    const auto memory = std::make_shared<Memory>();
    const size_t length = call_.allocate();
    if (const NnslMemoryTable* table = driver().memory) {
      NnslDeviceMemory* handle = nullptr;
      NNSL_RETURN_IF_ERROR(Invoke(table->allocate, device(), length, &handle));
      memory->handle = {handle, table->release};
    } else {
      NNSL_ASSIGN_OR_RETURN(const Descriptor file, CreateSharedFile(length));
      NNSL_ASSIGN_OR_RETURN(memory->mapping, Mapping::Create(file.get(), 0, length, true));
    }
    return Keep(memory);
  }

  absl::Status Import() {
    const wire::Call::Import& import = call_.import();
    const auto memory = std::make_shared<Memory>();
    NNSL_ASSIGN_OR_RETURN(memory->mapping,
                          Mapping::Create(attachment(), import.span().offset(),
                                          import.span().length(), import.writable()));
    if (import.staging()) return Keep(memory);

    memory->file = std::move(attachments_.at(0));
    memory->file_offset = import.span().offset();
    const std::span<std::byte> bytes = memory->mapping.bytes();
    const NnslMemory mapping = {bytes.data(), bytes.size(), memory->file.get(),
                                memory->file_offset};
    const NnslMemoryTable* table = driver().memory;
    NnslDeviceMemory* handle = nullptr;
    if (table != nullptr && table->import != nullptr &&
        Invoke(table->import, device(), &mapping, import.writable(), &handle).ok()) {
      memory->handle = {handle, table->release};
    }
    return Keep(memory);
  }

  absl::Status Copy(const wire::Call::Copy& copy) {
    NNSL_ASSIGN_OR_RETURN(const auto memory, objects_.Find<Memory>(copy.memory()));
    NNSL_ASSIGN_OR_RETURN(const auto staging, objects_.Find<Memory>(copy.staging().memory()));
    NNSL_ASSIGN_OR_RETURN(const auto near, staging->mapping.Slice(0, copy.staging().length()));
    if (NnslDeviceMemory* handle = memory->handle.get()) {
      return call_.has_upload()
                 ? Invoke(driver().memory->upload, handle, near.data(), near.size())
                 : Invoke(driver().memory->download, handle, near.data(), near.size());
    }
    NNSL_ASSIGN_OR_RETURN(const auto far, memory->mapping.Slice(0, near.size()));
    std::ranges::copy(call_.has_upload() ? near : far, (call_.has_upload() ? far : near).begin());
    return absl::OkStatus();
  }

  // ---- Executions -------------------------------------------------------------------------------

  absl::Status Execute() {
    Request request;
    NNSL_RETURN_IF_ERROR(Resolve(call_.execute(), request));
    return WithReport(request, [&](NnslReport* report) {
      return Invoke(driver().execute, request.program->handle.get(), &request.raw, report);
    });
  }

  absl::Status Profile() {
    Request request;
    NNSL_RETURN_IF_ERROR(Resolve(call_.profile(), request));
    const NnslProfileWriter writer = {
        .context = &reply_,
        .step =
            [](void* reply, const char* name, const uint32_t* operations, uint32_t count,
               uint64_t nanoseconds) {
              wire::Reply::Step& step = *static_cast<wire::Reply*>(reply)->add_steps();
              step.set_name(name);
              step.mutable_operations()->Assign(operations, operations + count);
              step.set_nanoseconds(nanoseconds);
            },
        .counter =
            [](void* reply, const char* name, uint64_t value) {
              wire::Reply::Counter& counter = *static_cast<wire::Reply*>(reply)->add_counters();
              counter.set_name(name);
              counter.set_value(value);
            }};
    return WithReport(request, [&](NnslReport* report) {
      return Invoke(driver().profiling->profile, request.program->handle.get(), &request.raw,
                    report, &writer);
    });
  }

  absl::Status Bind() {
    const auto binding = std::make_shared<Binding>();
    NNSL_RETURN_IF_ERROR(Resolve(call_.bind(), *binding));
    NnslBinding* handle = nullptr;
    NNSL_RETURN_IF_ERROR(
        Invoke(driver().binding->bind, binding->program->handle.get(), &binding->raw, &handle));
    binding->handle = {handle, driver().binding->unbind};
    return Keep(binding);
  }

  absl::Status Run() {
    NNSL_ASSIGN_OR_RETURN(const auto binding, objects_.Find<Binding>(call_.run()));
    return WithReport(*binding, [&](NnslReport* report) {
      return Invoke(driver().binding->run, binding->handle.get(), call_.deadline(), report);
    });
  }

  absl::Status Start() {
    const auto job = std::make_shared<Job>();
    NNSL_RETURN_IF_ERROR(Resolve(call_.start().request(), *job));
    job->dependencies = std::move(attachments_);
    std::vector<int32_t>& numbers = job->dependency_numbers;
    for (const Descriptor& dependency : job->dependencies) numbers.push_back(dependency.get());
    if (numbers.size() != call_.start().dependency_count()) {
      return OpFailed("the driver's process has too many descriptors open");
    }
    int32_t fence = -1;
    NNSL_RETURN_IF_ERROR(Invoke(driver().fenced->start, job->program->handle.get(), &job->raw,
                                numbers.data(), numbers.size(), call_.start().timeout(),
                                &job->handle, &fence));
    reply_attachment_ = Descriptor(fence);
    return Keep(job);
  }

  absl::Status Finish() {
    NNSL_ASSIGN_OR_RETURN(const auto job, objects_.Find<Job>(call_.finish()));
    objects_.Remove(call_.finish());
    return WithReport(*job, [&](NnslReport* report) {
      return Invoke(driver().fenced->finish, job->handle, report);
    });
  }

  absl::Status Resolve(const wire::Request& encoded, Request& request) {
    NNSL_ASSIGN_OR_RETURN(request.program, objects_.Find<Program>(encoded.program()));
    for (const auto* buffers : {&encoded.inputs(), &encoded.outputs()}) {
      for (const wire::Buffer& buffer : *buffers) NNSL_RETURN_IF_ERROR(AddBuffer(buffer, request));
    }
    request.encoded_attributes = encoded.attributes();
    request.attributes = Decode(request.encoded_attributes);
    request.raw = {.size = sizeof(NnslRequest),
                   .inputs = request.buffers.data(),
                   .outputs = request.buffers.data() + encoded.inputs_size(),
                   .deadline = call_.deadline(),
                   .measure = encoded.measure(),
                   .attributes = request.attributes.data(),
                   .attribute_count = static_cast<uint32_t>(request.attributes.size())};
    return absl::OkStatus();
  }

  absl::Status AddBuffer(const wire::Buffer& encoded, Request& request) {
    NnslBuffer& buffer = request.buffers.emplace_back();
    buffer.memory = {.length = encoded.length(), .fd = -1};
    if (encoded.memory() == 0) return absl::OkStatus();

    NNSL_ASSIGN_OR_RETURN(const auto memory, objects_.Find<Memory>(encoded.memory()));
    request.memories.push_back(memory);
    buffer.device_memory = memory->handle.get();
    buffer.device_offset = encoded.offset();
    if (memory->mapping.bytes().empty()) return absl::OkStatus();

    NNSL_ASSIGN_OR_RETURN(const auto bytes,
                          memory->mapping.Slice(encoded.offset(), encoded.length()));
    buffer.memory = {bytes.data(), bytes.size(), memory->file.get(),
                     memory->file_offset + encoded.offset()};
    return absl::OkStatus();
  }

  // Calls `execute` with a report for it to fill, and puts the report in the reply.
  absl::Status WithReport(const Request& request, const auto& execute) {
    std::vector<NnslShape> shapes = OutputShapes(request.program->graph.get());
    NnslReport report = {sizeof report, shapes.data(), NNSL_NOT_MEASURED};
    absl::Status status = execute(&report);
    for (const NnslShape& shape : shapes) Encode(shape, *reply_.add_shapes());
    if (report.hardware_nanoseconds != NNSL_NOT_MEASURED) {
      reply_.set_hardware_nanoseconds(report.hardware_nanoseconds);
    }
    return status;
  }

  absl::Status Keep(std::shared_ptr<Object> object) {
    reply_.set_object(objects_.Add(std::move(object)));
    return absl::OkStatus();
  }

  const Plugin& plugin() const { return *service_.plugin; }
  const NnslDriver& driver() const { return plugin().driver(); }
  NnslDevice* device() const { return plugin().devices()[call_.device()].handle; }
  // The kernel drops an attachment when the process has too many descriptors open.
  int attachment() const { return attachments_.empty() ? -1 : attachments_.front().get(); }

  Service& service_;
  ObjectTable& objects_;
  wire::Call call_;
  std::vector<Descriptor> attachments_;
  wire::Reply reply_;
  Descriptor reply_attachment_;
};

}  // namespace

void Serve(Service& service, Channel channel) {
  Exchange exchange(service);
  while (exchange.AnswerNextCall(channel).ok()) continue;
}

}  // namespace nnsl::isolation
