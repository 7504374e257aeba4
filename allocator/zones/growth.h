// When realloc moves a block, and how large it makes the new one.
#pragma once

#include "slabs/size_classes.h"

namespace nz {

// For a block of a slab: it stays unless it is too small, or more than twice too large.
constexpr bool fits_in_place(size_t usable, size_t size) {
  return size <= usable && 2 * size + 2 * kQuantum > usable;
}

// A run can give up its last pages, so it keeps less to spare.
constexpr bool run_fits_in_place(size_t usable, size_t size) {
  return size <= usable && size >= usable - usable / 4;
}

// A block that grows by a little will do so again, so it moves by half its size at least. A run
// can grow in place, so a quarter is enough to keep the copying linear.
constexpr size_t size_after_move(size_t usable, size_t size) {
  if (size <= usable) return size;
  return std::max(size, usable + (usable < kLargestSlabBlock ? usable / 2 : usable / 4));
}

}  // namespace nz
