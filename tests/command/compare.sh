#!/usr/bin/env bash
# The single-quoted programs are for the shells that nanozone starts.
# shellcheck disable=SC2016
nanozone=$(realpath "$1")
# shellcheck source=tests/support/expect.sh
source "$(dirname "$(realpath "$0")")/../support/expect.sh"
needs jq xmllint
exec </dev/null

compare() { "$nanozone" compare --only glibc,nanozone "$@"; }

# Warmed up, interleaved and rotated.
exits 0 compare --runs 3 -- sh -c 'case $LD_PRELOAD in *libnanozone*) printf n;; *) printf g;; esac >>order'
prints 'at least 6 runs'
exits 0 cat order
prints_only gnnggnng

# Peak RSS stands in for time, which a test cannot rely on: 64 MiB more under nanozone.
hungry='case $LD_PRELOAD in *libnanozone*) dd if=/dev/zero of=/dev/null bs=64M count=1;; esac # <&>'
exits 0 compare --runs 6 --json out.json --svg out.svg -- sh -c "$hungry"
prints '^nanozone .* 6[4-9]\.[0-9] MiB +[0-9.]+ \[[0-9., ]+\]$'
never_prints $'\r'
exits 0 jq -e '.baseline == "glibc" and (.jobs[0].results[1] | .allocator == "nanozone" and
  (.wall_seconds.samples | length) == 6 and .rss_bytes.ratio.significant and .rss_bytes.ratio.low > 4)' out.json
exits 0 xmllint --noout out.svg
exits 0 compare --runs 1 --svg out.svg -- true '<script>&' $'\xff\x01'
exits 0 xmllint --xpath 'string(/)' out.svg
prints "true '<script>&' \?\?"

# Who really served malloc.
exits 1 "$nanozone" compare --runs 1 --with "fake=$FIXTURES/no-malloc.so" \
  --with "real=$FIXTURES/forwarder.so" -- "$FIXTURES/fixed-address"
prints '^fake: did not serve malloc: .* used .*libc\.so'
never_prints '^fake +[0-9]'
prints '^real +[0-9]'
prints '^nanozone +[0-9]'
exits 1 compare --runs 1 -- "$FIXTURES/own-malloc"
prints '^nanozone: did not serve malloc: .*own-malloc has its own'
exits 1 compare --runs 1 -- "$FIXTURES/static"
prints 'statically linked'
prints '^nanozone: did not serve malloc: the program took no preloaded library'
exits 0 compare --runs 1 -- sh -c '"$FIXTURES/own-malloc"; true'
prints '^nanozone: did not serve malloc in every process'
exits 0 compare --runs 1 -- "$FIXTURES/linked"
never_prints 'did not serve'
mkdir 'with space'
cp "$FIXTURES/forwarder.so" 'with space'
exits 0 "$nanozone" compare --runs 1 --with 'Spaced=with space/forwarder.so' --only spaced -- true
prints '^Spaced +[0-9]'
exits 1 compare --runs 1 --with $'a\e[2J'"=$FIXTURES/no-malloc.so" --only $'a\e[2J' -- true
prints '^a\?\[2J: did not serve'

exits 1 compare --runs 2 -- sh -c 'case $LD_PRELOAD in *libnanozone*) echo it broke >&2; exit 3;; esac'
prints '^nanozone: a run failed with exit status 3: it broke'
prints '^glibc +[0-9]'
exits 1 compare -- sh -c 'kill -KILL $$'
prints '^glibc: a run failed with signal 9'

echo needle >input
exits 0 compare --runs 2 -- grep -q needle <input
exits 0 compare --runs 1 -- cat < <(echo needle)
prints 'a pipe cannot be read twice'
exits 0 compare --runs 1 --no-huge-pages -- grep -q '^THP_enabled:.0' /proc/self/status

if type script >/dev/null; then
  exits 0 script -qec "'$nanozone' compare --only glibc --runs 3 -- true" /dev/null
  prints '\[#+ +\] 3/4'
fi

# Bad input is refused before anything runs.
refuses() {
  local message=$1
  shift
  exits 125 "$nanozone" compare "$@" -- touch ran
  prints "$message"
  exits 1 test -e ran
}
refuses 'not in range' --runs 0
refuses 'not in range' --runs -1
refuses 'takes NAME=PATH' --with lib.so
refuses 'No such file' --with a=absent.so
refuses 'not a shared library' --with a=input
refuses 'names a twice' --with "a=$FIXTURES/forwarder.so" --with "a=$FIXTURES/forwarder.so"
refuses "no allocator is called 'other'; there are glibc, nanozone" --only other
refuses 'cannot write absent/out.json' --json absent/out.json
refuses 'Is a directory' --svg .
exits 127 "$nanozone" compare -- no-such-program
