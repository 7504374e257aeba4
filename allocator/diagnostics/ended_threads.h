// glibc keeps the stacks of ended threads for reuse, and their stale pointers would hide leaks. So
// an ending thread signs its thread-local storage, which glibc clears for the stack's next thread.
#pragma once

#include <span>

#include "support/basics.h"

namespace nz::diagnostics::ended_threads {

void start();
void watch_this_thread();

// If `words`, read from `address`, hold a signature: where glibc's record of that thread starts,
// above its stack. That record still owns blocks. Otherwise 0.
uintptr_t find_record(uintptr_t address, std::span<const uintptr_t> words);

}  // namespace nz::diagnostics::ended_threads
