#pragma once

#include "support/basics.h"

namespace nz {

// How many threads have a cache. The bounds on what is kept for reuse depend on it.
NZ_HIDDEN inline constinit Relaxed<size_t> thread_count;

}  // namespace nz
