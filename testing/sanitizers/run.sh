#!/usr/bin/env bash
# Runs tests under AddressSanitizer with UBSan, and then under ThreadSanitizer. `./dev test --sanitize`
# starts it, with the toolchain set up:
#
#   run.sh BUILD JOBS full|quick [ARGUMENTS OF MESON TEST]
#
# `full` instruments all of the project's code. `quick` runs the tests of the API, instruments only
# those and the Support Library, and takes the plugins from the plain BUILD.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
build=$1 jobs=$2 extent=$3
shift 3

# The prebuilt Abseil and protobuf know nothing of sanitizers, so their containers must not change.
# With GCC, the checks for null pointers keep Abseil's constants from compiling.
export CPPFLAGS="$CPPFLAGS -g1 -DNDEBUG_SANITIZER"
export CXXFLAGS=-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute
export ASAN_OPTIONS=detect_container_overflow=0:allocator_may_return_null=1
export LSAN_OPTIONS="suppressions='$here/leaks.supp':print_suppressions=0"
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
export TSAN_OPTIONS="suppressions='$here/races.supp':allocator_may_return_null=1:die_after_fork=0"
# GCC 12's sanitizers misjudge where a loaded library's thread-local storage lies, and crash.
ASAN_OPTIONS+=:intercept_tls_get_addr=0 TSAN_OPTIONS+=:intercept_tls_get_addr=0
# A crash must still end in a signal, since the tests of faulty drivers look for one.
ASAN_OPTIONS+=:abort_on_error=1 TSAN_OPTIONS+=:abort_on_error=1
# The validation layer would give out numbers for handles, and what they stand for would look lost.
export VK_KHRONOS_VALIDATION_UNIQUE_HANDLES=false
export NNSL_TEST_EVERY=${NNSL_TEST_EVERY:-23}

# GCC 12's sanitizers cannot start where the kernel randomizes addresses by more than 28 bits.
fixed_addresses=(setarch -R)
setarch -R true 2>/dev/null || fixed_addresses=()

# Builds what the quick part runs, in the folder $1.
build_quick_part() {
  local plugins plugin
  mapfile -t plugins < <(ninja -C "$build" -t targets all |
    sed -nE 's,^((testing/)?plugins/[^:]*\.so): .*,\1,p')
  ninja -C "$build" -j "$jobs" "${plugins[@]}"
  ninja -C "$1" -j "$jobs" sl/libneuralnetworks.so testing/end_to_end/api_test
  for plugin in "${plugins[@]}"; do
    mkdir -p "$(dirname "$1/$plugin")"
    ln -f "$build/$plugin" "$1/$plugin"
  done
}

status=0
for sanitizers in ${NNSL_SANITIZERS:-address,undefined thread}; do
  folder=$build/sanitized/$extent-${sanitizers%%,*}
  log=$folder/meson-logs/testlog.junit.xml
  if [[ ! -e $folder/build.ninja ]]; then
    # Unoptimised code compiles soonest, but its kernels would run for hours.
    meson setup "-Doptimization=$([[ $extent == full ]] && echo 1 || echo 0)" -Db_lundef=false -Djava=disabled "-Db_sanitize=$sanitizers" \
      "$folder" "$root" >&2
  fi
  if [[ $extent == quick ]]; then
    build_quick_part "$folder" >&2
    choice=(--no-rebuild api)
  else
    # These look at the built files, or load them into programs that have no sanitizer.
    choice=(--exclude={abi-android,abi-headers,install,private-dnnl})
    # Meson would build with every core, whatever JOBS says.
    (($# > 0)) || ninja -C "$folder" -j "$jobs" meson-test-prereq >&2
  fi
  rm -f "$log"
  "${fixed_addresses[@]}" meson test -C "$folder" --num-processes "$jobs" --timeout-multiplier 20 \
    --print-errorlogs "${choice[@]}" "$@" || status=$?
  [[ ! -e $log ]] || echo "$sanitizers: $(python3 "$root/scripts/count_tests.py" "$log")"
done
exit "$status"
