#!/usr/bin/env bash
# The leak report.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

for program in "$SCENES" "$STATIC_SCENES"; do
  for scene in nothing no_leaks exit_elsewhere; do
    exits 0 env MallocLeaks=1 "$program" $scene
    prints_only 'nanozone: no leaks'
  done
  exits 1 env MallocLeaks=1 "$program" signal_stacks
  prints_only 'nanozone: no leaks'
done

# The profiler must not change the groups.
for profile in '' heap; do
  exits 0 env MallocLeaks=1 MallocProfile=$profile MallocProfileRate=200 "$SCENES" leaks
  output=$(awk '/leaked/; /allocated at/ { group = $1 " " $4 } $1 == "#0" { print group, $3 }' <<<"$output")
  prints_only 'nanozone: 50004560 bytes leaked in 98 blocks
50000000 1 lose_huge
3000 30 lose_many
640 64 lose_in_thread
500 1 lose_cycle
400 1 lose_cycle
20 1 lose_resized'
done

exits 0 env MallocLeaksFile=lost "$SCENES" leaks
exits 0 head -n 1 lost.*
prints_only 'heap profile: 98: 50004560 [98: 50004560] @ heap_v2/1'

exits 0 env MallocLeaks=1 LD_PRELOAD="$LIBRARY" cat /dev/null
prints_only 'nanozone: no leaks'
