#!/usr/bin/env bash
# What only a real process shows: standard input, start-up, signals and memory. Usage: process_test.sh CNUM ROOT
set -euo pipefail
cnum=$1
root=$2
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

peak_kibibytes() {
  /usr/bin/time -f %M -o peak "$cnum" "$@" >/dev/null
  cat peak
}

"$cnum" --noviz -b mc "$root/cdo-scripts/shapes.png" <"$root/cdo-scripts/life.cdo" >/dev/null
[[ -s out.png ]] || fail "the thesis's way of calling wrote no picture"

# shellcheck disable=SC2016 # $1 is CDO's.
[[ $(echo 'PRINT $1' | "$cnum" - word) == word ]] || fail "- is not standard input"

if "$cnum" photo.png script.cdo </dev/null 2>/dev/null; then fail "a script named second did nothing, silently"; fi

if ldd "$cnum" | grep opencv; then fail "OpenCV is linked, and would slow every start"; fi

echo old >kept.npy
status=0
(ulimit -f 8 && "$cnum" -e 'NEW a 100 100' -e 'OUTPUT kept.npy a' 2>/dev/null) || status=$?
[[ $status == 1 && $(cat kept.npy) == old ]] || fail "a write past the file size limit gave status $status"

loop='param n = 0
proc bump a
    where a >= 0
        a = a + 1
    end
end
NEW a 4 4
repeat n as i
    bump a
    s = "{i}"
end'
short=$(peak_kibibytes -e "$loop" -D n=1000)
long=$(peak_kibibytes -e "$loop" -D n=1000000)
((long < short + 2048)) || fail "a million rounds grew from $short to $long KiB"

side=4096
"$cnum" -e "RANDOM u $side $side" -e 'OUTPUT u.npy u'
peak=$(peak_kibibytes -e 'def g A=[.1 .1 .1; .1 1 .1; .1 .1 .1] B=[0 1 0; 1 -4 1; 0 1 0]
INPUT u.npy u
INPUT u.npy x
g u x y 4 state=last
OUTPUT y.npy y')
((peak * 1024 < 26 * side * side)) || fail "a coupled gene peaked at $((peak * 1024 / side / side)) bytes a cell"
