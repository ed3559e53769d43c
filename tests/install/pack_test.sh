#!/usr/bin/env bash
# The pack of tools/gpu-check, once moved, runs scripts on its own libraries. Usage: pack_test.sh BUILD
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

pack() { "$root/tools/gpu-check" --pack "$@"; }
runtimes='/(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so[.0-9]*)$'

# Runs the packed command, and fails if the loader takes anything but a runtime from elsewhere.
run_packed() {
  rm -f loaded.*
  env -i PATH="$PATH" LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded "$work/second place/cnum" "$@"
  grep -qh "calling init: $work/second place/lib/libcnum_" loaded.* || fail "no module came from the pack"
  sed -n 's/.*calling init: //p' "$(grep -l '/lib/libcnum_' loaded.*)" >libraries
  if grep -vF "$work/second place/" libraries | grep -vE "$runtimes"; then fail "those are not from the pack"; fi
}

mkdir elsewhere taken
touch taken/mine
if pack "$build" taken; then fail "it packs into a folder that holds other files"; fi
if pack elsewhere first; then fail "it packs a build that has no cnum"; fi

pack "$build" first
mv first "second place"
cd elsewhere
run_packed "$root/cdo-scripts/count-objects.cdo" "$root/cdo-scripts/shapes.png" | grep objects
run_packed -b cuda-emu -e 'NEW a 20 20 fill=1' -e 'OUTPUT a.mp4 a' -e 'PRINT sum(a)' | grep -x 400

lib="$work/second place/lib"
for module in "$build"/libcnum_*.so; do
  [[ $module == *_transport.so ]] && continue
  LD_LIBRARY_PATH=$lib ldd "$lib/${module##*/}" | sed -n 's/.* => //p' | sed 's/ (0x.*//' >libraries
  if grep -vF "$lib/" libraries | grep -vE "$runtimes"; then fail "${module##*/} needs those from outside"; fi
done
[[ ! -e $build/libcnum_nvrtc.so ]] || ls "$lib"/libnvrtc-builtins.so.*

pack --small "$build" "$work/second place"
run_packed "$root/cdo-scripts/count-objects.cdo" "$root/cdo-scripts/shapes.png" | grep objects
if compgen -G "$lib/libnvrtc*" || compgen -G "$lib/libavcodec*"; then fail "the small pack has those"; fi
