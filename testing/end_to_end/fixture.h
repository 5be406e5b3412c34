// What the end-to-end tests share. They load the library as a client would, and do not link it.
#ifndef NNSL_TESTING_END_TO_END_FIXTURE_H_
#define NNSL_TESTING_END_TO_END_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nnsl/client.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nnsl::testing {

using client::Burst;
using client::Compilation;
using client::DeviceList;
using client::Event;
using client::Execution;
using client::Indices;
using client::Memory;
using client::Model;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Floats = std::vector<float>;

inline constexpr int kOk = ANEURALNETWORKS_NO_ERROR;
inline constexpr int kNull = ANEURALNETWORKS_UNEXPECTED_NULL;
inline constexpr int kBadData = ANEURALNETWORKS_BAD_DATA;
inline constexpr int kBadState = ANEURALNETWORKS_BAD_STATE;
inline constexpr int kOpFailed = ANEURALNETWORKS_OP_FAILED;
inline constexpr int kOutOfMemory = ANEURALNETWORKS_OUT_OF_MEMORY;
inline constexpr int kInsufficient = ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
inline constexpr int32_t kFloat = ANEURALNETWORKS_TENSOR_FLOAT32;
inline constexpr uint8_t kToken[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {1, 2, 3};

inline constexpr bool kIsSanitized = SANITIZED;

// Expects a result code, and shows the library's message if there is another.
#define EXPECT_CODE(code, call) EXPECT_EQ(call, code) << ::nnsl::testing::Api().nnsl_last_error()
#define ASSERT_OK(call) \
  ASSERT_EQ(call, ::nnsl::testing::kOk) << ::nnsl::testing::Api().nnsl_last_error()

const NnApiSupportLibrary& Api();

// The file of a plugin from testing/plugins or plugins/example.
std::string PluginFile(const std::string& name);
// Whether this build and machine have a driver.
bool HasDriver(const std::string& driver);
// The first device that a driver list gives.
const ANeuralNetworksDevice* DeviceOf(const std::string& drivers);
// The name of the device of each operation, or "".
std::vector<std::string> PlacedOn(const Compilation& compilation);

ANeuralNetworksOperandType FloatType(const Indices& dimensions);
// Adds an operation such as ADD or MUL, with no activation, and returns its result.
uint32_t AddBinary(Model& model, int32_t operation, uint32_t a, uint32_t b,
                   const Indices& dimensions, int32_t type = kFloat);
// A finished model that starts from input 0, and applies each operation to that and input 1.
Model Chain(const std::vector<int32_t>& operations, const Indices& dimensions);
inline Model AddModel(const Indices& dimensions) {
  return Chain({ANEURALNETWORKS_ADD}, dimensions);
}

// Finished compilations: for one named device, and automatic among some drivers.
Compilation CompileFor(const Model& model, const ANeuralNetworksDevice* device);
Compilation Compile(const Model& model, const std::string& drivers = "reference");

// An execution of a model with float inputs and one float output, and its buffers.
struct Request {
  Request(const Compilation& compilation, std::vector<Floats> input_values, size_t output_count,
          const std::optional<Indices>& input_dimensions = std::nullopt);

  std::vector<Floats> inputs;
  Floats output;
  Execution execution;
};

// The output of one computation, which has the size of the first input.
Floats Compute(const Compilation& compilation, const std::vector<Floats>& inputs,
               const std::optional<Indices>& input_dimensions = std::nullopt);

enum class Mode { kSync, kBurst, kAsync, kFenced };
inline constexpr Mode kModes[] = {Mode::kSync, Mode::kBurst, Mode::kAsync, Mode::kFenced};

// Computes an execution of that compilation to its end.
int ComputeIn(Mode mode, Execution& execution, const Compilation& compilation);

// A hardware buffer of floats, and a memory on it.
class SharedFloats {
 public:
  explicit SharedFloats(const Floats& values);
  SharedFloats(const SharedFloats&) = delete;
  SharedFloats& operator=(const SharedFloats&) = delete;
  ~SharedFloats();

  AHardwareBuffer* buffer() const { return buffer_; }
  const Memory& memory() const { return memory_; }
  size_t bytes() const { return values_.size_bytes(); }
  std::span<float> values() const { return values_; }
  Floats Read() const { return {values_.begin(), values_.end()}; }

 private:
  AHardwareBuffer* buffer_;
  Memory memory_;
  std::span<float> values_;
};

// A fence that the test signals, and an event for it.
class Gate {
 public:
  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { Signal(false); }

  const ANeuralNetworksEvent* event() const { return event_.get(); }
  void Signal(bool success) { Api().nnsl_signal_fence(std::exchange(signal_, nullptr), success); }

 private:
  NnslFenceSignal* signal_ = nullptr;
  Event event_;
};

size_t OpenDescriptorCount();

// Selects the reference driver alone, and undoes what a test does to its surroundings.
class ApiTest : public ::testing::Test {
 protected:
  ApiTest() { SetVariable("NNSL_DRIVERS", "reference"); }
  ~ApiTest() override;

  // Null removes the variable.
  void SetVariable(const std::string& name, const char* value);
  void SetVariable(const std::string& name, const std::string& value) {
    SetVariable(name, value.c_str());
  }
  // An empty folder of the test's own.
  const std::filesystem::path& folder();
  // Loads a copy of a simulated accelerator with settings of its own, and returns its file.
  std::string LoadAccelerator(const std::string& name, const std::string& settings);
  // Makes these drivers all that there is to find, with no order of preference.
  void OfferOnly(const std::vector<std::string>& drivers);

  const NnApiSupportLibrary& api_ = Api();

 private:
  std::map<std::string, std::optional<std::string>> saved_variables_;
  std::filesystem::path folder_;
};

}  // namespace nnsl::testing

#endif  // NNSL_TESTING_END_TO_END_FIXTURE_H_
