// The slots that DecodeWindow reads, which convolutions and pooling share.
#ifndef NNSL_HAL_OPS_WINDOW_SLOTS_H_
#define NNSL_HAL_OPS_WINDOW_SLOTS_H_

#include <array>

#include "hal/ops/slots.h"

namespace nnsl {

inline constexpr std::array kExplicitWindow = {Int("pad_left"), Int("pad_right"),
                                               Int("pad_top"),  Int("pad_bottom"),
                                               Int("stride_x"), Int("stride_y")};
inline constexpr std::array kImplicitWindow = {Int("padding_scheme"), Int("stride_x"),
                                               Int("stride_y")};
// Both or neither.
inline constexpr std::array kDilations = {Defaulted(Int("dilation_x")),
                                          Int("dilation_y").Omittable()};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_WINDOW_SLOTS_H_
