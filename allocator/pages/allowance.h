#pragma once

#include <algorithm>

#include "support/shard.h"
#include "support/thread_count.h"

namespace nz {

// How much freed memory a shard of the page heap keeps resident. It grows when released memory is
// needed again, and shrinks with the live heap and when it goes unused. Its clock is the bytes
// allocated.
class Allowance {
 public:
  static size_t base() { return std::max(share_of(9 * MiB), 2 * MiB); }

  size_t bytes(size_t live) const {
    // What is kept may refill the heap's peak, but must not raise it by much.
    const size_t below_peak = subtract_or_zero(peak_live_, live) + kMostAbovePeak;
    return base() + live / 8 + std::min({learned_, most_learned(live), below_peak});
  }

  // In a swing far larger than the allowance, keeping that much gains little, so it fades.
  void note_release(size_t bytes, size_t live) {
    released_ += bytes;
    learned_ = subtract_or_zero(std::min(learned_, most_learned(live)), bytes / 4);
  }

  void note_free(size_t bytes, size_t live) {
    peak_live_ = std::max(peak_live_, live + bytes);
    fresh_streak_ = subtract_or_zero(fresh_streak_, bytes);
  }

  // True, once, when the heap has grown so far past what is kept that this must be unusable.
  bool has_outgrown_kept_memory() {
    if (fresh_streak_ < 64 * MiB) return false;
    fresh_streak_ = 0;
    return true;
  }

  // `fresh` of the `bytes` were not resident; `kept` free bytes remain so.
  void note_allocation(size_t bytes, size_t fresh, size_t kept, size_t live) {
    const size_t regretted = std::min(fresh, released_);
    released_ -= regretted;
    fresh_streak_ += fresh;
    taken_ += bytes;
    taken_by_thread_ += bytes;
    // Twice, since a release goes well below the allowance.
    if (is_repeating()) learned_ += 2 * regretted;
    least_kept_ = std::min(least_kept_, kept);
    period_bytes_ += bytes;
    // Long enough for the rare trough of a heap that swings at random.
    if (period_bytes_ < kShortestPeriod + 8 * learned_) return;
    // What stayed unused for a whole period was not needed, give or take the base.
    learned_ = subtract_or_zero(std::min(learned_, most_learned(live)),
                                subtract_or_zero(least_kept_, base()) / 2);
    released_ /= 2;
    period_bytes_ = 0;
    least_kept_ = SIZE_MAX;
  }

  void forget() { *this = {}; }

 private:
  static constexpr size_t kMostAbovePeak = 8 * MiB;
  static constexpr size_t kShortestPeriod = 96 * MiB;

  // Each further thread pins some memory of its own, which comes out of the process's bound, up to
  // half of it. The shards divide the rest.
  static size_t share_of(size_t bound) {
    const size_t further_threads = std::clamp<size_t>(thread_count, 1, 8) - 1;
    return (bound - bound / 14 * further_threads) / shard::count();
  }

  // What experience may add, even for a heap that has been freed entirely.
  static size_t most_learned(size_t live) {
    return std::max({share_of(56 * MiB), 8 * MiB, live / 2});
  }

  // Threads that each swing once may do so one after another, which says little of what is to
  // come. So it takes a thread that comes back for more, or many swings.
  bool is_repeating() const {
    const size_t swing = std::min(peak_live_ * shard::count(), 128 * MiB);
    return taken_by_thread_ > swing + swing / 4 || taken_ > 16 * swing;
  }

  NZ_THREAD_LOCAL static inline size_t taken_by_thread_ = 0;

  size_t taken_ = 0;
  size_t learned_ = 0;
  size_t peak_live_ = 0;
  size_t released_ = 0;
  size_t fresh_streak_ = 0;
  size_t period_bytes_ = 0;
  size_t least_kept_ = 0;
};

}  // namespace nz
