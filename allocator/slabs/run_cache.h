#pragma once

#include <utility>

#include "slabs/magazine.h"

namespace nz {

// One thread's free runs, a LIFO for each class, under one limit on their bytes. The limit grows
// when a run is wanted soon after one was turned away, and shrinks with each one turned away.
class RunCache {
 public:
  NZ_INLINE Run* try_pop(SizeClass size_class) {
    Run*& head = heads_[size_class - kSlabClassCount];
    Run* run = head;
    if (run == nullptr) return nullptr;
    head = run->next_cached;
    bytes_ -= class_size(size_class);
    return run;
  }

  NZ_INLINE bool try_push(Run* run) {
    if (bytes_ + class_size(run->size_class) > limit_) return false;
    push(run);
    return true;
  }

  void note_miss(size_t bytes, size_t budget);
  void push_and_evict(Run* run, size_t budget, Returned& returned);
  void flush(Returned& returned);

 private:
  NZ_INLINE void push(Run* run) {
    run->is_free = true;
    run->next_cached = std::exchange(heads_[run->size_class - kSlabClassCount], run);
    bytes_ += class_size(run->size_class);
  }

  Run* heads_[kClassCount - kSlabClassCount] = {};
  size_t bytes_ = 0;
  size_t limit_ = 0;
  size_t turned_away_ = 0;
};

}  // namespace nz
