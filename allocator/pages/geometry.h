#pragma once

#include "os/kernel.h"
#include "support/basics.h"

namespace nz {

using os::Range;

// The page map's unit. The page heap works in the kernel's pages, which are this or a multiple.
constexpr size_t kPageSize = 4 * KiB;
// Slabs start and end on granules.
constexpr size_t kGranuleSize = 16 * KiB;
// The unit in which the heap is mapped and advised: a huge page, where pages are 4 KiB.
constexpr size_t kChunkSize = 2 * MiB;

// The units that lie wholly inside `range`.
inline Range inner(Range range, size_t unit) {
  const uintptr_t start = align_up(range.start, unit);
  return {start, subtract_or_zero(align_down(range.end(), unit), start)};
}

// The units that `range` touches.
inline Range outer(Range range, size_t unit) {
  const uintptr_t start = align_down(range.start, unit);
  return {start, align_up(range.end(), unit) - start};
}

}  // namespace nz
