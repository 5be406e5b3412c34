// One network of MobileNet's kind, in each form that a client may give it.
#include <nnsl/client.h>

#include <cstring>
#include <list>
#include <memory>
#include <vector>

#include "hal/graph/type.h"
#include "testing/benchmarks/turns.h"

namespace nnsl::benchmarks {
namespace {

using client::Indices;
using Bytes = std::vector<std::byte>;

constexpr uint32_t kSide = 128;
constexpr uint32_t kColors = 3;

struct Form {
  const char* name;
  int32_t type = ANEURALNETWORKS_TENSOR_FLOAT32;
  bool nchw = false;
  bool shaped_at_run_time = false;
};

template <typename Element>
Bytes Repeated(Element value, size_t count) {
  Bytes bytes(count * sizeof value);
  for (size_t i = 0; i < count; ++i) std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
  return bytes;
}

class Network {
 public:
  explicit Network(const Form& form) : form_(form) {
    const uint32_t input = last_ = AddImage();
    Convolve(3, 2, 32);
    for (const uint32_t depth : {64, 128, 128, 256, 256, 512, 512, 512}) {
      Filter(depth == depth_ ? 1 : 2);
      Convolve(1, 1, depth);
    }
    model_.Finish({input}, {last_});
    Bind();
  }

  int Run() { return execution_->Compute(); }

 private:
  void Bind() {
    client::Compilation compilation(model_);
    compilation.Finish();
    const Indices shape = ShapeOf(kSide, kColors);
    const ANeuralNetworksOperandType type = {form_.type, 4, shape.data()};
    input_ = Filled(1, kSide * kSide * kColors);
    output_ = Filled(0, side_ * side_ * depth_);
    execution_ = std::make_unique<client::Execution>(compilation);
    execution_->SetReusable(true);
    execution_->SetInput(0, input_.data(), input_.size(), &type);
    execution_->SetOutput(0, output_.data(), output_.size());
  }

  Bytes Filled(float value, size_t count) const {
    return form_.type == ANEURALNETWORKS_TENSOR_FLOAT16 ? Repeated(static_cast<Half>(value), count)
                                                        : Repeated(value, count);
  }

  Indices ShapeOf(uint32_t side, uint32_t depth) const {
    return form_.nchw ? Indices{1, depth, side, side} : Indices{1, side, side, depth};
  }

  uint32_t AddImage() {
    return model_.AddOperand(form_.type, ShapeOf(form_.shaped_at_run_time ? 0 : side_, depth_));
  }

  uint32_t AddWeights(const Indices& shape, uint32_t taps) {
    size_t count = 1;
    for (const uint32_t extent : shape) count *= extent;
    const Bytes& bytes = weights_.emplace_back(Filled(1.0F / static_cast<float>(taps), count));
    const uint32_t operand = model_.AddOperand(form_.type, shape);
    model_.SetValue(operand, bytes.data(), bytes.size());
    return operand;
  }

  uint32_t AddInt(uint32_t value) { return model_.AddScalar(ANEURALNETWORKS_INT32, value); }

  void Convolve(uint32_t size, uint32_t stride, uint32_t depth) {
    const uint32_t filter = AddWeights({depth, size, size, depth_}, size * size * depth_);
    depth_ = depth;
    AddLayer(ANEURALNETWORKS_CONV_2D, filter, stride);
  }

  void Filter(uint32_t stride) {
    AddLayer(ANEURALNETWORKS_DEPTHWISE_CONV_2D, AddWeights({1, 3, 3, depth_}, 9), stride);
  }

  void AddLayer(int32_t operation, uint32_t filter, uint32_t stride) {
    Indices inputs = {last_, filter, AddWeights({depth_}, 8), AddInt(ANEURALNETWORKS_PADDING_SAME)};
    inputs.insert(inputs.end(), 2, AddInt(stride));
    if (operation == ANEURALNETWORKS_DEPTHWISE_CONV_2D) inputs.push_back(AddInt(1));
    inputs.push_back(AddInt(ANEURALNETWORKS_FUSED_RELU6));
    inputs.push_back(model_.AddScalar(ANEURALNETWORKS_BOOL, form_.nchw));
    side_ /= stride;
    last_ = AddImage();
    model_.AddOperation(operation, inputs, {last_});
  }

  Form form_;
  std::list<Bytes> weights_;
  client::Model model_{linkedNnApiSupportLibrary()};
  uint32_t last_ = 0;
  uint32_t side_ = kSide;
  uint32_t depth_ = kColors;
  Bytes input_;
  Bytes output_;
  std::unique_ptr<client::Execution> execution_;
};

void TimeForms(benchmark::State& state) {
  std::list<Network> networks;
  std::vector<Variant> variants;
  int result = ANEURALNETWORKS_NO_ERROR;
  for (const Form& form : {Form{.name = "plain"}, Form{.name = "nchw", .nchw = true},
                           Form{.name = "run_time_shapes", .shaped_at_run_time = true},
                           Form{.name = "float16", .type = ANEURALNETWORKS_TENSOR_FLOAT16}}) {
    const auto run = [&result, &network = networks.emplace_back(form)] { result |= network.Run(); };
    variants.push_back({form.name, [run] { return TimeOneTurn(run); }});
  }
  TakeTurns(state, variants);
  if (result != ANEURALNETWORKS_NO_ERROR) state.SkipWithError(nnsl_last_error());
}
BENCHMARK(TimeForms)->Name("separable");

}  // namespace
}  // namespace nnsl::benchmarks

BENCHMARK_MAIN();
