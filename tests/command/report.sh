#!/usr/bin/env bash
nanozone=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"
needs xmllint

place() { echo "/.*/fixtures/sites\.cpp:$(grep -n "// $1" "$here/fixtures/sites.cpp" | cut -d: -f1)$"; }
first_site() { output=$(sed -n 4p <<<"$output"); }

cp "$FIXTURES/sites" .
exits 0 "$nanozone" run --profile heap -- ./sites
profile=$(echo heap.*)

# The site is the program's own line, past std::vector's frames and inside an inlined function.
exits 0 "$nanozone" report heap
first_site
prints "^ *64\.0 MiB +1 .* shop::Shelf<std::vector<int.* $(place kept)"
exits 0 "$nanozone" report --allocated "$profile"
first_site
prints "^ *0 B +0 +[3-6][0-9][0-9] MiB .* shop::wrap\(\) +$(place freed)"
exits 0 "$nanozone" report --top 1 "$profile" "$profile"
prints '^ *128 MiB +2 .*Shelf'
prints '\([0-9]+ more\)'

exits 0 "$nanozone" report --svg flame.svg heap
exits 0 xmllint --xpath 'string(/)' flame.svg
prints '^shop::Shelf<std::vector<int.*::stock\(\) \(64\.0 MiB, '
prints '^main \('

exits 0 "$nanozone" run --profile dotted -- "$FIXTURES/dotted-names"
exits 0 "$nanozone" report dotted
prints '% +shop\.stock '
prints '% +restock '

sed 's/$/\r/' "$profile" >saved-on-windows
exits 0 "$nanozone" report saved-on-windows
prints "$(place kept)"

refuses() {
  local message=$1
  shift
  exits 125 "$nanozone" report "$@"
  prints "$message"
}
head -c -10 "$profile" >short
refuses 'short is truncated' short
refuses 'sites is not a heap profile' sites
refuses '/dev/zero is not a heap profile' /dev/zero
refuses '/dev/null is empty' /dev/null
refuses 'cannot read absent: No such file' absent
refuses 'Is a directory' .
sed '2s/@/at/' "$profile" >damaged
refuses 'damaged is damaged: line 2' damaged
sed '/^MAPPED_LIBRARIES:/a nonsense' "$profile" >damaged
refuses 'list of mapped libraries' damaged
refuses 'would overwrite the profile' --svg "$profile" heap
cp "$profile" heap.0
refuses 'would overwrite the profile heap' --svg heap.*
refuses 'svg= needs a value' --svg= sites "$profile"
refuses 'cannot read a\?\[2J' $'a\e[2J'
refuses 'profiles of 2 processes' heap

touch -d tomorrow sites
exits 0 "$nanozone" report "$profile"
prints 'sites is newer than the profile'
rm sites
exits 0 "$nanozone" report "$profile"
prints 'sites is gone'
prints '64\.0 MiB .* \[sites\] +sites\+0x'
