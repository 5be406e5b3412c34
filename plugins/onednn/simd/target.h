// Which of Highway's targets this processor runs.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_TARGET_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_TARGET_H_

namespace nnsl::cpu::simd {

struct Target {
  const char* name;
  int lanes;
  int registers;
  bool pairs_only;
};

// The target whose code every function in this folder runs.
Target ChosenTarget();

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_TARGET_H_
