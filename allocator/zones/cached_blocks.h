// How both zones get and return the blocks of a slab class: through the thread's cache, or straight
// from a magazine for a thread that has none.
#pragma once

#include "slabs/threads.h"

namespace nz {

// The slot's LIFO, else a chain from the magazine's lock-free list, else the next blocks of a slab.
NZ_INLINE void* segregated_next_block(Heap& heap, SizeClass slot) {
  if (ThreadCache* cache = threads::cache_for(heap)) return cache->pop(slot);
  Magazine* magazine = heap.magazine_for(0);
  const Chain chain = magazine ? magazine->take(slot, 1) : Chain{};
  if (chain.empty()) return nullptr;
  free_mark::clear(chain.head);
  return chain.head;
}

NZ_INLINE void segregated_free_block(Heap& heap, SizeClass slot, void* block) {
  if (ThreadCache* cache = threads::cache_for(heap)) return cache->push(slot, block);
  free_mark::set(block, kEndOfChain);
  Returned ignored;
  Magazine::send_home(slot, {block, 1}, ignored);
}

}  // namespace nz
