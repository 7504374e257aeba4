// The sampling heap profiler, and its file format: pprof's legacy text one.
#pragma once

#include "diagnostics/tracker.h"

namespace nz::diagnostics {

// Whether to sample this allocation. Each byte has the same chance, which is what pprof undoes.
bool take_sample(size_t size);
// Makes a forked child sample independently of its parent.
void reseed_sampler();

// Writes PREFIX.PID. Returns 0, or warns and returns the error number.
int write_profile(const SavedPath& prefix, const ScratchArray<SiteTally>& sites, size_t rate);

NZ_HIDDEN extern constinit SavedPath profile_path;
int write_heap_profile();

}  // namespace nz::diagnostics
