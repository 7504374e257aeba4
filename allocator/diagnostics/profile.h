// The sampling heap profiler, and its file format: pprof's legacy text one.
#pragma once

#include "diagnostics/tracker.h"

namespace nz::diagnostics {

// Whether to sample this allocation. Each byte has the same chance, which is what pprof undoes.
bool take_sample(size_t size);
// Makes a forked child sample independently of its parent.
void reseed_sampler();

// A path as it was at start-up: programs change their folder and overwrite their environment.
class OutputPath {
 public:
  void remember(const char* path);
  bool is_set() const { return prefix_ != nullptr; }
  // Writes PATH.PID. Returns 0, or warns and returns the error number.
  int write_profile(const ScratchArray<SiteTally>& sites, size_t rate) const;

 private:
  char* prefix_ = nullptr;
};

extern OutputPath profile_path;
int write_heap_profile();

}  // namespace nz::diagnostics
