#!/usr/bin/env bash
# An installed tree, once moved, runs the main job and serves C++ and C programs. Usage: install_test.sh BUILD
set -euo pipefail
consumer=$(realpath "$(dirname "$0")/consumer")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

cmake --install "$1" --prefix first >/dev/null
mv first "second place"
tree=$PWD/"second place"
examples=$tree/share/cnum/cdo-scripts

"$tree/bin/cnum" "$examples/count-objects.cdo" "$examples/shapes.png" | grep objects
"$tree/bin/cnum" -e 'NEW a 20 20' -e 'TEXT "A" a' -e 'OUTPUT a.mp4 a'
[[ -s out.png && -s a.mp4 ]]

sed -n '/^...cpp$/,/^}$/p' "$tree/share/doc/cnum/docs/embedding.md" | tail -n +2 >listing.cpp
cmake -G Ninja -S "$consumer" -B consumer -DLISTING="$PWD/listing.cpp" -DCMAKE_PREFIX_PATH="$tree" >/dev/null
cmake --build consumer
[[ $(consumer/from_cpp "$examples/shapes.png") == "14023 cells, 5 steps" ]]
consumer/listing >/dev/null
[[ $(consumer/from_c) == "8 cells, 501 steps" ]]
