// The nnsl driver "example-dsp": an imaginary signal processor, written on the C++ SDK. Beyond what
// every driver does, it shows device memory, fences, caching and an extension.
#include "hal/sdk/driver.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <string_view>

#include "dsp_extension.h"
#include "hal/sdk/thread_job.h"
#include "kernels.h"

namespace dsp {
namespace {

namespace sdk = ::nnsl::sdk;
using ::nnsl::Graph;
using ::nnsl::Operation;

// ---- Device memory: tensors that stay on the device between executions --------------------------

class Memory : public sdk::DeviceMemory {
 public:
  explicit Memory(size_t length) : bytes_(length) {}

  absl::Status Upload(std::span<const std::byte> from) override {
    std::ranges::copy(from, bytes_.begin());
    return absl::OkStatus();
  }

  absl::Status Download(std::span<std::byte> to) override {
    std::ranges::copy(std::span(bytes_).first(to.size()), to.begin());
    return absl::OkStatus();
  }

  // A request may mix device memory with the host's.
  static void* AddressOf(const NnslBuffer& buffer) {
    auto* memory = static_cast<Memory*>(Of(buffer));
    return memory != nullptr ? memory->bytes_.data() + buffer.device_offset : buffer.memory.data;
  }

 private:
  std::vector<std::byte> bytes_;
};

// ---- Attributes: a client's hints, on a compilation or on one execution -------------------------

absl::StatusOr<uint32_t> MaxThreads(std::span<const NnslAttribute> attributes, uint32_t otherwise) {
  for (const NnslAttribute& attribute : attributes) {
    if (std::string_view(attribute.extension) != DSP_EXTENSION_NAME) continue;
    if (attribute.code != DSP_ATTRIBUTE_MAX_THREADS) continue;
    uint32_t threads = 0;
    if (attribute.length == sizeof threads) std::memcpy(&threads, attribute.data, sizeof threads);
    if (threads == 0) return nnsl::BadData("DSP_ATTRIBUTE_MAX_THREADS must be a uint32_t above 0");
    return threads;
  }
  return otherwise;
}

// ---- Programs -----------------------------------------------------------------------------------

class Program : public sdk::Program {
 public:
  // Makes the kernels' tables, unless `cached` is what Save wrote for the same graph.
  static absl::StatusOr<std::unique_ptr<Program>> Create(Graph graph,
                                                         const NnslPrepareOptions& options,
                                                         const NnslBlob* cached) {
    NNSL_ASSIGN_OR_RETURN(
        const uint32_t threads,
        MaxThreads({options.attributes, options.attribute_count}, sdk::Host().thread_count()));
    auto program = std::make_unique<Program>(graph, threads);
    NNSL_RETURN_IF_ERROR(program->ChooseKernels());
    if (cached == nullptr) {
      program->FillTables();
    } else if (cached->length == program->table_size_ * sizeof(float)) {
      // No copy is needed: a blob stays valid for as long as its program.
      program->tables_ = static_cast<const float*>(cached->data);
    } else {
      return nnsl::BadData("the cached tables have the wrong size");  // The host prepares instead.
    }
    return program;
  }

  Program(Graph graph, uint32_t threads) : graph_(graph), threads_(threads) {}

  absl::Status Execute(const NnslRequest& request, NnslReport&) override {
    NNSL_ASSIGN_OR_RETURN(const size_t threads,
                          MaxThreads({request.attributes, request.attribute_count}, threads_));
    // Executions overlap, so each has its own temporaries.
    std::vector<std::vector<std::byte>> temporaries;
    const std::vector<void*> data = LocateOperands(request, temporaries);
    for (const Step& step : steps_) {
      const void* input = data[step.operation.input(0).index()];
      void* output = data[step.operation.output(0).index()];
      const size_t count = step.operation.output(0).shape().count();
      const size_t shares = std::min(threads, count);
      sdk::ParallelFor(shares, [&](size_t share, uint32_t) {
        step.kernel->run(step.operation, tables_ + step.table_offset, input, output,
                         count * share / shares, count * (share + 1) / shares);
      });
    }
    return absl::OkStatus();
  }

  // Caching. The host names, checks and evicts the files; a driver only provides bytes.
  absl::Status Save(const NnslCacheWriter& writer) override {
    writer.append(writer.context, /*blob=*/0, tables_, table_size_ * sizeof(float));
    return absl::OkStatus();
  }

