#include "slabs/run_cache.h"

namespace nz {

bool RunCache::note_miss(size_t bytes, size_t budget) {
  const size_t regretted = std::min(bytes, turned_away_);
  turned_away_ -= regretted;
  if (regretted == 0) return true;
  limit_ = std::min(limit_ + 2 * bytes, budget);
  return limit_ < budget;
}

void RunCache::refill(SizeClass size_class, Magazine& own, size_t budget) {
  if (head(size_class) != nullptr) return;
  const Chain chain = own.pop_shared(size_class);
  if (chain.empty()) return;
  Returned ignored;
  // The chain is as long as its sender could afford.
  const size_t count = std::clamp<size_t>(budget / class_size(size_class), 1, chain.count);
  if (count != chain.count) {
    Run* last = static_cast<Run*>(chain.head);
    for (size_t kept = 1; kept < count; ++kept) last = last->next_cached;
    own.share_runs(std::exchange(last->next_cached, nullptr), chain.count - count, ignored);
  }
  const size_t bytes = count * class_size(size_class);
  evict_down_to(subtract_or_zero(budget, bytes), budget, ignored);
  head(size_class) = static_cast<Run*>(chain.head);
  bytes_ += bytes;
}

void RunCache::push_and_evict(Run* run, const Magazine& own, size_t budget, Returned& returned) {
  limit_ = subtract_or_zero(limit_, class_size(run->size_class) / 2);
  push(run);
  if (run->magazine != &own) pass_back(run->size_class, budget, returned);
  evict_down_to(limit_, budget, returned);
}

// Each chain that is taken lets the next ones grow longer.
void RunCache::pass_back(SizeClass size_class, size_t budget, Returned& returned) {
  Run* first = std::exchange(head(size_class), nullptr);
  size_t count = 0;
  for (const Run* run = first; run != nullptr; run = run->next_cached) ++count;
  const size_t bytes = count * class_size(size_class);
  bytes_ -= bytes;
  turned_away_ = std::min(turned_away_ + bytes, budget);
  const bool taken = first->magazine->share_runs(first, count, returned);
  limit_ = taken ? std::max(limit_, std::min(limit_ + 2 * bytes, budget / 2)) : limit_ / 2;
}

// The largest go first, since each frees the most room for one trip to the page heap.
void RunCache::evict_down_to(size_t bytes, size_t budget, Returned& returned) {
  for (SizeClass size_class = kClassCount - 1; bytes_ > bytes;) {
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
  if (std::exchange(bytes_, 0) == 0) return;
  for (Run*& first : heads_) Magazine::destroy_runs(std::exchange(first, nullptr), returned);
}

}  // namespace nz
