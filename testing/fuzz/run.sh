#!/usr/bin/env bash
# Builds a fuzzer with clang and runs it. `./dev fuzz` starts it, with the toolchain set up:
#
#   run.sh BUILD JOBS CLANG NAME [ARGUMENTS OF LIBFUZZER]
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
folder=$1/fuzz jobs=$2 clang=$3 name=${4:-}
if [[ ! -e $here/${name}_fuzzer.cc ]]; then
  echo "dev: name a fuzzer: $(basename -s _fuzzer.cc "$here"/*_fuzzer.cc | xargs)" >&2
  exit 2
fi
shift 4

if [[ ! -e $folder/build.ninja ]]; then
  # Clang takes the C++ library that the dependencies were chosen for.
  gcc=${CXX##* }
  flags="--gcc-install-dir=$(dirname "$("$gcc" -print-libgcc-file-name)")"
  flags+=" --sysroot=$("$gcc" -print-sysroot) -Qunused-arguments"
  flags+=" -B$(dirname "$("$gcc" -print-file-name=libdnnl.so)")"
  sanitizers="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
  CC="ccache $clang $flags" CXX="ccache $clang++ $flags" \
    CPPFLAGS="$CPPFLAGS $sanitizers -gline-tables-only -DNDEBUG_SANITIZER" \
    LDFLAGS="$LDFLAGS $sanitizers" \
    meson setup -Doptimization=1 -Db_lundef=false -D{java,vulkan}=disabled \
    "$folder" "$here/../.." >&2
fi
targets=("testing/fuzz/${name}_fuzzer")
if [[ $name == model || $name == tflite ]]; then
  targets+=(plugins/onednn/onednn.so plugins/reference/reference.so)
fi
ninja -C "$folder" -j "$jobs" "${targets[@]}" >&2

mkdir -p "$folder/corpus/$name" "$folder/findings"
export NNSL_FUZZ_SEEDS=$folder/corpus/$name
export NNSL_PLUGIN_PATH=$folder/plugins/onednn:$folder/plugins/reference
export NNSL_LOG=error NNSL_THREADS=1
export ASAN_OPTIONS=detect_container_overflow=0:allow_addr2line=1 UBSAN_OPTIONS=print_stacktrace=1
# A large allocation fails, which is quicker than making it and reaches the code that reports that.
ASAN_OPTIONS+=:allocator_may_return_null=1:max_allocation_size_mb=64
fuzzer=$folder/testing/fuzz/${name}_fuzzer
[[ ! -f ${1:-} ]] || exec "$fuzzer" "$@"
# A valid model may be as large or as slow as it likes, so workers that meet one are only replaced.
export NNSL_FUZZ_SLOW=$folder/findings/$name-slow-
exec "$fuzzer" -fork="$jobs" -ignore_ooms=1 -ignore_timeouts=1 -timeout=120 -max_total_time=1200 \
  -artifact_prefix="$folder/findings/$name-" "$NNSL_FUZZ_SEEDS" "$@"
