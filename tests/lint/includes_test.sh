#!/usr/bin/env bash
# The check of includes passes those that point down, and names the others. Usage: includes_test.sh PYTHON CHECKER
set -euo pipefail
checker=("$@")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

# expect STATUS FILE INCLUDE
expect() {
  local status=0 said
  mkdir -p "$(dirname "$2")"
  printf '#pragma once\n#include %s\n' "$3" >"$2"
  said=$("${checker[@]}" "$2" 2>&1) || status=$?
  [[ $status == "$1" && ($status == 0 || $said == "$2:"*) ]] && return
  echo "FAILED: $3 in $2 gave status $status: $said" >&2
  exit 1
}

expect 0 backends/cpu/tensors/a.h '"backends/cpu/b.h"'
expect 0 backends/cpu/a.h '"backends/ref/b.h"'
expect 0 backends/registry.cpp '"backends/mpi/b.h"'
expect 0 vm/io/a.h '"backends/registry.h"'
expect 0 tools/a.h '<cnum/cnum.h>'
expect 0 grammar/a.h '<fmt/format.h>'
expect 0 grammar/a.h '"CdoLexer.h"'

expect 1 backends/base/a.h '"backends/ir/b.h"'
expect 1 backends/cpu/a.h '"backends/registry.h"'
expect 1 backends/cpu/a.h '<vm/io/b.h>'
expect 1 backends/cpu/a.h '"../../vm/io/b.h"'
expect 1 backends/cpu/a.h '"backends/cpu/../../vm/io/b.h"'
expect 1 backends/mpi/a.h '"backends/cpu/b.h"'
expect 1 backends/cpu/a.h '"backends/mpi/b.h"'
expect 1 vm/runtime/a.h '"vm/compiler/b.h"'
expect 1 vm/runtime/a.h '<cnum/cnum.h>'
expect 1 tools/a.h '"tests/b.h"'
expect 1 tests/a.h '"vm/unknown/b.h"'
expect 1 vm/unknown/a.h '<vector>'

printf 'namespace cnum {\nstruct Twice {};\n}  // namespace cnum\n' | tee grammar/a.h >tools/a.h
printf 'namespace cnum {\nnamespace {\nclass Twice {};\n}  // namespace\n}  // namespace cnum\n' >tools/b.cpp
"${checker[@]}" grammar/a.h tools/b.cpp
[[ $("${checker[@]}" grammar/a.h tools/a.h 2>&1 || true) == "tools/a.h: cnum::Twice is also defined in grammar/a.h" ]]
