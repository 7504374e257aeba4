// How both zones get and return the items of a class: through the thread's cache, or straight from
// a magazine for a thread that has none.
#pragma once

#include "slabs/threads.h"
#include "support/report.h"

namespace nz {

NZ_INLINE void* take_item(Heap& heap, SizeClass size_class) {
  if (ThreadCache* cache = threads::cache_for(heap)) return cache->take(size_class);
  Magazine* magazine = heap.magazine_for(0);
  void* item = nullptr;
  return magazine && magazine->take(size_class, &item, 1) != 0 ? item : nullptr;
}

NZ_INLINE void put_item(Heap& heap, SizeClass size_class, void* item) {
  if (ThreadCache* cache = threads::cache_for(heap)) return cache->put(size_class, item);
  Returned ignored;
  Magazine::send_home(size_class, &item, 1, ignored);
}

// The slot's LIFO, else a batch from the magazine's lock-free list, else the next blocks of a slab.
NZ_INLINE void* segregated_next_block(Heap& heap, SizeClass slot) {
  void* block = take_item(heap, slot);
  if (block == nullptr) return nullptr;
  if (!free_mark::is_intact(block)) abort_on(fault::kWriteAfterFree, block);
  free_mark::clear(block);
  return block;
}

}  // namespace nz
