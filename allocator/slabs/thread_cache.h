#pragma once

#include "slabs/cache_policy.h"
#include "slabs/free_mark.h"
#include "slabs/heap.h"

namespace nz {

// How many threads have a cache.
NZ_HIDDEN extern constinit Relaxed<size_t> thread_count;

// One thread's private LIFO for each class of one heap.
//
// A LIFO is an array that grows downwards, so no pop waits for the block before it to arrive from
// memory. Past its oldest entry lies a block that never has the free mark: one test serves both for
// an empty list and for a write after free.
class ThreadCache {
 public:
  // A cache on which every call misses, for threads that have none.
  constexpr ThreadCache() {
    for (Relaxed<void**>& top : top_) top.unshared() = const_cast<void**>(&kEmptyList);
  }
  explicit ThreadCache(Magazine& magazine);
  // Forgets its blocks.
  void destroy();

  // The hit paths, for slab classes. Null or false means a miss, or a fault for the miss to name.
  NZ_INLINE void* try_pop(SizeClass size_class) {
    void** top = top_[size_class].unshared();
    void* block = *top;
    if (!free_mark::is_intact(block)) [[unlikely]] {
      return nullptr;
    }
    top_[size_class] = top + 1;
    free_mark::clear(block);
    return block;
  }
  NZ_INLINE bool is_live_block(SizeClass size_class, const void* pointer) const {
    return NZ_LIKELY(is_multiple(address_of(pointer), divisibility_keys_[size_class])) &&
           NZ_LIKELY(!free_mark::is_set(pointer));
  }
  NZ_INLINE bool try_push(SizeClass size_class, void* live_block) {
    void** top = top_[size_class].unshared();
    if (top == floor_[size_class]) [[unlikely]] {
      return false;
    }
    free_mark::set(live_block);
    *--top = live_block;
    top_[size_class] = top;
    return true;
  }

  // For any class. Items keep their marks; `take` gives null when memory has run out.
  NZ_INLINE void* take(SizeClass size_class) {
    void** top = top_[size_class].unshared();
    if (top == end_[size_class]) return refill_and_take(size_class);
    top_[size_class] = top + 1;
    return *top;
  }
  NZ_INLINE void put(SizeClass size_class, void* item) {
    void** top = top_[size_class].unshared();
    if (top == floor_[size_class]) return make_room_and_put(size_class, item);
    *--top = item;
    top_[size_class] = top;
  }
  // Pops up to `wanted` blocks that it has at hand, and returns how many.
  size_t try_pop_many(SizeClass size_class, void** blocks, size_t wanted);
  // Pushes the leading live blocks of `slab` that it has room for, and returns how many.
  size_t try_push_many(const Slab& slab, void* const* blocks, size_t count);

  // Tells it of a run that this thread has sent home.
  void note_return(const Returned& returned);
  // Sends every item home.
  void flush();

  Magazine& magazine() const { return *magazine_; }
  // Any thread may ask; exact while the owner is quiet.
  size_t count(SizeClass size_class) const;

 private:
  static constexpr uintptr_t kUnmarkedBlock[2] = {};
  static constexpr void* kEmptyList = const_cast<uintptr_t*>(kUnmarkedBlock);

  size_t limit(SizeClass size_class) const { return end_[size_class] - floor_[size_class]; }
  void* refill_and_take(SizeClass size_class);
  void make_room_and_put(SizeClass size_class, void* item);
  void evict(SizeClass size_class, size_t count, Returned& returned);
  void send_home_oldest(SizeClass size_class, size_t count, Returned& returned);
  void drop_oldest(SizeClass size_class, size_t count);
  void raise_limit(SizeClass size_class, size_t most);
  void lower_limit(SizeClass size_class, size_t new_limit, Returned& returned);
  void reclaim_budget();
  bool ensure_array(SizeClass size_class, size_t entries);
  void free_array(SizeClass size_class);

  Relaxed<void**> top_[kClassCount];
  void** floor_[kClassCount] = {};
  uint64_t divisibility_keys_[kSlabClassCount] = {};
  Relaxed<void**> end_[kClassCount];
  uint8_t array_lines_[kClassCount] = {};
  uint8_t denials_ = 0;
  uint8_t next_victim_ = 0;
  Magazine* magazine_ = nullptr;
  size_t limit_bytes_ = 0;
  CachePolicy policy_;
  // Among its thread's caches.
  friend class List<ThreadCache>;
  ThreadCache* next = nullptr;
  ThreadCache* previous = nullptr;
};

}  // namespace nz
