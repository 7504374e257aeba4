// The helper zone: every size and alignment, as blocks of slabs, cached runs, or runs of their own.
#pragma once

#include "zones/zone.h"

namespace nz {

// kNoClass if the block is to be a run of its own.
SizeClass helper_class_for(const Zone& zone, const Request& request);

// The built-in zone's short way to a run that the thread's cache holds.
NZ_INLINE void* helper_try_cached_run(size_t size, size_t alignment = 1) {
  RunCache& runs = threads::default_cache->runs();
  Run* run = size <= kLargestCachedRun ? runs.try_pop(helper_class(size), alignment) : nullptr;
  if (run == nullptr) run = runs.try_pop_spare(size, alignment);
  return run ? run->hand_out(size) : nullptr;
}

// Null when memory has run out.
void* helper_malloc(Zone& zone, const Request& request);
Run* helper_create_run(Zone& zone, const RunRequest& request);
// For when no new slab can be had: a block of any larger class that is free already.
void* helper_scavenge(Zone& zone, const Request& request);
void helper_free_run(Zone& zone, Run* run);
// Whether the run now holds `size` bytes, without a copy.
bool helper_resize_run(Run* run, size_t size);

}  // namespace nz
