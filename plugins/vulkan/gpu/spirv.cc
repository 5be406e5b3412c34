#include "plugins/vulkan/gpu/spirv.h"

#include <cstddef>
#include <string_view>

namespace nnsl::vulkan {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kOpExtension = 10;
constexpr uint32_t kOpExecutionMode = 16;
constexpr uint32_t kOpCapability = 17;
// SignedZeroInfNanPreserve, as shaders/tensor.glsl declares it.
constexpr uint32_t kPreserveMode = 4461;
constexpr uint32_t kPreserveCapability = 4466;

// An instruction's first word holds its length in words above its opcode.
bool IsFloatControl(std::span<const uint32_t> instruction) {
  switch (instruction[0] & 0xffff) {
    case kOpExtension:
      return reinterpret_cast<const char*>(&instruction[1]) ==
             std::string_view("SPV_KHR_float_controls");
    case kOpExecutionMode:
      return instruction[2] == kPreserveMode;
    case kOpCapability:
      return instruction[1] == kPreserveCapability;
    default:
      return false;
  }
}

}  // namespace

std::vector<uint32_t> WithoutFloatControls(std::span<const uint32_t> module) {
  std::vector<uint32_t> kept(module.begin(), module.begin() + kHeaderWords);
  for (std::span rest = module.subspan(kHeaderWords); !rest.empty();) {
    const std::span instruction = rest.first(rest[0] >> 16);
    if (!IsFloatControl(instruction))
      kept.insert(kept.end(), instruction.begin(), instruction.end());
    rest = rest.subspan(instruction.size());
  }
  return kept;
}

}  // namespace nnsl::vulkan
