// Ranges of pages for every zone: it reuses resident memory first, asks for huge pages where the
// heap is dense, and gives back what exceeds its allowance during `free`.
#pragma once

#include "pages/geometry.h"
#include "support/lock.h"

namespace nz::page_heap {

// Whether the caller expects every page to be touched, so that huge pages waste nothing.
enum class Density : uint8_t { kSparse, kDense };

struct Request {
  size_t bytes;      // a multiple of the kernel's page size
  size_t alignment;  // a power of two
  Density density = Density::kSparse;
  // Free memory that the caller would like to follow the range, to grow into.
  size_t room = 0;
};

struct Pages {
  uintptr_t start = 0;  // 0 when memory has run out
  bool zeroed = false;
};

Pages allocate(const Request& request);
// Takes exactly `range`, which follows a range in use, if it is free.
bool allocate_at(Range range, Density density);
// Returns whether that made the heap give memory back.
bool free(Range range);
// Gives back the pages of a range that stays in use. True if they now read as zero.
bool discard(Range range);
// Gives back all free memory.
void release_all();
// Gives back the addresses of all clean chunks, however many mappings that leaves.
void unmap_all();

struct Statistics {
  size_t used;      // handed out
  size_t kept;      // free, and possibly resident
  size_t released;  // free, mapped and not resident
};
Statistics statistics();
// Asks the kernel how much of the kept memory is resident.
size_t resident_free_bytes();

// Keeps at least this much free memory from now on.
void set_least_allowance(size_t bytes);

// Of this whole layer.
void for_each_lock(LockAction action);

}  // namespace nz::page_heap
