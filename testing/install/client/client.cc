// Runs RELU on the most preferred device alone, and prints its driver and the result.
#include <nnsl/client.h>

#include <cstdio>

int main() {
  const NnApiSupportLibrary& library = linkedNnApiSupportLibrary();
  const nnsl::client::DeviceList list(library);
  const NnslListedDevice first = list.devices().at(0);

  nnsl::client::Model model(library);
  const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {2});
  const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {2});
  model.AddOperation(ANEURALNETWORKS_RELU, {x}, {y});
  model.Finish({x}, {y});
  nnsl::client::Compilation compilation(model, {first.device});
  compilation.Finish();

  const float input[] = {-1, 2};
  float output[2];
  nnsl::client::Execution execution(compilation);
  execution.SetInput(0, input, sizeof input);
  execution.SetOutput(0, output, sizeof output);
  if (execution.Compute() != ANEURALNETWORKS_NO_ERROR) {
    std::fprintf(stderr, "%s\n", library.nnsl_last_error());
    return 1;
  }
  std::printf("%s: %g %g\n", first.driver, output[0], output[1]);
}