  // Fences. Real hardware would take the dependencies into its queue and return a fence of its own.
  // Here a thread plays the queue.
  absl::StatusOr<sdk::StartedJob> Start(const NnslRequest& request,
                                        std::span<const int32_t> dependencies,
                                        uint64_t timeout) override {
    return sdk::StartOnThread(*this, graph_, request, dependencies, timeout);
  }

 private:
  struct Step {
    Operation operation;
    const Kernel* kernel;
    size_t table_offset;
  };

  absl::Status ChooseKernels() {
    for (uint32_t i = 0; i < graph_.operation_count(); ++i) {
      const Operation operation = graph_.operation(i);
      NNSL_ASSIGN_OR_RETURN(const Kernel* kernel, FindKernel(operation));
      steps_.push_back({operation, kernel, table_size_});
      table_size_ += kernel->table_size(operation);
    }
    return absl::OkStatus();
  }

  void FillTables() {
    own_tables_.resize(table_size_);
    tables_ = own_tables_.data();
    for (const auto& [operation, kernel, offset] : steps_) {
      kernel->fill_table(operation, {&own_tables_[offset], kernel->table_size(operation)});
    }
  }

  std::vector<void*> LocateOperands(const NnslRequest& request,
                                    std::vector<std::vector<std::byte>>& temporaries) const {
    std::vector<void*> data(graph_.operand_count());
    for (uint32_t i = 0; i < graph_.operand_count(); ++i) {
      const nnsl::Operand operand = graph_.operand(i);
      if (operand.is_constant()) data[i] = operand.raw().value.data;
      if (operand.lifetime() == NNSL_TEMPORARY) {
        data[i] = temporaries.emplace_back(BytesOf(operand)).data();
      }
    }
    for (size_t i = 0; i < graph_.inputs().size(); ++i) {
      data[graph_.inputs()[i]] = Memory::AddressOf(request.inputs[i]);
    }
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      data[graph_.outputs()[i]] = Memory::AddressOf(request.outputs[i]);
    }
    return data;
  }

  static size_t BytesOf(nnsl::Operand operand) {
    if (nnsl::FindType(operand.type()) != nullptr) return operand.bytes();
    return operand.shape().count() * sizeof(std::complex<float>);  // The extension's one type.
  }

  Graph graph_;
  uint32_t threads_;
  std::vector<Step> steps_;
  size_t table_size_ = 0;
  const float* tables_ = nullptr;  // In own_tables_, or in a cached blob.
  std::vector<float> own_tables_;
};

// ---- The device ---------------------------------------------------------------------------------

constexpr NnslExtensionType kComplex64 = {
    .element_bytes = sizeof(std::complex<float>), .code = DSP_TENSOR_COMPLEX64, .is_tensor = true};
constexpr NnslExtension kExtension = {
    .name = DSP_EXTENSION_NAME, .operand_types = &kComplex64, .operand_type_count = 1};

constexpr NnslDeviceInfo kInfo = {
    .size = sizeof(NnslDeviceInfo),
    .name = "example-dsp",
    .version = "1.0",  // Part of the cache's key: change it whenever the tables change.
    .type = ANEURALNETWORKS_DEVICE_ACCELERATOR,
    .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
    .performance = {.time = 4, .energy = 0.5},
    .data_cache_files = 1,
    .extensions = &kExtension,
    .extension_count = 1,
};

class Device : public sdk::Device {
 public:
  const NnslDeviceInfo& info() const override { return kInfo; }

  absl::Status Check(Operation operation) override { return FindKernel(operation).status(); }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(
      Graph graph, const NnslPrepareOptions& options) override {
    return Program::Create(graph, options, /*cached=*/nullptr);
  }

  absl::StatusOr<std::unique_ptr<sdk::Program>> Restore(Graph graph,
                                                        const NnslPrepareOptions& options,
                                                        std::span<const NnslBlob> blobs) override {
    return Program::Create(graph, options, &blobs.front());
  }

  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Allocate(size_t length) override {
    return std::make_unique<Memory>(length);
  }

  // The host infers the shapes of NNAPI's operations, and asks only about the extension's.
  absl::Status InferShapes(Operation operation, std::span<nnsl::Shape> outputs) override {
    NNSL_RETURN_IF_ERROR(Check(operation));
    NNSL_ASSIGN_OR_RETURN(outputs[0], SpectrumShape(operation.input(0).shape()));
    return absl::OkStatus();
  }
};

absl::StatusOr<sdk::Devices> ListDevices() {
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>());
  return devices;
}

}  // namespace
}  // namespace dsp

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, &dsp::ListDevices,
                               {.caching = true, .memory = true, .fenced = true, .shapes = true});
}
