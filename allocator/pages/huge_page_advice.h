// Tracks which chunks are advised for huge pages. Each change of advice along the heap splits a
// mapping, and the kernel limits those, so their number is bounded.
#pragma once

#include "pages/geometry.h"
#include "support/lock.h"

namespace nz::huge_page_advice {

// False if the chunks are not advised after all.
bool advise(Range chunks);
// Of every chunk that `range` touches. Otherwise khugepaged would refill its released pages.
void withdraw(Range range);
// The chunks are about to be unmapped.
void forget(Range chunks);

void for_each_lock(LockAction action);

}  // namespace nz::huge_page_advice
