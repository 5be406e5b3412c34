// Rounds each row of a float32 tensor to a grid of its own. The units are the rows.
#include "plugins/onednn/simd/dynamic_quantization.h"

#include <algorithm>
#include <cmath>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"

namespace nnsl::cpu {
namespace {

class DynamicQuantization final : public Kernel {
 public:
  explicit DynamicQuantization(const KernelSource& source)
      : kind_(*source.node.as<ir::DynamicQuantization>()),
        length_(source.input().shape.count() / kind_.rows),
        keeps_bytes_(source.node.outputs.size() > 1) {
    traits_ = {.name = "dynamic quantization",
               .units = kind_.rows,
               .access = {Access::kWhole},
               .cycles = RowCycles(kind_.rows, length_)};
    ReserveScratch(keeps_bytes_ ? 0 : length_);
  }

  bool Run(const Task& task) const override {
    for (int64_t row = task.units.begin; row < task.units.end; ++row) {
      const float* values = task.Input<float>(0) + row * length_;
      const Grid grid = GridFor(simd::BoundsOf(values, length_));
      const simd::Format format = {Type::kUint8, grid.scale, grid.zero_point};
      uint8_t* bytes =
          keeps_bytes_ ? task.Output<uint8_t>() + row * length_ : task.Scratch<uint8_t>();
      simd::Encode(format, values, length_, bytes);
      if (keeps_bytes_) {
        task.Output<Grid>(1)[row] = grid;
      } else {
        simd::Decode(format, bytes, length_, task.Output<float>() + row * length_);
      }
    }
    return true;
  }

 private:
  // The operation's grid, for unsigned bytes.
  Grid GridFor(const simd::Bounds& bounds) const {
    const float scale = kind_.asymmetric ? (bounds.high - bounds.low) / 255
                                         : std::max(-bounds.low, bounds.high) / 127;
    if (!std::isnormal(scale)) return {1, 128};
    return {scale, kind_.asymmetric ? static_cast<int32_t>(std::lround(-bounds.low / scale)) : 128};
  }

  ir::DynamicQuantization kind_;
  int64_t length_;
  bool keeps_bytes_;
};

}  // namespace

KernelPointer MakeDynamicQuantization(const KernelSource& source) {
  return std::make_unique<DynamicQuantization>(source);
}

}  // namespace nnsl::cpu
