// The proxy: a driver that stands for another one, which runs in a process of its own.
#include "hal/sdk/driver.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>

#include "plugins/isolation/encoding.h"
#include "plugins/isolation/proxy/process.h"
#include "plugins/isolation/proxy/remote_memory.h"
#include "plugins/isolation/proxy/remote_program.h"
#include "plugins/isolation/proxy/replies.h"

namespace nnsl::isolation {
namespace {

// Keeps a process running for one plugin. What was made in a process that has died stays dead.
class Supervisor {
 public:
  Supervisor(std::string host_program, std::string plugin_file)
      : host_program_(std::move(host_program)), plugin_file_(std::move(plugin_file)) {}

  // The running process, or else a new one.
  absl::StatusOr<std::shared_ptr<Process>> Connect() {
    NNSL_RETURN_IF_ERROR(CheckNotForked(owner_));
    const std::lock_guard lock(mutex_);
    if (process_ != nullptr && process_->CheckAlive().ok()) return process_;

    NNSL_ASSIGN_OR_RETURN(auto process, Process::Start(host_program_));
    wire::Call call;
    call.set_load(plugin_file_);
    Answer answer;
    NNSL_RETURN_IF_ERROR(process->Call(call, answer));
    if (process_ == nullptr) {
      driver_ = answer.reply.driver();
    } else if (driver_.SerializeAsString() != answer.reply.driver().SerializeAsString()) {
      return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE,
                       "the driver describes itself differently since it was restarted");
    }
    return process_ = std::move(process);
  }

  // What the first Connect found.
  const wire::Driver& driver() const { return driver_; }

 private:
  const pid_t owner_ = getpid();
  const std::string host_program_;
  const std::string plugin_file_;
  wire::Driver driver_;
  std::mutex mutex_;
  std::shared_ptr<Process> process_;
};

// A graph of one operation, so that asking about it costs the same in a model of any size.
class LoneOperation {
 public:
  explicit LoneOperation(Operation operation)
      : operation_(operation.raw()), graph_(operation.graph()) {
    for (int i = 0; i < operation.input_count(); ++i) {
      const Operand input = operation.input(i);
      const bool is_fixed = input.is_constant() || input.is_omitted();
      if (!is_fixed) inputs_.push_back(operands_.size());
      Add(input, is_fixed ? input.lifetime() : NNSL_INPUT);
    }
    for (int i = 0; i < operation.output_count(); ++i) Add(operation.output(i), NNSL_OUTPUT);
    operation_.inputs = indices_.data();
    operation_.outputs = indices_.data() + operation_.input_count;
    graph_.operands = operands_.data();
    graph_.operand_count = operands_.size();
    graph_.operations = &operation_;
    graph_.operation_count = 1;
    graph_.inputs = inputs_.data();
    graph_.input_count = inputs_.size();
    graph_.outputs = operation_.outputs;
    graph_.output_count = operation_.output_count;
  }

  const NnslGraph& graph() const { return graph_; }

 private:
  void Add(Operand operand, NnslLifetime lifetime) {
    indices_.push_back(operands_.size());
    operands_.emplace_back(operand.raw()).lifetime = lifetime;
  }

  std::vector<NnslOperand> operands_;
  std::vector<uint32_t> indices_;
  std::vector<uint32_t> inputs_;
  NnslOperation operation_;
  NnslGraph graph_;
};

class Device : public sdk::Device {
 public:
  Device(std::shared_ptr<Supervisor> supervisor, int index)
      : supervisor_(std::move(supervisor)),
        index_(index),
        info_(supervisor_->driver().devices(index)) {}

  const NnslDeviceInfo& info() const override { return info_.get(); }

  absl::Status CheckGraph(Graph graph, std::span<NnslVerdict> verdicts) override {
    NNSL_ASSIGN_OR_RETURN(const Answer answer, Ask(&wire::Call::mutable_check, graph.raw()));
    return ReadVerdicts(answer.reply, verdicts);
  }

  absl::Status Check(Operation operation) override {
    NnslVerdict verdict = {};
    NNSL_RETURN_IF_ERROR(CheckGraph(Graph(LoneOperation(operation).graph()), {&verdict, 1}));
    return verdict.supported ? absl::OkStatus() : BadData(verdict.reason);
  }

