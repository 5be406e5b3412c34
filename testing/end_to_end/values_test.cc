// Indices, bounds, paddings and shapes that arrive at run time, with values that cannot be right.
#include <algorithm>
#include <climits>

#include "hal/ops/examples/example_graph.h"
#include "testing/conformance/rules/guarded_buffer.h"
#include "testing/end_to_end/example_model.h"

namespace nnsl::testing {
namespace {

using conformance::GuardedBuffer;
using examples::Example;
using examples::Value;
using ::testing::AnyOf;
using ::testing::Not;

// 65,536 overflows when it is squared.
constexpr double kAwkwardIntegers[] = {INT_MIN, -65'536, -1, 0, 9, 65'536, INT_MAX};

bool HoldsIntegers(const Value& value) { return InfoOf(value.type).encoding == Encoding::kInteger; }

// Buffers for an example's arguments. A step past the end of one is a fault of the process, and a
// write before its start shows in its margin.
class GuardedCall {
 public:
  GuardedCall(const Example& example, const Indices& variables) : variables_(variables) {
    for (const uint32_t variable : variables) inputs_.push_back(Guard(example.inputs[variable]));
    for (const Value& output : example.outputs) outputs_.push_back(Guard(output));
  }

  int Compute(const Compilation& compilation, const Example& example) const {
    Execution execution(compilation);
    for (int index = 0; index < std::ssize(inputs_); ++index) {
      const std::span bytes = inputs_[index].bytes();
      std::ranges::copy(examples::Encode(example.inputs[variables_[index]]), bytes.begin());
      execution.SetInput(index, bytes.data(), bytes.size());
    }
    for (int index = 0; index < std::ssize(outputs_); ++index) {
      execution.SetOutput(index, outputs_[index].bytes().data(), outputs_[index].bytes().size());
    }
    return execution.Compute();
  }

  bool MarginsAreIntact() const {
    return std::ranges::all_of(inputs_, &GuardedBuffer::MarginsAreIntact) &&
           std::ranges::all_of(outputs_, &GuardedBuffer::MarginsAreIntact);
  }

 private:
  static GuardedBuffer Guard(const Value& value) {
    const size_t element_bytes = ElementBytes(value.type);
    return {value.shape.count() * element_bytes, element_bytes, conformance::Placement::kAtEnd};
  }

  Indices variables_;
  std::vector<GuardedBuffer> inputs_;
  std::vector<GuardedBuffer> outputs_;
};

// The API has no empty arguments, and float16 goes the same ways as float32.
bool IsLeftOut(const Example& example) {
  const auto is_left_out = [](const Value& value) {
    return value.type == Type::kFloat16 || (!value.omitted && value.shape.count() == 0);
  };
  return std::ranges::any_of(example.inputs, is_left_out) ||
         std::ranges::any_of(example.outputs, is_left_out);
}

// Input 0, and every integer.
Indices VariablesOf(const Example& example) {
  Indices variables;
  for (uint32_t index = 0; index < example.inputs.size(); ++index) {
    const Value& input = example.inputs[index];
    if (!input.omitted && (index == 0 || HoldsIntegers(input))) variables.push_back(index);
  }
  return variables;
}

// The example with each of its integers in turn replaced by each awkward one.
std::vector<Example> Disturbed(Example example, const Indices& variables) {
  std::vector<Example> all;
  for (const uint32_t variable : variables) {
    Value& input = example.inputs[variable];
    if (!HoldsIntegers(input)) continue;
    input.elements.resize(input.shape.count());
    for (double& element : input.elements) {
      const double original = element;
      for (const double awkward : kAwkwardIntegers) {
        element = awkward;
        all.push_back(example);
      }
      element = original;
    }
  }
  return all;
}

class ValuesTest : public ApiTest, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(, ValuesTest, ::testing::Values("reference", "onednn", "vulkan"),
                         [](const auto& info) { return info.param; });

TEST_P(ValuesTest, NoIntegerLeadsOutOfABuffer) {
  if (!HasDriver(GetParam())) GTEST_SKIP() << "the plugin is not built, or has no device";
  const ANeuralNetworksDevice* device = DeviceOf(GetParam());
  std::map<int, int> results;
  for (const Example& example : examples::AllExamples()) {
    if (IsLeftOut(example)) continue;
    const Indices variables = VariablesOf(example);
    Example open_ended = example;
    for (Value& output : open_ended.outputs) std::ranges::fill(output.shape, kUnknown);
    const Model model = ModelOf(open_ended, variables);
    if (!Takes(device, model)) continue;
    const Compilation compilation = CompileFor(model, device);
    const GuardedCall call(example, variables);
    for (const Example& disturbed : Disturbed(example, variables)) {
      const int result = call.Compute(compilation, disturbed);
      EXPECT_THAT(result, AnyOf(kOk, kOpFailed, kBadData, kInsufficient, kOutOfMemory))
          << disturbed;
      // No guard page sees what a shader does, so NNSL_VULKAN_CHECK_BOUNDS has it report that.
      if (result == kOpFailed) {
        EXPECT_THAT(Api().nnsl_last_error(), Not(HasSubstr("outside a buffer"))) << disturbed;
      }
      ++results[result];
    }
    EXPECT_CODE(kOk, call.Compute(compilation, example)) << ", in " << example;
    EXPECT_TRUE(call.MarginsAreIntact()) << example;
  }
  for (const int result : {kOk, kOpFailed, kInsufficient}) EXPECT_GT(results[result], 50);
}

}  // namespace
}  // namespace nnsl::testing
