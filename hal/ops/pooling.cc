#include "hal/ops/pooling.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"
#include "hal/ops/window_slots.h"

namespace nnsl {
namespace {

constexpr std::array kTail = {Int("filter_width"), Int("filter_height"), kActivation,
                              Defaulted(kLayout)};
constexpr auto kExplicit = Join(std::array{kImageInput}, kExplicitWindow, kTail);
constexpr auto kImplicit = Join(std::array{kImageInput}, kImplicitWindow, kTail);

constexpr Definition Pooling(Definition::Id id, std::span<const MainType> types) {
  return {.id = id,
          .since = kLevel1,
          .types = types,
          .signature = {kExplicit, kOutputLikeMain},
          .alternative = {kImplicit, kOutputLikeMain},
          .infer = InferFrom<DecodePooling>};
}

constexpr Definition kPoolingDefinitions[] = {
    Pooling(NNSL_NNAPI_ID(AVERAGE_POOL_2D), kReals),
    Pooling(NNSL_NNAPI_ID(L2_POOL_2D), kFloats),
    Pooling(NNSL_NNAPI_ID(MAX_POOL_2D), kReals),
};

}  // namespace

absl::StatusOr<PoolingParams> DecodePooling(Operation operation) {
  const Arguments arguments(operation);
  PoolingParams params = {.input = DecodeImage(operation)};
  if (params.input.height == 0 || params.input.width == 0)
    return BadData("the input has no pixels");
  NNSL_ASSIGN_OR_RETURN(params.window,
                        DecodeWindow(operation, params.input, arguments.Int("filter_height"),
                                     arguments.Int("filter_width")));
  for (const WindowAxis& axis : {params.window.y, params.window.x}) {
    if (const int32_t padding = std::max(axis.before, axis.after); padding >= axis.size) {
      return BadData("padding ", padding, " is not smaller than the filter's size ", axis.size);
    }
  }
  NNSL_ASSIGN_OR_RETURN(params.output,
                        SlideWindow(params.window, params.input, params.input.depth));
  NNSL_ASSIGN_OR_RETURN(params.activation, DecodeActivation(operation));
  return params;
}

std::span<const Definition> PoolingDefinitions() { return kPoolingDefinitions; }

}  // namespace nnsl
