#!/usr/bin/env bash
# The environment variables as people type them, and where reports go.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

exits 0 env MallocHelp=1 "$SCENES" nothing
# shellcheck disable=SC2016  # the backquotes are Markdown
prints_only "$(grep -E '^\| (Variable|`Malloc[A-Za-z]+`) \||^\|---\|---\|---\|---\|$' "$here/../../docs/options.md")"

for value in 1 yes ON True ' y ' '"on"' $'1\r' text; do
  exits 0 env "MallocStats=$value" "$SCENES" nothing
  prints '^nanozone: [0-9]+ blocks'
done
for value in 0 no OFF false none ''; do
  exits 0 env "MallocStats=$value" "MallocProfile=$value" "MallocLogFile=$value" "$SCENES" nothing
  prints_only ''
done
exits 0 ls
prints_only ''

for value in 512M 512m '512 MB' 512MiB 0.5G .5gib 524288K 536870912 $'512M\r'; do
  exits 0 env "MallocLimit=$value" "$SCENES" largest_block
  prints '^51[12]$'
done
for value in -1 12X M 1.2.3 1e9 99999999999T; do
  exits 0 env "MallocLimit=$value" "$SCENES" nothing
  prints_only "nanozone: MallocLimit takes a size, not \"$value\"; using the default, none"
done
exits 0 env MALLOCSCRIBBLE=$'may\nbe' "$SCENES" nothing
prints_only 'nanozone: MallocScribble takes on or off, not "may\u000abe"; using the default, off'
exits 0 env MallocProfileRate=0 "$SCENES" nothing
prints 'MallocProfileRate takes a size above 0, not "0"; using the default, 2M$'

ulimit -c 0
exits 134 env MallocErrorAbort=1 MallocLimit=4M "$SCENES" largest_block
prints '^nanozone: cannot allocate [0-9]+ bytes$'
exits 134 env MallocCheckHeapStart=50 MallocCheckHeapEach=10 "$SCENES" write_after_free
prints 'heap check: write after free at 0x'
prints 'corrupt after 50 calls'
exits 0 env MallocCheckHeapStart=1K "$SCENES" write_after_free
exits 0 env MallocStackLogging=1 "$SCENES" describe_block
prints 'is a block of 80 bytes in zone .* "DefaultMallocZone"'
prints '#0 0x[0-9a-f]+ describe_block '

exits 0 env MallocNanoZone=perhaps MallocLogFile=$'log\r' MallocStats=1 "$SCENES" reuse_descriptors
prints_only ''
exits 0 cat log
prints 'not "perhaps"'
prints 'bytes in use'
for scene in reuse_descriptors close_stderr; do
  exits 0 env MallocStats=1 "$SCENES" $scene
  prints 'bytes in use'
done
exits 0 cat data
prints_only ''
exits 0 env MallocLogFile=missing/log MallocStats=1 "$SCENES" nothing
prints 'cannot open .*/missing/log: No such file'
prints 'bytes in use'
