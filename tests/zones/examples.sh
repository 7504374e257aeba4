#!/usr/bin/env bash
# Each example prints what its last comment says, and the manual quotes it as it is.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

manual=$(cat "$here"/../../docs/{zones,diagnostics}.md)
for source in "$here"/../../examples/zones/*.{c,cpp}; do
  name=$(basename "${source%.*}")
  for program in "$name" "$name-static"; do
    exits 0 "$EXAMPLES/example-$program"
    prints_only "$(sed -n 's|^// Prints: ||p' "$source")"
  done
  [[ $manual == *"$(<"$source")"* ]] || failed "the manual does not quote $source"
done
