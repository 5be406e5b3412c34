#include "plugins/onednn/machine.h"

#include <oneapi/dnnl/dnnl.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "hal/sdk/driver.h"
#include "hwy/targets.h"
#include "plugins/onednn/simd/target.h"

namespace nnsl::cpu {
namespace {

// Each of oneDNN's x86 instruction sets is a mask that includes those below it, and of Highway's
// targets the better ones have the lower bits.
void CapHighway(dnnl_cpu_isa_t isa) {
#if HWY_ARCH_X86
  const auto lacks = [isa](dnnl_cpu_isa_t wanted) { return (isa & wanted) != wanted; };
  const auto disable = [](int64_t target) { hwy::DisableTargets(target | (target - 1)); };
  if (lacks(dnnl_cpu_isa_avx2)) {
    disable(HWY_AVX2);
  } else if (lacks(dnnl_cpu_isa_avx512_core)) {
    disable(HWY_AVX3);
  } else if (lacks(dnnl_cpu_isa_avx512_core_vnni)) {
    disable(HWY_AVX3_DL);
  }
#else
  static_cast<void>(isa);
#endif
}

// The C library does not know the caches of every processor.
int64_t CacheBytes(int name, int64_t typical) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

Machine Examine() {
  const dnnl_cpu_isa_t isa = dnnl_get_effective_cpu_isa();
  CapHighway(isa);
  const simd::Target target = simd::ChosenTarget();
  Machine machine = {.lanes = target.lanes,
                     .registers = target.registers,
                     .pairs_only = target.pairs_only,
                     .fast_words = HWY_ARCH_X86 != 0,
                     .l1_bytes = CacheBytes(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                     .l2_bytes = CacheBytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10),
                     .threads = static_cast<int>(sdk::Host().thread_count())};
  machine.description = absl::StrCat(target.name, " isa=", isa, " l1=", machine.l1_bytes,
                                     " l2=", machine.l2_bytes, " threads=", machine.threads);
  return machine;
}

}  // namespace

const Machine& ThisMachine() {
  static const Machine& machine = *new Machine(Examine());
  return machine;
}

}  // namespace nnsl::cpu
