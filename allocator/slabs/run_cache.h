#pragma once

#include <utility>

#include "slabs/magazine.h"

namespace nz {

// One thread's free runs, a LIFO for each class, under one limit on their bytes. The limit grows
// when a run is wanted soon after one was turned away, and shrinks with each one turned away.
//
// A run of another magazine goes back through that one's shared lists, where a producer finds it.
//
// Of the runs that are not worth caching so, it keeps one spare if it is as large as the last few:
// a buffer that a loop takes and frees.
class RunCache {
 public:
  NZ_INLINE Run* try_pop(SizeClass size_class, size_t alignment = 1) {
    Run* run = head(size_class);
    if (run == nullptr || !is_aligned(*run, alignment)) return nullptr;
    head(size_class) = run->next_cached;
    bytes_ -= class_size(size_class);
    return run;
  }

  NZ_INLINE Run* try_pop_spare(size_t size, size_t alignment = 1) {
    const bool fits = spare_ != nullptr && size <= spare_->pages.bytes &&
                      spare_->pages.bytes - size <= size / 8 && is_aligned(*spare_, alignment);
    return fits ? std::exchange(spare_, nullptr) : nullptr;
  }

  NZ_INLINE bool try_push(Run* run) {
    if (!run->is_worth_caching()) return try_keep_as_spare(run);
    if (bytes_ + class_size(run->size_class) > limit_) return false;
    push(run);
    return true;
  }

  // False if the budget kept the limit from growing.
  bool note_miss(size_t bytes, size_t budget);
  // Takes in runs that other threads have passed back, if it has none of the class.
  void refill(SizeClass size_class, Magazine& own, size_t budget);
  void push_and_evict(Run* run, const Magazine& own, size_t budget, Returned& returned);
  // Destroys a run that is not worth caching. After a few alike, the next is the spare.
  void turn_away(Run* run, size_t largest_spare, Returned& returned);
  void drop_spare(Returned& returned);
  void flush(Returned& returned);

 private:
  NZ_INLINE Run*& head(SizeClass size_class) { return heads_[size_class - kSlabClassCount]; }

  NZ_INLINE static bool is_aligned(const Run& run, size_t alignment) {
    return (run.pages.start & (alignment - 1)) == 0;
  }

  NZ_INLINE void push(Run* run) {
    run->is_free = true;
    run->next_cached = std::exchange(head(run->size_class), run);
    bytes_ += class_size(run->size_class);
  }

  NZ_INLINE bool try_keep_as_spare(Run* run) {
    if (spare_ != nullptr || run->pages.bytes != spare_bytes_ || !run->is_reusable()) return false;
    run->is_free = true;
    spare_ = run;
    return true;
  }

  void pass_back(SizeClass size_class, size_t budget, Returned& returned);
  void evict_down_to(size_t bytes, size_t budget, Returned& returned);

  Run* heads_[kClassCount - kSlabClassCount] = {};
  size_t bytes_ = 0;
  size_t limit_ = 0;
  size_t turned_away_ = 0;
  Run* spare_ = nullptr;
  size_t spare_bytes_ = 0;
  size_t last_bytes_ = 0;
  size_t repeats_ = 0;
};

}  // namespace nz
