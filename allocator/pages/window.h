// The window is the range of addresses in which the heap prefers to grow, upwards from a random
// base. Nothing is reserved. Each granule in it has a byte in a flat table, which takes `free` from
// an address to its size class in one load. Memory outside it works too, through the page map.
#pragma once

#include "pages/geometry.h"

namespace nz::window {

struct FlatTable {
  Relaxed<uintptr_t> base;
  // How many entries may be read; 0 while the table is hidden.
  std::atomic<size_t> visible_granules{0};
  Relaxed<Relaxed<uint8_t>*> entries;
};
NZ_HIDDEN extern constinit FlatTable table;

// False for an address that the table does not cover.
NZ_INLINE bool read_tag(const void* pointer, size_t& tag) {
  // Acquire, so that a nonzero count comes with the base and the entries.
  const size_t visible = table.visible_granules.load(std::memory_order_acquire);
  const size_t granule = (address_of(pointer) - table.base) / kGranuleSize;
  if (granule >= visible) [[unlikely]] {
    return false;
  }
  tag = static_cast<Relaxed<uint8_t>*>(table.entries)[granule];
  return true;
}

// Does nothing outside the window.
void set_tags(Range granules, uint8_t tag);

// The rest need the page heap's lock.

// A hidden table covers no address, which sends every free down the slow path.
void set_hidden(bool hidden);
// Maps whole chunks, in the window if it can, and enters them in the page map. 0 on failure.
uintptr_t map_chunks(size_t bytes);
bool map_chunks_at(Range chunks);
bool unmap_chunks(Range chunks);

}  // namespace nz::window
