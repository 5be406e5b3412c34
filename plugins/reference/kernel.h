// What a kernel is. To add one, write a function of its decoded parameters and a Call, and list it
// in its family's table.
#ifndef NNSL_PLUGINS_REFERENCE_KERNEL_H_
#define NNSL_PLUGINS_REFERENCE_KERNEL_H_

#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "hal/graph/graph.h"
#include "hal/graph/status.h"
#include "hal/ops/extension.h"
#include "plugins/reference/frame.h"
#include "plugins/reference/tensor.h"

namespace nnsl::reference {

// One run of one operation. Its outputs exist and are not all empty, unless their shapes depend on
// the data.
class Call {
 public:
  Call(Operation operation, Frame& frame) : operation_(operation), frame_(frame) {}

  Operation operation() const { return operation_; }

  // For an input that is not omitted.
  Input input(int position) const {
    return {operation_.input(position), frame_.Address(operation_.input(position))};
  }
  Output output(int position = 0) const {
    return {operation_.output(position), frame_.Address(operation_.output(position))};
  }

  // A kernel whose output shapes depend on the data calls this before it touches an output.
  absl::Status CreateOutputs(std::span<const Shape> shapes) const {
    absl::Status status;
    for (int position = 0; position < operation_.output_count(); ++position) {
      status.Update(frame_.Create(operation_.output(position), shapes[position]));
    }
    return status;
  }

 private:
  Operation operation_;
  Frame& frame_;
};

// A prepared operation. It holds nothing that a run changes.
using Step = std::function<absl::Status(const Call&)>;

struct Kernel {
  int32_t code;
  absl::StatusOr<Step> (*prepare)(Operation operation);
};

// A kernel that cannot fail returns void.
template <auto kRun, typename... Arguments>
absl::Status Invoke(const Arguments&... arguments) {
  if constexpr (std::is_void_v<decltype(kRun(arguments...))>) {
    kRun(arguments...);
    return absl::OkStatus();
  } else {
    return kRun(arguments...);
  }
}

// Prepares kRun(call).
template <auto kRun>
absl::StatusOr<Step> Plain(Operation) {
  return Step(Invoke<kRun, Call>);
}

// Prepares kRun(kDecode(operation), call), and decodes only once.
template <auto kDecode, auto kRun>
absl::StatusOr<Step> Decoded(Operation operation) {
  auto decoded = kDecode(operation);
  if constexpr (requires { decoded.status(); }) {
    NNSL_RETURN_IF_ERROR(decoded.status());
    return Step(
        [params = *std::move(decoded)](const Call& call) { return Invoke<kRun>(params, call); });
  } else {
    return Step([decoded](const Call& call) { return Invoke<kRun>(decoded, call); });
  }
}

// Null if there is none.
const Kernel* FindKernel(int32_t code);

// The tables that FindKernel searches, each in the file of its name.
std::span<const Kernel> ConvolutionKernels();
std::span<const Kernel> MatmulKernels();
std::span<const Kernel> DetectionKernels();
std::span<const Kernel> ElementwiseKernels();
std::span<const Kernel> FunctionKernels();
std::span<const Kernel> LookupKernels();
std::span<const Kernel> MovementKernels();
std::span<const Kernel> NormalizationKernels();
std::span<const Kernel> QuantizedLstmKernels();
std::span<const Kernel> RandomKernels();
std::span<const Kernel> RecurrentKernels();
std::span<const Kernel> ReductionKernels();
std::span<const Kernel> RegionKernels();
std::span<const Kernel> ResamplingKernels();

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_KERNEL_H_
