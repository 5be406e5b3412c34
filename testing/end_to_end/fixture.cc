#include "testing/end_to_end/fixture.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace nnsl::testing {
namespace {

namespace fs = std::filesystem;

AHardwareBuffer* AllocateBuffer(size_t bytes) {
  const AHardwareBuffer_Desc desc = {
      .width = static_cast<uint32_t>(bytes),
      .height = 1,
      .layers = 1,
      .format = AHARDWAREBUFFER_FORMAT_BLOB,
      .usage = AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN | AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN};
  AHardwareBuffer* buffer = nullptr;
  EXPECT_CODE(0, Api().AHardwareBuffer_allocate(&desc, &buffer));
  return buffer;
}

Event EventOfNewFence(NnslFenceSignal** signal) {
  int fence = -1;
  EXPECT_CODE(kOk, Api().nnsl_create_fence(&fence, signal));
  Event event(Api(), fence);
  close(fence);
  return event;
}

void Assign(const std::string& name, const char* value) {
  value == nullptr ? unsetenv(name.c_str()) : setenv(name.c_str(), value, 1);
}

}  // namespace

const NnApiSupportLibrary& Api() {
  static std::string error;
  static const auto library = loadNnApiSupportLibrary(LIBRARY_FILE, &error);
  if (library == nullptr) throw std::runtime_error(error);
  return *library;
}

std::string PluginFile(const std::string& name) {
  return (name.starts_with("example") ? EXAMPLE_PLUGIN_DIR "/" : TEST_PLUGIN_DIR "/") + name +
         ".so";
}

bool HasDriver(const std::string& driver) {
  return DeviceList(Api(), driver.c_str()).skipped().empty();
}

const ANeuralNetworksDevice* DeviceOf(const std::string& drivers) {
  const DeviceList list(Api(), drivers.c_str());
  if (!list.skipped().empty()) throw std::runtime_error(list.skipped().front().reason);
  return list.devices().front().device;
}

std::vector<std::string> PlacedOn(const Compilation& compilation) {
  std::vector<std::string> names;
  for (const NnslPlacement& placement : compilation.placements()) {
    names.push_back(placement.device == nullptr ? "" : client::DeviceName(Api(), placement.device));
  }
  return names;
}

ANeuralNetworksOperandType FloatType(const Indices& dimensions) {
  return {kFloat, static_cast<uint32_t>(dimensions.size()),
          dimensions.empty() ? nullptr : dimensions.data()};
}

uint32_t AddBinary(Model& model, int32_t operation, uint32_t a, uint32_t b,
                   const Indices& dimensions, int32_t type) {
  const uint32_t activation = model.AddScalar(ANEURALNETWORKS_INT32, int32_t{0});
  const uint32_t result = model.AddOperand(type, dimensions);
  model.AddOperation(operation, {a, b, activation}, {result});
  return result;
}

Model Chain(const std::vector<int32_t>& operations, const Indices& dimensions) {
  Model model(Api());
  const uint32_t a = model.AddOperand(kFloat, dimensions);
  const uint32_t b = model.AddOperand(kFloat, dimensions);
  uint32_t result = a;
  for (const int32_t operation : operations)
    result = AddBinary(model, operation, result, b, dimensions);
  EXPECT_CODE(kOk, model.Finish({a, b}, {result}));
  return model;
}

Compilation CompileFor(const Model& model, const ANeuralNetworksDevice* device) {
  Compilation compilation(model, std::vector{device});
  EXPECT_CODE(kOk, compilation.Finish());
  return compilation;
}

Compilation Compile(const Model& model, const std::string& drivers) {
  Compilation compilation(model, drivers.c_str());
  EXPECT_CODE(kOk, compilation.Finish());
  return compilation;
}

Request::Request(const Compilation& compilation, std::vector<Floats> input_values,
                 size_t output_count, const std::optional<Indices>& input_dimensions)
    : inputs(std::move(input_values)), output(output_count, -1), execution(compilation) {
  const ANeuralNetworksOperandType type =
      input_dimensions ? FloatType(*input_dimensions) : FloatType({});
  for (int index = 0; index < std::ssize(inputs); ++index) {
    execution.SetInput(index, inputs[index].data(), inputs[index].size() * sizeof(float),
                       input_dimensions ? &type : nullptr);
  }
  EXPECT_CODE(kOk, execution.SetOutput(0, output.data(), output.size() * sizeof(float)));
}

Floats Compute(const Compilation& compilation, const std::vector<Floats>& inputs,
               const std::optional<Indices>& input_dimensions) {
  Request request(compilation, inputs, inputs.front().size(), input_dimensions);
  EXPECT_CODE(kOk, request.execution.Compute());
  return request.output;
}

int ComputeIn(Mode mode, Execution& execution, const Compilation& compilation) {
  if (mode == Mode::kSync) return execution.Compute();
  if (mode == Mode::kAsync) return execution.Start().Wait();
  if (mode == Mode::kBurst) {
    const Burst burst(compilation);
    return burst.ok() ? execution.Compute(burst) : burst.result();
  }
  return execution.StartAfter({}).Wait();
}

SharedFloats::SharedFloats(const Floats& values)
    : buffer_(AllocateBuffer(values.size() * sizeof(float))), memory_(Api(), buffer_) {
  void* data = nullptr;
  EXPECT_CODE(0, Api().AHardwareBuffer_lock(buffer_, AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN, -1,
                                            nullptr, &data));
  values_ = {static_cast<float*>(data), values.size()};
  std::ranges::copy(values, values_.begin());
}

SharedFloats::~SharedFloats() {
  Api().AHardwareBuffer_unlock(buffer_, nullptr);
  Api().AHardwareBuffer_release(buffer_);
}

Gate::Gate() : event_(EventOfNewFence(&signal_)) {}

size_t OpenDescriptorCount() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), fs::directory_iterator());
}

ApiTest::~ApiTest() {
  api_.nnsl_set_drivers(nullptr);
  api_.SL_ANeuralNetworksDiagnostic_registerCallbacks(nullptr, nullptr, nullptr);
  for (const auto& [name, value] : saved_variables_) Assign(name, value ? value->c_str() : nullptr);
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

void ApiTest::SetVariable(const std::string& name, const char* value) {
  const char* before = std::getenv(name.c_str());
  saved_variables_.try_emplace(
      name, before == nullptr ? std::nullopt : std::optional<std::string>(before));
  Assign(name, value);
}

const fs::path& ApiTest::folder() {
  if (folder_.empty()) {
    std::string name = ::testing::TempDir() + "nnsl-test-XXXXXX";
    folder_ = mkdtemp(name.data());
  }
  return folder_;
}

std::string ApiTest::LoadAccelerator(const std::string& name, const std::string& settings) {
  const fs::path file = folder() / (name + ".so");
  fs::copy_file(PluginFile(name), file);
  SetVariable(name == "fast" ? "NNSL_TEST_FAST" : "NNSL_TEST_ALTERNATE", settings);
  DeviceOf(file);
  return file;
}

void ApiTest::OfferOnly(const std::vector<std::string>& drivers) {
  const fs::path offered = folder() / "offered";
  fs::create_directory(offered);
  for (const std::string& driver : drivers) {
    const DeviceList list(api_, driver.c_str());
    const fs::path file = list.skipped().empty() ? list.devices().front().plugin_file
                                                 : list.skipped().front().plugin_file;
    fs::create_symlink(file, offered / file.filename());
  }
  SetVariable("NNSL_PLUGIN_PATH", offered);
  SetVariable("NNSL_DRIVERS", nullptr);
}

}  // namespace nnsl::testing
