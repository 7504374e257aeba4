// Where blocks were allocated, for the profiler, the leak report and MallocStackLogging.
#pragma once

#include "diagnostics/scratch_array.h"
#include "diagnostics/stacks.h"

namespace nz::diagnostics {

struct Tally {
  void operator+=(const Tally& other) {
    blocks += other.blocks;
    bytes += other.bytes;
  }

  size_t blocks = 0;
  size_t bytes = 0;
};

// One distinct stack. Sites are never freed. pprof scales a line by its mean size, which is right
// only for like sizes, so samples have a site for each power of two.
struct Site {
  Frames frames() const { return {reinterpret_cast<const uintptr_t*>(this + 1), depth}; }

  Site* next_in_bucket = nullptr;
  uint32_t depth = 0;
  uint32_t size_band = 0;
  Tally sampled_live;
  Tally sampled_ever;
};

// A line of a profile or of a leak report.
struct SiteTally {
  const Site* site;
  Tally live;
  Tally ever;
};

namespace tracker {

struct Entry {
  uintptr_t block = 0;
  Site* site = nullptr;
  size_t size : 63 = 0;  // as requested
  size_t sampled : 1 = 0;
};

// Without memory for the entry, the block goes untracked.
void add(const void* block, size_t size, Frames frames, bool sampled);
void remove(const void* block);
// Undoes `remove`.
void restore(const Entry& entry);
// An empty entry if the block is not tracked.
Entry find(const void* block);

void list_sampled_sites(ScratchArray<SiteTally>& sites);
void for_each_lock(LockAction action);

}  // namespace tracker
}  // namespace nz::diagnostics
