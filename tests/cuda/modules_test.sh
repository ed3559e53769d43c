#!/usr/bin/env bash
# CUDA and its emulator stay in their modules, and Ctrl-C still ends their work. Usage: modules_test.sh CNUM LIBRARY...
set -euo pipefail
cnum=$1

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

device_symbols() {
  nm --demangle "$1" | grep -E 'cudaMalloc|cnum_open_gpu|cuda::on_gpu|cuda::run_emulated|jump_fcontext'
}

for module in gpu emulator; do
  [[ $(device_symbols "$(dirname "$cnum")/libcnum_$module.so") ]] || fail "the search finds nothing even in cnum_$module"
done
for file in "$@"; do
  [[ $(nm --demangle "$file") == *make_cuda_backend* ]] || fail "$file has no symbols to search"
  if device_symbols "$file"; then fail "$file holds a device's code"; fi
done
for file in "$@" "$(dirname "$cnum")/libcnum_gpu.so"; do
  [[ ! $(ldd "$file") =~ libcufft|libnvrtc ]] || fail "$file does not start without cuFFT or NVRTC"
done

# One statement that would take days. Status 137 means that it had to be killed.
status=0
timeout --preserve-status --signal=INT --kill-after=60 2 "$cnum" -b cuda-emu \
  -e 'def g A=[.1 .1 .1; .1 1 .1; .1 .1 .1]' -e 'RANDOM x 64 64' -e 'g x x y 100000000' || status=$?
((status == 130)) || fail "Ctrl-C during a run on cuda-emu gave status $status"
