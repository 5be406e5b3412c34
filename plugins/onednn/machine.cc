#include "plugins/onednn/machine.h"

#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "hal/sdk/driver.h"
#include "hwy/targets.h"
#include "plugins/onednn/primitives/primitives.h"
#include "plugins/onednn/simd/target.h"

namespace nnsl::cpu {
namespace {

// Only oneDNN knows all the values of its variable, under either name. Of Highway's targets, the
// better ones have the lower bits.
void CapHighway() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (HWY_ARCH_X86 == 0 || !(is_set("ONEDNN_MAX_CPU_ISA") || is_set("DNNL_MAX_CPU_ISA"))) return;
  using enum onednn::Library::Vectors;
  const auto disable = [](int64_t target) { hwy::DisableTargets(target | (target - 1)); };
  const auto allowed = onednn::Load().allowed_vectors();
  if (allowed == kSse) disable(HWY_AVX2);
  if (allowed == kAvx2) disable(HWY_AVX3);
  if (allowed == kAvx512) disable(HWY_AVX3_DL);
}

// The C library does not know the caches of every processor.
int64_t CacheBytes(int name, int64_t typical) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

Machine Examine() {
  CapHighway();
  const simd::Target target = simd::ChosenTarget();
  Machine machine = {.lanes = target.lanes,
                     .registers = target.registers,
                     .pairs_only = target.pairs_only,
                     .fast_words = HWY_ARCH_X86 != 0,
                     .l1_bytes = CacheBytes(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                     .l2_bytes = CacheBytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10),
                     .threads = static_cast<int>(sdk::Host().thread_count())};
  machine.description = absl::StrCat(target.name, " l1=", machine.l1_bytes,
                                     " l2=", machine.l2_bytes, " threads=", machine.threads);
  return machine;
}

}  // namespace

const Machine& ThisMachine() {
  static const Machine& machine = *new Machine(Examine());
  return machine;
}

}  // namespace nnsl::cpu
