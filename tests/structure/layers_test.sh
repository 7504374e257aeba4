#!/usr/bin/env bash
# The sources keep their layers, and the check notices each way of breaking them.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

cp -r "$here"/../../{allocator,runtime,LD_PRELOAD} .
exits 0 "$here/layers" .

mkdir allocator/unlisted
violations=(
  'allocator/os/a.h "support/lock.h"'
  'allocator/pages/b.h <slabs/slab.h>'
  'allocator/slabs/c.h "../zones/zone.h"'
  'allocator/zones/d.h "../../LD_PRELOAD/glibc_heap.h"'
  'allocator/include/e.h "os/kernel.h"'
  'allocator/unlisted/f.h "os/kernel.h"'
  'runtime/g.h "zones/zone.h"'
  'LD_PRELOAD/command/h.h <pages/page_map.h>'
  'LD_PRELOAD/command/i.h "../glibc_heap.h"'
)
for violation in "${violations[@]}"; do echo "#include ${violation#* }" >"${violation% *}"; done
exits 1 "$here/layers" .
for violation in "${violations[@]}"; do prints "^${violation% *} may not include"; done
