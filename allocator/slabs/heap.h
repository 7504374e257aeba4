#pragma once

#include "slabs/magazine.h"
#include "support/thread_count.h"

namespace nz {

class ThreadCache;

// All the memory of one zone: a few magazines, and a cache for each thread that uses it much.
class Heap {
 public:
  // Only the default heap's slabs are in the table of classes, and so on the hit path of free.
  enum class Role : uint8_t { kDefault, kCreated };
  constexpr explicit Heap(Role role) : role_(role) {}

  bool is_default() const { return role_ == Role::kDefault; }

  static void choose_magazine_count(size_t processors);
  static size_t magazine_count() { return magazine_count_; }
  // Null when memory has run out.
  Magazine* magazine_for(size_t thread_index);

  template <typename Visit>
  void for_each_magazine(Visit visit) {
    for (size_t i = 0; i < magazine_count(); ++i) {
      if (Magazine* magazine = magazines_[i].load(std::memory_order_acquire)) visit(*magazine);
    }
  }

  // Takes blocks from a magazine that has more slabs with room than it needs.
  Chain borrow(SizeClass size_class, size_t wanted);
  // Sends home whatever the shared lists hold, and gives up empty slabs. A magazine is idle if it
  // has not been asked for blocks since the last time.
  enum class Magazines : uint8_t { kIdle, kAll };
  void trim(Magazines which);
  void release_trapped(bool all);
  // Drops every block. Its caches must be gone already.
  void destroy();

  // The thread with this index alone may use the result, which may be null.
  NZ_INLINE ThreadCache* cache_of(size_t thread_index) const {
    // Acquire: a count comes with a table at least that long.
    if (thread_index >= cache_count_.load(std::memory_order_acquire)) return nullptr;
    return caches_.load(std::memory_order_acquire)[thread_index];
  }
  // These need the threads' lock.
  bool set_cache(size_t thread_index, ThreadCache* cache);
  size_t cache_count() const { return cache_count_.load(std::memory_order_relaxed); }

  // Counts a call made without a cache, and tells when the heap is busy enough to deserve them.
  bool deserves_caches();

  // The footprint is at least the pages of slabs and runs. A shrinkage wraps around.
  void note_growth(size_t bytes);
  size_t peak_footprint() const { return footprint_.peak; }
  static size_t peak_footprint_of_all() { return footprint_of_all_.peak; }

  void for_each_lock(LockAction action);

 private:
  static constexpr size_t kMostMagazines = 64;
  static constexpr size_t kFirstCacheCount = 8;
  struct Footprint {
    std::atomic<size_t> bytes{0};
    Relaxed<size_t> peak;
  };

  NZ_HIDDEN static constinit inline size_t magazine_count_ = 1;
  NZ_HIDDEN static Footprint footprint_of_all_;

  std::atomic<size_t> cache_count_{0};
  // Each table ends with a pointer to the one it replaced, which readers may still be using.
  std::atomic<Relaxed<ThreadCache*>*> caches_{nullptr};
  Role role_;
  Lock creation_lock_;
  Relaxed<uint32_t> uncached_calls_;
  std::atomic<Magazine*> magazines_[kMostMagazines] = {};
  // Far from the fields that every call reads.
  Footprint footprint_;
};

}  // namespace nz
