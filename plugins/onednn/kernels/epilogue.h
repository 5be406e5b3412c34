// The epilogues that convolutions take: clamps and one residual in registers, and then any function
// of that value alone, applied in place while the results are still in the cache.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_EPILOGUE_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_EPILOGUE_H_

#include <optional>
#include <string>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/kernels/interpreter.h"
#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu {

class Epilogue {
 public:
  // The node's input after the filter and the bias.
  static constexpr int kResidual = 3;

  // Whether the constructor takes the expression of this node, which has a filter.
  static bool Accepts(const ir::Graph& graph, const ir::Node& node);

  explicit Epilogue(const KernelSource& source);

  // For bytes, what turns the sums of a channel into steps of the grid that they are rounded to.
  float Factor(const ir::Tensor& input, const ir::Tensor& filter, int64_t channel) const {
    return input.scale * filter.ScaleOf(static_cast<int>(channel)) / result_scale_;
  }
  bool has_tail() const { return table_ || tail_; }
  size_t scratch_bytes() const { return tail_ ? tail_->scratch_bytes() : 0; }

  // Completes the traits of a kernel whose name and access to input 0 are set.
  void Describe(Traits& traits) const;

  // Where the output's pixels go, from that one on.
  simd::Destination DestinationAt(const Task& task, int64_t pixel) const {
    const auto pitch = static_cast<int64_t>(task.outputs[0].pitch);
    return {task.Output<std::byte>() + pixel * pitch * element_bytes_,
            pitch,
            has_residual_
                ? task.Input<std::byte>(kResidual) + pixel * residual_channels_ * element_bytes_
                : nullptr,
            residual_channels_,
            residual_channels_,
            &stage_};
  }

  // Applies the tail to some channels of the first `pixels` of a destination.
  void Finish(const simd::Destination& destination, int64_t pixels, Range channels,
              std::byte* scratch) const;

 private:
  simd::OutputStage stage_;
  float result_scale_ = 1;
  bool has_residual_ = false;
  int64_t residual_channels_ = 0;
  int64_t element_bytes_;
  std::optional<ByteTable> table_;
  std::optional<Interpreter> tail_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_EPILOGUE_H_
