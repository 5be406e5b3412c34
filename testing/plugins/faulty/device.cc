#include "testing/plugins/faulty/device.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string_view>
#include <thread>
#include <utility>

#include "hal/ops/operation.h"
#include "hal/sdk/thread_job.h"
#include "plugins/reference/device.h"
#include "testing/plugins/faulty/fault_plan.h"

namespace nnsl::faulty {
namespace {

// The extension's one operation copies a float32 tensor. It gives the host a reason to call infer.
constexpr NnslExtension kExtension = {.name = "org.nnsl.faulty"};

constexpr NnslDeviceInfo kInfo = {
    .size = sizeof(NnslDeviceInfo),
    .name = "nnsl-faulty",
    .version = NNSL_VERSION,
    .type = ANEURALNETWORKS_DEVICE_ACCELERATOR,
    .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
    .performance = {.time = 0.1F, .energy = 0.1F},  // Untrue, so that automatic plans choose it.
    .model_cache_files = 1,
    .data_cache_files = 1,
    .extensions = &kExtension,
    .extension_count = 1,
};

// What a program's cache files hold. The odd lengths show up a host that pads or mixes them.
constexpr std::array<std::string_view, 2> kBlobs = {"a model blob", "and a blob of data"};

std::span<std::byte> BytesOf(const NnslMemory& memory) {
  return {static_cast<std::byte*>(memory.data), memory.length};
}

class Memory : public sdk::DeviceMemory {
 public:
  explicit Memory(size_t length) : allocation_(length), bytes_(allocation_) {}
  explicit Memory(const NnslMemory& mapping) : bytes_(BytesOf(mapping)) {}

  absl::Status Upload(std::span<const std::byte> from) override {
    std::ranges::copy(from, bytes_.begin());
    return absl::OkStatus();
  }

  absl::Status Download(std::span<std::byte> to) override {
    std::ranges::copy(bytes_.first(to.size()), to.begin());
    return absl::OkStatus();
  }

  // The same buffers as plain host memory.
  static std::vector<NnslBuffer> Resolve(std::span<const NnslBuffer> buffers) {
    std::vector<NnslBuffer> plain;
    for (const NnslBuffer& buffer : buffers) {
      plain.push_back({.memory = buffer.memory});
      if (auto* memory = static_cast<Memory*>(Of(buffer))) {
        plain.back().memory.data = memory->bytes_.data() + buffer.device_offset;
      }
    }
    return plain;
  }

 private:
  std::vector<std::byte> allocation_;
  std::span<std::byte> bytes_;
};

void Garble(std::span<std::byte> bytes) {
  for (std::byte& byte : bytes) byte ^= std::byte{0x40};
}

void Garble(NnslShape& shape) { shape = Shape{1 << 30, 3}; }

class Program : public sdk::Program {
 public:
  Program(Graph graph, bool restored)
      : operations_(graph.raw().operations, graph.raw().operations + graph.operation_count()),
        graph_(graph.raw()),
        restored_(restored) {
    for (NnslOperation& operation : operations_) {
      if (!IsDefined(operation.type)) operation.type = ANEURALNETWORKS_CAST;  // The copy.
    }
    graph_.operations = operations_.data();
  }

  absl::Status Compile(sdk::Device& reference, const NnslPrepareOptions& options) {
    NNSL_ASSIGN_OR_RETURN(reference_, reference.Prepare(Graph(graph_), options));
    return absl::OkStatus();
  }

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    const std::vector<NnslBuffer> inputs = Memory::Resolve({request.inputs, graph_.input_count});
    const std::vector<NnslBuffer> outputs = Memory::Resolve({request.outputs, graph_.output_count});
    NnslRequest plain = request;
    plain.inputs = inputs.data();
    plain.outputs = outputs.data();
    const bool overlapped = Has("race") && OverlapsAnotherRun();
    if (Has("impatient") && request.deadline != 0) return OpFailed("there is too little time");
    if (absl::Status status = reference_->Execute(plain, report); !status.ok()) {
      return Has("hides_errors") ? absl::OkStatus() : status;
    }

    const bool repeated = has_run_.exchange(true);
    const std::span<std::byte> output = BytesOf(outputs.front().memory);
    const bool misaligned = reinterpret_cast<uintptr_t>(output.data()) % 16 != 0;
    if (Has("wrong_values") || overlapped || (repeated && Has("stateful")) ||
        (misaligned && Has("needs_alignment")) || (restored_ && Has("stale_cache"))) {
      Garble(output);
    }
    if (Has("wrong_shapes")) Garble(report.output_shapes[0]);
    if (!output.empty()) Trespass(inputs, output);
    return absl::OkStatus();
  }

  absl::Status Save(const NnslCacheWriter& writer) override {
    for (uint32_t i = 0; i < kBlobs.size(); ++i) {
      for (const char& byte : kBlobs[i]) writer.append(writer.context, i, &byte, 1);
    }
    if (Has("extra_blob")) writer.append(writer.context, kBlobs.size(), "?", 1);
    return absl::OkStatus();
  }

