#!/usr/bin/env bash
# The statistics at exit.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"
needs jq

for program in "$SCENES" "$STATIC_SCENES"; do
  exits 0 env MallocStats=JSON "$program" named_zone
  echo "$output" >statistics.json
  exits 0 iconv -f UTF-8 -t UTF-16 -o /dev/null statistics.json
  # shellcheck disable=SC2016  # the variable is jq's
  exits 0 jq -e '
    .zones[1] as $zone
    | $zone.name == "a \"\\\n é ???" and $zone.blocks == 7 and $zone.in_use == 5 * 112 + 2097152
      and ($zone.classes[] | select(.size == 112) | .blocks == 5 and .in_use == 560)
      and .in_use == ([.zones[].in_use] | add) and .blocks == ([.zones[].classes[].blocks] | add)
      and .peak >= .in_use and .resident > 0 and has("cached") and has("released")' statistics.json
done
exits 0 env MallocStats=1 "$SCENES" named_zone
prints ': 7 blocks, 2097712 bytes in use'
prints '^  helper +112 +5 +560 '

# Processes that share a log do not write into each other's lines.
exits 0 env MallocStats=json MallocLogFile=shared.json "$SCENES" exit_together
exits 0 jq -es 'map(.zones | length) == [101, 101, 101, 101, 101]' shared.json
