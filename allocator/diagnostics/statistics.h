// Statistics are counted when asked for, so the hit paths keep none.
#pragma once

#include <nanozone/nanozone.h>

#include "support/options.h"
#include "zones/zone.h"

namespace nz::diagnostics {

struct Usage {
  size_t blocks = 0;
  size_t in_use = 0;
  size_t free_blocks = 0;  // in caches, shared lists and slabs
  size_t cached = 0;       // the bytes of those
  size_t held = 0;         // the pages of slabs and runs
  size_t mappings = 0;     // huge blocks, which are counted above too
  size_t mapped = 0;
  size_t peak = 0;
  size_t free_by_class[kClassCount] = {};

  void operator+=(const Usage& other);
};

// A null zone is all of ours. Makes no system call.
Usage usage_of(Zone* zone);

inline malloc_statistics_t to_zone_statistics(const Usage& usage) {
  return {static_cast<unsigned>(usage.blocks), usage.in_use, usage.peak, usage.held};
}

nanozone_statistics_t statistics_of(Zone* zone);
// One zone, or the process and then every zone.
void write_statistics(Writer& out, StatisticsFormat format, Zone* zone = nullptr);

}  // namespace nz::diagnostics
