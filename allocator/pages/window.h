// The window is the range of addresses in which the heap prefers to grow, upwards from a random
// base. Nothing is reserved. Each granule in it has an entry in two flat tables, which take `free`
// from an address to its size class in one load. Memory outside it works too, through the page map.
#pragma once

#include "pages/flat_table.h"
#include "support/lock.h"

namespace nz::window {

constexpr size_t kLargestWindow = 256 * GiB;
constexpr size_t kGranules = kLargestWindow / kGranuleSize;
constexpr size_t kRoomForTables = kGranules * (sizeof(uint8_t) + sizeof(uintptr_t));

// For the default heap.
NZ_HIDDEN extern constinit FlatTable<uint8_t, kGranules> classes;
// For all other heaps, so it is not mapped until one of them is busy.
NZ_HIDDEN extern constinit FlatTable<uintptr_t, kRoomForTables> owners;

// Chooses the base. Until then the heap grows wherever the kernel puts it.
void place();

// Extends the table as needed. Does nothing outside the window.
void set_owners(Range granules, uintptr_t tag);

// Hiding the classes sends every free down the slow path.
void set_hidden(bool hidden);
// Maps whole chunks, in the window if it can, and enters them in the page map. 0 on failure.
uintptr_t map_chunks(size_t bytes);
bool map_chunks_at(Range chunks);
bool unmap_chunks(Range chunks);

void for_each_lock(LockAction action);

}  // namespace nz::window
