#!/usr/bin/env bash
# A wheel, in a new environment outside the checkout, runs the main job, the notebook and the tests of Python. That has
# the newest NumPy, Matplotlib and IPython, where the other tests have Debian's. Usage: wheel_test.sh WHEEL
set -euo pipefail
wheel=$(realpath "$1")
source=$(realpath "$(dirname "$0")/../..")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export XDG_CACHE_HOME=$PWD/cache

(($(stat -c %s "$wheel") < 40000000))
/usr/bin/python3 -m venv venv
venv/bin/pip install --quiet "$wheel" ipykernel nbclient pexpect pytest scipy
PATH=$PWD/venv/bin:$PATH
package=$(python -c 'import cnum; print(cnum.__path__[0])')

# Of the system it may need only what manylinux promises, and the GPU's libraries.
system='ld-linux.*|libc|libm|libmvec|libdl|libpthread|librt|libgcc_s|libstdc\+\+|libz|libnvrtc|libcufft'
readelf --dynamic "$package"/{cnum,*.so} "$package".libs/* | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u >needed
[[ -s needed ]]
while read -r library; do
  [[ $library =~ ^($system)\.so || -e $package.libs/$library || -e $package/$library ]] ||
    { echo "The wheel lacks $library." && exit 1; }
done <needed

cnum "$package/cdo-scripts/fill-holes.cdo" "$package/cdo-scripts/shapes.png"
for ending in npy csv png jpg tif gif; do
  cnum -e 'INPUT out.png a' -e "OUTPUT copy.$ending a"
  [[ $(cnum -e "INPUT copy.$ending a" -e 'PRINT width(a)') == 256 ]]
done
[[ $(cnum -e 'NEW a 8 8' -e 'OUTPUT a.mp4 a' 2>&1) == *"packed without video; to get that"* ]]
[[ $(cnum -b mpi -e 'NEW a 8 8' 2>&1) == *"packed without MPI; to get that"* ]]

python -B -m pytest -q -p no:cacheprovider "$source"/tests/interactive/test_{figures,notebook,python}.py \
  --cnum "$PWD/venv/bin/cnum"
