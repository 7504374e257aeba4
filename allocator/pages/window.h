// The window is the range of addresses in which the heap prefers to grow, upwards from a random
// base. Nothing is reserved. Each granule in it has a byte in a flat table, which takes `free` from
// an address to its size class in one load. Memory outside it works too, through the page map.
#pragma once

#include "pages/geometry.h"
#include "support/lock.h"

namespace nz::window {

constexpr size_t kLargestWindow = 256 * GiB;

struct FlatTable {
  // The table lies just below the window, so one address locates both.
  NZ_INLINE Relaxed<uint8_t>* entries() const { return pointer_to<Relaxed<uint8_t>>(base - kRoom); }

  static constexpr size_t kRoom = kLargestWindow / kGranuleSize;
  // Set once, at start-up.
  uintptr_t base = 0;
  // How many entries may be read; 0 while the table is hidden.
  Relaxed<size_t> visible_granules;
};
NZ_HIDDEN extern constinit FlatTable table;

// False for an address that the table does not cover.
NZ_INLINE bool read_tag(const void* pointer, size_t& tag) {
  const Relaxed<uint8_t>* entries = table.entries();
  const size_t granule = (address_of(pointer) - table.base) / kGranuleSize;
  if (granule >= table.visible_granules) [[unlikely]] {
    return false;
  }
  tag = entries[granule];
  return true;
}

// Chooses the base. Until then the heap grows wherever the kernel puts it.
void place();

// Does nothing outside the window.
void set_tags(Range granules, uint8_t tag);

// A hidden table covers no address, which sends every free down the slow path.
void set_hidden(bool hidden);
// Maps whole chunks, in the window if it can, and enters them in the page map. 0 on failure.
uintptr_t map_chunks(size_t bytes);
bool map_chunks_at(Range chunks);
bool unmap_chunks(Range chunks);

void for_each_lock(LockAction action);

}  // namespace nz::window
