#include "plugins/vulkan/compiler/patches.h"

#include <algorithm>
#include <vector>

#include "plugins/vulkan/compiler/builder.h"

namespace nnsl::vulkan {
namespace {

// The ways to cut an axis into patches of at most `limit` inputs, from the smallest patch up.
std::vector<PatchAxis> CutAxis(const ir::WindowAxis& axis, int64_t inputs, int64_t outputs,
                               int64_t limit) {
  std::vector<PatchAxis> cuts;
  for (int64_t size = 1; size <= std::min(outputs, limit); ++size) {
    PatchAxis cut = {.count = CeilDivide(outputs, size), .inputs = 1, .outputs = size};
    const int64_t whole = (size - 1) * axis.stride + axis.span();
    // A patch at an edge reads fewer, since padding is left out.
    for (int64_t first = 0; first < outputs && cut.inputs < whole; first += size) {
      const int64_t last = std::min(first + size, outputs) - 1;
      const int64_t begin = std::max<int64_t>(first * axis.stride - axis.padding, 0);
      const int64_t end = std::min(last * axis.stride - axis.padding + axis.span(), inputs);
      cut.inputs = std::max(cut.inputs, end - begin);
    }
    if (cut.inputs <= limit && (cuts.empty() || cut.count < cuts.back().count)) cuts.push_back(cut);
  }
  return cuts;
}

}  // namespace

std::optional<Patches> ChoosePatches(const ir::Window& window, const Shape& input,
                                     const Shape& output, int64_t pixels) {
  const std::vector<PatchAxis> across = CutAxis(window.x, input[2], output[2], pixels);
  std::optional<Patches> best;
  for (const PatchAxis& y : CutAxis(window.y, input[1], output[1], pixels)) {
    for (const PatchAxis& x : across) {
      const Patches patches = {y, x};
      if (y.inputs * x.inputs <= pixels && (!best || patches.count() < best->count())) {
        best = patches;
      }
    }
  }
  return best;
}

}  // namespace nnsl::vulkan