  absl::Status InferShapes(Operation operation, std::span<Shape> outputs) override {
    NNSL_ASSIGN_OR_RETURN(const Answer answer,
                          Ask(&wire::Call::mutable_infer, LoneOperation(operation).graph()));
    return ReadShapes(answer.reply, outputs);
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(
      Graph graph, const NnslPrepareOptions& options) override {
    return Compile(&wire::Call::mutable_prepare, graph, options, {});
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Restore(Graph graph,
                                                        const NnslPrepareOptions& options,
                                                        std::span<const NnslBlob> blobs) override {
    return Compile(&wire::Call::mutable_restore, graph, options, blobs);
  }

  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Allocate(size_t length) override {
    NNSL_ASSIGN_OR_RETURN(auto process, supervisor_->Connect());
    return RemoteMemory::Allocate(std::move(process), index_, length);
  }

  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Import(const NnslMemory& mapping,
                                                            bool writable) override {
    NNSL_ASSIGN_OR_RETURN(const auto process, supervisor_->Connect());
    return RemoteMemory::Import(process, index_, mapping, writable);
  }

  absl::Status Revive() override {
    NNSL_ASSIGN_OR_RETURN(const auto process, supervisor_->Connect());
    wire::Call call;
    call.set_device(index_);
    call.set_revive(true);
    Answer answer;
    return process->Call(call, answer);
  }

 private:
  absl::StatusOr<Answer> Ask(wire::Graph* (wire::Call::*function)(), const NnslGraph& graph) {
    NNSL_ASSIGN_OR_RETURN(const auto process, supervisor_->Connect());
    wire::Call call;
    call.set_device(index_);
    ParcelWriter writer;
    Encode(graph, writer, *(call.*function)());
    NNSL_ASSIGN_OR_RETURN(const Descriptor parcel, std::move(writer).Seal());
    Answer answer;
    NNSL_RETURN_IF_ERROR(process->Call(call, answer, std::array{parcel.get()}));
    return answer;
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Compile(
      wire::Call::Prepare* (wire::Call::*function)(), Graph graph,
      const NnslPrepareOptions& options, std::span<const NnslBlob> blobs) {
    NNSL_ASSIGN_OR_RETURN(auto process, supervisor_->Connect());
    wire::Call call;
    call.set_device(index_);
    call.set_deadline(options.deadline);
    wire::Call::Prepare& prepare = *(call.*function)();
    prepare.set_preference(options.preference);
    prepare.set_priority(options.priority);
    Encode({options.attributes, options.attribute_count}, *prepare.mutable_attributes());
    ParcelWriter writer;
    Encode(graph.raw(), writer, *prepare.mutable_graph());
    for (const NnslBlob& blob : blobs) Encode(blob.data, blob.length, writer, *prepare.add_blobs());
    NNSL_ASSIGN_OR_RETURN(const Descriptor parcel, std::move(writer).Seal());
    NNSL_ASSIGN_OR_RETURN(Remote remote,
                          Remote::Create(std::move(process), call, std::array{parcel.get()}));
    return MakeRemoteProgram(std::move(remote), graph,
                             info().model_cache_files + info().data_cache_files);
  }

  std::shared_ptr<Supervisor> supervisor_;
  uint32_t index_;
  DecodedDevice info_;
};

// The program is installed beside this library. The application may change folders later.
std::string FindHostProgram() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&FindHostProgram), &library);
  return std::filesystem::canonical(library.dli_fname).replace_filename("nnsl-driver-host");
}

absl::StatusOr<const NnslDriver*> MakeProxy(const NnslHost* host, const char* plugin_file) {
  const auto supervisor =
      std::make_shared<Supervisor>(FindHostProgram(), std::filesystem::absolute(plugin_file));
  NNSL_RETURN_IF_ERROR(supervisor->Connect().status());
  const auto list_devices = [supervisor] {
    sdk::Devices devices;
    for (int i = 0; i < supervisor->driver().devices_size(); ++i) {
      devices.push_back(std::make_unique<Device>(supervisor, i));
    }
    return devices;
  };
  // Whatever the driver offers, the proxy needs to hear of the client's mappings, and it can die.
  const wire::Driver& driver = supervisor->driver();
  return sdk::MakeDriver(host, list_devices,
                         {.caching = driver.caching(),
                          .memory = true,
                          .fenced = driver.fenced(),
                          .binding = driver.binding(),
                          .profiling = driver.profiling(),
                          .shapes = driver.shapes(),
                          .revival = true});
}

}  // namespace
}  // namespace nnsl::isolation

// As nnsl_driver_entry, for the plugin in `plugin_file`. It is called once for each isolated
// plugin, and on failure returns null and says why.
extern "C" __attribute__((visibility("default"))) const NnslDriver* nnsl_isolated_driver_entry(
    const NnslHost* host, const char* plugin_file, NnslMessage* message) {
  const NnslDriver* driver = nullptr;
  nnsl::ToResult(nnsl::CatchExceptions([&]() -> absl::Status {
                   NNSL_ASSIGN_OR_RETURN(driver, nnsl::isolation::MakeProxy(host, plugin_file));
                   return absl::OkStatus();
                 }),
                 message);
  return driver;
}
