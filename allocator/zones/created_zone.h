// The hit paths of a zone that is named in the call.
#pragma once

#include "slabs/threads.h"
#include "zones/default_zone.h"
#include "zones/zone.h"

namespace nz {

// The calling thread's cache, unless every call has to go the long way.
NZ_INLINE ThreadCache* plain_cache_of(const Zone& zone) {
  return zone.interceptor == nullptr ? zone.cache_of(threads::index) : nullptr;
}

// Always misses for the built-in zone, whose small blocks are the nano zone's.
NZ_INLINE void* try_malloc_in(const Zone& zone, size_t size) {
  if ((size | logger_address()) > kLargestSlabBlock) [[unlikely]] {
    return nullptr;
  }
  ThreadCache* cache = zone.hit_caches[threads::short_index];
  return cache->try_pop(kHelperClassForQuanta[quanta_of(size)]);
}

// The same with a refill, and for any thread that has a cache.
NZ_INLINE void* try_refill_in(Zone& zone, size_t size) {
  ThreadCache* cache = plain_cache_of(zone);
  if (cache == nullptr || size > kLargestSlabBlock || zone.is_default() || zone.purgeable)
    return nullptr;
  zone.open_hit_path(cache);
  return cache->pop(kHelperClassForQuanta[quanta_of(size)]);
}

// For a block of any created zone. `cache_of` may give `threads::no_cache`, but not null.
template <typename CacheOf>
NZ_INLINE bool try_free_through(void* pointer, CacheOf cache_of) {
  OwnerTag tag;
  if (!window::owners.read(pointer, tag.value) || tag.value == 0) [[unlikely]] {
    return false;
  }
  ThreadCache* cache = cache_of(static_cast<Zone&>(tag.heap()));
  return cache->is_surely_live(tag.size_class(), pointer) &&
         cache->try_push(tag.size_class(), pointer);
}

NZ_INLINE bool try_free_in_zone(void* pointer) {
  return try_free_through(
      pointer, [](Zone& zone) -> ThreadCache* { return zone.hit_caches[threads::short_index]; });
}

// The same for any thread that has a cache.
NZ_INLINE bool try_free_and_open(void* pointer) {
  return try_free_through(pointer, [](Zone& zone) {
    ThreadCache* cache = plain_cache_of(zone);
    if (cache == nullptr) return const_cast<ThreadCache*>(&threads::no_cache);
    zone.open_hit_path(cache);
    return cache;
  });
}

// Frees the leading blocks that share a slab, as far as the cache has room. Returns how many.
NZ_INLINE size_t try_free_many(void* const* blocks, size_t count) {
  const Slab* slab = page_map::slab_at(address_of(blocks[0]));
  if (slab == nullptr || !slab->is_whole()) return 0;
  ThreadCache* cache = plain_cache_of(*static_cast<Zone*>(slab->heap()));
  return cache ? cache->try_push_many(*slab, blocks, count) : 0;
}

}  // namespace nz
