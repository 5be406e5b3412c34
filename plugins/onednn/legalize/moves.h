// The copies and views that rules put around a node.
#ifndef NNSL_PLUGINS_ONEDNN_LEGALIZE_MOVES_H_
#define NNSL_PLUGINS_ONEDNN_LEGALIZE_MOVES_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "hal/sdk/compiler/editor.h"

namespace nnsl::cpu {

template <size_t kRank>
ir::Copy Walk(const int64_t (&extents)[kRank], const int64_t (&strides)[kRank]) {
  std::array<int32_t, kRank> narrow;
  std::ranges::transform(extents, narrow.begin(),
                         [](int64_t extent) { return static_cast<int32_t>(extent); });
  return ir::MakeCopy(narrow, strides, 0);
}

inline ir::TensorId EmitCopy(ir::Editor& editor, ir::TensorId input, const ir::Copy& copy,
                             const Shape& shape) {
  const ir::TensorId output = editor.graph().AddLike(input, shape);
  editor.Emit({.kind = copy, .inputs = {input}, .outputs = {output}});
  return output;
}

inline ir::TensorId EmitReshaped(ir::Editor& editor, ir::TensorId input, const Shape& shape) {
  const ir::TensorId output = editor.graph().AddLike(input, shape);
  editor.Emit({.kind = ir::Reshape{}, .inputs = {input}, .outputs = {output}});
  return output;
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_LEGALIZE_MOVES_H_
