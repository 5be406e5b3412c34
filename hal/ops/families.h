// The definitions of each family of operations, for definition.cc to collect.
#ifndef NNSL_HAL_OPS_FAMILIES_H_
#define NNSL_HAL_OPS_FAMILIES_H_

#include <span>

#include "hal/ops/definition.h"

namespace nnsl {

std::span<const Definition> ConcatenationDefinitions();
std::span<const Definition> ControlFlowDefinitions();
std::span<const Definition> ConvolutionDefinitions();
std::span<const Definition> DetectionDefinitions();
std::span<const Definition> ElementwiseDefinitions();
std::span<const Definition> ExtensionDefinitions();
std::span<const Definition> LookupDefinitions();
std::span<const Definition> MatmulDefinitions();
std::span<const Definition> NormalizationDefinitions();
std::span<const Definition> PaddingDefinitions();
std::span<const Definition> PoolingDefinitions();
std::span<const Definition> RandomDefinitions();
std::span<const Definition> RecurrentDefinitions();
std::span<const Definition> ReductionDefinitions();
std::span<const Definition> RegionDefinitions();
std::span<const Definition> ReshapeDefinitions();
std::span<const Definition> ResizeDefinitions();
std::span<const Definition> SliceDefinitions();
std::span<const Definition> TransposeDefinitions();

inline constexpr std::span<const Definition> (*kFamilies[])() = {
    ConcatenationDefinitions, ControlFlowDefinitions, ConvolutionDefinitions, DetectionDefinitions,
    ElementwiseDefinitions,   ExtensionDefinitions,   LookupDefinitions,      MatmulDefinitions,
    NormalizationDefinitions, PaddingDefinitions,     PoolingDefinitions,     RandomDefinitions,
    RecurrentDefinitions,     ReductionDefinitions,   RegionDefinitions,      ReshapeDefinitions,
    ResizeDefinitions,        SliceDefinitions,       TransposeDefinitions,
};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_FAMILIES_H_
