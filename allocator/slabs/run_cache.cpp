#include "slabs/run_cache.h"

namespace nz {

bool RunCache::note_miss(size_t bytes, size_t budget) {
  const size_t regretted = std::min(bytes, turned_away_);
  turned_away_ -= regretted;
  if (regretted == 0) return true;
  limit_ = std::min(limit_ + 2 * bytes, budget);
  return limit_ < budget;
}

// The largest go first, since each frees the most room for one trip to the page heap.
void RunCache::push_and_evict(Run* run, size_t budget, Returned& returned) {
  limit_ = subtract_or_zero(limit_, class_size(run->size_class) / 2);
  push(run);
  for (SizeClass size_class = kClassCount - 1; bytes_ > limit_;) {
    if (Run* evicted = try_pop(size_class)) {
      turned_away_ = std::min(turned_away_ + class_size(size_class), budget);
      evicted->magazine->destroy_run(evicted, returned);
    } else {
      --size_class;
    }
  }
}

void RunCache::turn_away(Run* run, size_t largest_spare, Returned& returned) {
  // A thread that has taken a few such blocks and parked must not keep one.
  constexpr uint32_t kRepeatsForSpare = 8;
  const size_t bytes = run->pages.bytes;
  repeats_ = std::exchange(last_bytes_, bytes) == bytes ? repeats_ + 1 : 0;
  spare_bytes_ = repeats_ >= kRepeatsForSpare && bytes <= largest_spare ? bytes : 0;
  run->magazine->destroy_run(run, returned);
}

void RunCache::drop_spare(Returned& returned) {
  if (Run* run = std::exchange(spare_, nullptr)) run->magazine->destroy_run(run, returned);
}

void RunCache::flush(Returned& returned) {
  drop_spare(returned);
  limit_ /= 2;
  for (SizeClass size_class = kSlabClassCount; bytes_ != 0; ++size_class) {
    while (Run* run = try_pop(size_class)) run->magazine->destroy_run(run, returned);
  }
}

}  // namespace nz