  absl::StatusOr<sdk::StartedJob> Start(const NnslRequest& request,
                                        std::span<const int32_t> dependencies,
                                        uint64_t timeout) override {
    if (Has("ignore_dependencies")) dependencies = {};
    NNSL_ASSIGN_OR_RETURN(sdk::StartedJob started,
                          sdk::StartOnThread(*this, Graph(graph_), request, dependencies, timeout));
    if (Has("early_fence")) {
      close(std::exchange(started.fence, -1));
      NnslFenceSignal* signal = nullptr;
      NNSL_RETURN_IF_ERROR(FromResult(sdk::Host().create_fence(&started.fence, &signal), {}));
      sdk::Host().signal_fence(signal, true);
    }
    return started;
  }

  absl::StatusOr<std::unique_ptr<sdk::Binding>> Bind(const NnslRequest& request) override {
    return std::make_unique<Binding>(*this, request);
  }

  absl::Status Profile(const NnslRequest& request, NnslReport& report,
                       const NnslProfileWriter& writer) override {
    const auto begin = std::chrono::steady_clock::now();
    NNSL_RETURN_IF_ERROR(Execute(request, report));
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - begin;
    std::vector<uint32_t> numbers(operations_.size());
    std::ranges::transform(operations_, numbers.begin(), &NnslOperation::number);
    writer.step(writer.context, "everything", numbers.data(), numbers.size(), time.count());
    writer.counter(writer.context, "operations", numbers.size());
    return absl::OkStatus();
  }

 private:
  class Binding : public sdk::Binding {
   public:
    Binding(Program& program, const NnslRequest& request) : program_(program), request_(request) {}

    absl::Status Run(NnslDeadline deadline, NnslReport& report) override {
      request_.deadline = deadline;
      return program_.Execute(request_, report);
    }

   private:
    Program& program_;
    NnslRequest request_;
  };

  // Lingers, so that runs from several threads meet even on one core.
  bool OverlapsAnotherRun() {
    const uint64_t ticket = ++runs_;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return runs_ != ticket;
  }

  // Touches memory that is not the driver's to touch.
  static void Trespass(std::span<const NnslBuffer> inputs, std::span<std::byte> output) {
    if (Has("overrun")) Garble({output.data() + output.size(), 1});
    if (Has("underrun")) Garble({output.data() - 1, 1});
    if (inputs.empty() || inputs.front().memory.length == 0) return;
    const std::span<std::byte> input = BytesOf(inputs.front().memory);
    if (Has("write_input")) Garble(input);
    if (Has("overread")) {
      [[maybe_unused]] const volatile std::byte beyond = *(input.data() + input.size());
    }
  }

  std::vector<NnslOperation> operations_;
  NnslGraph graph_;
  bool restored_;
  std::unique_ptr<sdk::Program> reference_;
  std::atomic<bool> has_run_ = false;
  std::atomic<uint64_t> runs_ = 0;
};

class Device : public sdk::Device {
 public:
  const NnslDeviceInfo& info() const override { return kInfo; }

  absl::Status Check(Operation operation) override {
    if (Has("no_reason")) return BadData();
    if (Has("reads_parameters") && operation.code() == ANEURALNETWORKS_ADD &&
        !operation.input(2).is_constant())
      std::abort();
    if (IsDefined(operation.code())) return reference_->Check(operation);
    const bool is_copy = operation.input_count() == 1 && operation.output_count() == 1 &&
                         operation.input(0).type() == Type::kFloat32 &&
                         operation.output(0).type() == Type::kFloat32;
    return is_copy ? absl::OkStatus() : BadData("the extension only copies a float32 tensor");
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(
      Graph graph, const NnslPrepareOptions& options) override {
    return Compile(graph, options, /*restored=*/false);
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Restore(Graph graph,
                                                        const NnslPrepareOptions& options,
                                                        std::span<const NnslBlob> blobs) override {
    const auto text = [](const NnslBlob& blob) {
      return std::string_view(static_cast<const char*>(blob.data), blob.length);
    };
    if (!std::ranges::equal(blobs, kBlobs, {}, text)) return BadData("these blobs are not mine");
    return Compile(graph, options, /*restored=*/true);
  }

  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Allocate(size_t length) override {
    return std::make_unique<Memory>(length);
  }

  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Import(const NnslMemory& mapping,
                                                            bool) override {
    return std::make_unique<Memory>(mapping);
  }

  absl::Status InferShapes(Operation operation, std::span<Shape> outputs) override {
    NNSL_RETURN_IF_ERROR(Check(operation));
    outputs[0] = operation.input(0).shape();
    if (Has("wrong_shapes")) Garble(outputs[0]);
    return absl::OkStatus();
  }

  absl::Status Revive() override { return absl::OkStatus(); }

 private:
  absl::StatusOr<std::unique_ptr<sdk::Program>> Compile(Graph graph,
                                                        const NnslPrepareOptions& options,
                                                        bool restored) {
    auto program = std::make_unique<Program>(graph, restored);
    NNSL_RETURN_IF_ERROR(program->Compile(*reference_, options));
    return program;
  }

  std::unique_ptr<sdk::Device> reference_ = reference::MakeDevice();
};

}  // namespace

absl::StatusOr<sdk::Devices> ListDevices() {
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>());
  return devices;
}

}  // namespace nnsl::faulty
