#pragma once

#include "slabs/cache_policy.h"
#include "slabs/chain.h"
#include "slabs/heap.h"
#include "slabs/run_cache.h"

namespace nz {

// One thread's private LIFO for each class of one heap.
//
// Behind each LIFO stands one full chain in reserve. Blocks therefore come and go in whole chains,
// with no walk along them, and a thread that hovers at the limit only swaps the two.
class ThreadCache {
 public:
  // A cache on which every call misses, for threads that have none.
  constexpr ThreadCache() { std::ranges::fill(heads_, Chain().head); }
  explicit ThreadCache(Magazine& magazine);

  // The hit paths, for slab classes. Null or false means a miss, or a fault for the miss to name.
  NZ_INLINE void* try_pop(SizeClass size_class) {
    void* block = heads_[size_class];
    if (!free_mark::is_set(block)) [[unlikely]] {
      return nullptr;
    }
    void* next = free_mark::link_of(block);
    heads_[size_class] = next;
    // The next pop has to read it before it can return.
    __builtin_prefetch(next, 1);
    free_mark::clear(block);
    ++rooms_[size_class];
    return block;
  }
  NZ_INLINE bool is_surely_live(SizeClass size_class, const void* pointer) const {
    return NZ_LIKELY(is_multiple(address_of(pointer), divisibility_keys_[size_class])) &&
           NZ_LIKELY(!free_mark::may_be_set(pointer));
  }
  NZ_INLINE bool try_push(SizeClass size_class, void* live_block) {
    if (--rooms_[size_class] < 0) [[unlikely]] {
      // The fence keeps the compiler from undoing the one-instruction test above.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      ++rooms_[size_class];
      return false;
    }
    free_mark::set(live_block, heads_[size_class]);
    heads_[size_class] = live_block;
    return true;
  }

  // The same with the misses. Null when memory has run out.
  NZ_INLINE void* pop(SizeClass size_class) {
    void* block = try_pop(size_class);
    return block ? block : refill_and_pop(size_class);
  }
  NZ_INLINE void push(SizeClass size_class, void* live_block) {
    if (!try_push(size_class, live_block)) make_room_and_push(size_class, live_block);
  }
  void* refill_and_pop(SizeClass size_class);
  void make_room_and_push(SizeClass size_class, void* live_block);

  // Pops up to `wanted` blocks that it has at hand, and returns how many.
  size_t try_pop_many(SizeClass size_class, void** blocks, size_t wanted);
  // Pushes the leading live blocks of `slab` that it has room for, and returns how many.
  size_t try_push_many(const Slab& slab, void* const* blocks, size_t count);

  RunCache& runs() { return runs_; }
  // Null means that the caller has to create one.
  Run* pop_run(const RunRequest& request);
  // Keeps the run or destroys it.
  void push_run(Run* run);
  enum class Destination : uint8_t { kSlabs, kSharedLists };
  void flush(Destination destination = Destination::kSlabs);

  Magazine& magazine() const { return *magazine_; }
  // Any thread may ask; exact while the owner is quiet.
  size_t count(SizeClass size_class) const;
  // The LIFO and the reserve, for the owner to look at.
  std::array<Chain, 2> chains(SizeClass size_class) const {
    const Chain reserved = reserve(size_class);
    return {{{heads_[size_class], count(size_class) - reserved.count}, reserved}};
  }

 private:
  Chain reserve(SizeClass size_class) const {
    return {reserves_[size_class], reserve_counts_[size_class]};
  }
  Chain take_lifo(SizeClass size_class);
  Chain take_reserve(SizeClass size_class);
  Chain fetch(SizeClass size_class);
  bool share(SizeClass size_class, Chain chain, Returned& returned);
  void evict(SizeClass size_class, Chain chain, Returned& returned);
  void send_home(SizeClass size_class, Returned& returned);
  void raise_limit(SizeClass size_class, size_t most);
  void lower_limit(SizeClass size_class, size_t limit, Returned& returned);
  void set_limit(SizeClass size_class, size_t limit);
  void reclaim_budget();
  void note_denial();
  void note_return(const Returned& returned);

  // An array for each field, so that the hit paths index them with no arithmetic.
  void* heads_[kSlabClassCount];
  // The limit less the length. Below 0 after a long chain of another thread's has come in.
  ptrdiff_t rooms_[kSlabClassCount] = {};
  uint64_t divisibility_keys_[kSlabClassCount] = {};
  void* reserves_[kSlabClassCount] = {};
  uint16_t limits_[kSlabClassCount] = {};
  uint16_t reserve_counts_[kSlabClassCount] = {};
  uint8_t denials_ = 0;
  uint8_t next_victim_ = 0;
  Magazine* magazine_ = nullptr;
  size_t limit_bytes_ = 0;
  CachePolicy policy_;
  RunCache runs_;
  // Among its thread's caches.
  friend class List<ThreadCache>;
  ThreadCache* next = nullptr;
  ThreadCache* previous = nullptr;
};

}  // namespace nz
