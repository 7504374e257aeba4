#!/usr/bin/env bash
# The heap profile, as a real pprof reads it.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"
needs google-pprof

pprof() { exits 0 google-pprof --text --show_bytes "$1" "$SCENES" "$2"; }

# shows FUNCTION BYTES PERCENT [COLUMN]: column 1 is its own bytes, and 4 includes its callees'.
shows() {
  awk -v name="$1" -v wanted="$2" -v percent="$3" -v column="${4:-1}" '$6 == name { bytes += $column }
    END { exit (bytes - wanted) ^ 2 > (wanted * percent / 100) ^ 2 }' <<<"$output" ||
    failed "$1 is not within $3% of $2"
}

# The tolerances are six standard deviations or more.
for setting in '1 0' '16K 40' '64K 40'; do
  read -r rate percent <<<"$setting"
  exits 0 env MallocProfile=heap "MallocProfileRate=$rate" "$SCENES" profile
  read -r parent child <<<"$output"
  pprof --inuse_space "heap.$parent"
  shows small_blocks 20000000 "$percent"
  shows mixed_sizes 80000000 "$((percent / 3))"
  shows in_thread 30000000 "$percent"
  shows outer 100000000 "$((percent + 1))" 4
  for name in freed_blocks destroyed_zone in_child; do shows $name 0 0; done
  pprof --alloc_space "heap.$parent"
  shows freed_blocks 40000000 "$percent"
  pprof --inuse_space "heap.$child"
  shows in_child 50000000 0
done

exits 0 env MallocProfile=asked "$SCENES" profile_on_request
pprof --inuse_space asked.*
shows in_child 50000000 1
exits 1 "$SCENES" profile_on_request
exits 1 env MallocProfile=missing/heap "$SCENES" profile_on_request
prints 'cannot write .*/missing/heap\.[0-9]+: No such file'
