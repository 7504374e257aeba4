// Gives each thread its caches, and takes them back when it ends.
#pragma once

#include "slabs/thread_cache.h"

namespace nz::threads {

// The calling thread's cache for the default heap. Never null: before the thread's first slow call
// and after its end, it is a cache on which every call misses.
extern NZ_THREAD_LOCAL ThreadCache* default_cache;
// Small and dense, and passed on to a later thread; or one of these two.
constexpr size_t kUnattached = SIZE_MAX;
constexpr size_t kEnded = SIZE_MAX - 1;
extern NZ_THREAD_LOCAL size_t index;

// One more than the index, or 0 if that is not below this: for tables with no bounds check.
constexpr size_t kShortIndexCount = 64;
extern NZ_THREAD_LOCAL size_t short_index;

NZ_HIDDEN extern constinit const ThreadCache no_cache;

NZ_INLINE bool has_cache() { return index < kEnded; }

void start(Heap& default_heap);

// Null if the thread has to do without, because it is ending, the heap is little used, or memory
// has run out.
ThreadCache* attach(Heap& heap);
NZ_INLINE ThreadCache* cache_for(Heap& heap) {
  ThreadCache* cache = heap.cache_of(index);
  return cache ? cache : attach(heap);
}

// Flushes the calling thread's cache for `heap`, and the caches of threads that died unnoticed.
void flush(Heap& heap);
// For a heap that is being destroyed, and that no thread uses any more.
void drop_caches(Heap& heap);
// Adds the blocks of slabs that all threads cache for `heap` to `counts`, by class.
void count_cached(Heap& heap, size_t* counts);

void for_each_lock(LockAction action);
void after_fork_in_child();

}  // namespace nz::threads
