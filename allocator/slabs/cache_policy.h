#pragma once

#include "slabs/magazine.h"
#include "support/options.h"
#include "support/thread_count.h"

namespace nz {

// Decides how much one thread's cache may hold, from what the thread has been doing.
class CachePolicy {
 public:
  // Ordered by how little they cache.
  enum class Mode : uint8_t {
    kBalanced,
    // It mostly frees, and nobody wants the blocks.
    kShedding,
    // Its frees are the last blocks of their slabs, so each one cached would pin a slab.
    kDraining,
  };

  Mode mode() const { return mode_; }

  // The limit of a list that keeps running dry. Long lists pin many slabs, so few threads get them.
  size_t most_on_miss(SizeClass size_class) const {
    const size_t longest = std::clamp<size_t>(budget(thread_count) / (4 * KiB), 256, 2048);
    return std::min(512 * KiB / class_size(size_class), longest);
  }

  // The limit of a list that only overflows: enough to move blocks in batches.
  size_t most_on_overflow(SizeClass size_class) const {
    const size_t size = class_size(size_class);
    if (mode_ == Mode::kDraining) return 0;
    if (mode_ == Mode::kShedding) return std::min<size_t>(16 * KiB / size, 64);
    // Each chain that changes threads drags a few cache lines with it.
    if (exchanged_bytes_ > kChanceExchange) return most_on_miss(size_class);
    return std::min<size_t>(128 * KiB / size, 256);
  }

  // For all lists together. Few threads get a head start; many must earn theirs by being busy.
  size_t budget(size_t threads) const {
    if (options.space_efficient) return 128 * KiB;
    threads = std::max<size_t>(threads, 1);
    const size_t head_start = 32 * KiB + (2 * MiB + kMostBudget / threads) / threads;
    const size_t share = std::max(64 * MiB / threads, kLeastShare) + borrowed_;
    return std::min({head_start + earned(), share, kMostBudget});
  }
  // Larger, since the runs that are cached are those that the program barely touches.
  size_t run_budget(size_t threads) const {
    const size_t share = std::max(48 * MiB / std::max<size_t>(threads, 1), 1 * MiB);
    return std::min(3 * budget(threads), share + 3 * borrowed_);
  }

  // The budget was too small. The first few threads that earn more than their share may borrow it,
  // for good, so that idle threads do not hold back busy ones.
  void note_denial() {
    if (kLeastShare + borrowed_ >= std::min(earned(), kMostBudget)) return;
    size_t lent = lent_to_all_.load(std::memory_order_relaxed);
    if (lent < kMostLent &&
        lent_to_all_.compare_exchange_weak(lent, lent + MiB, std::memory_order_relaxed)) {
      borrowed_ += MiB;
    }
  }

  void note_event() { ++events_; }
  // Blocks that overflowed were wanted again, the surest sign that a longer list would pay.
  void note_reuse() { events_ += 16; }
  void note_trip_to_page_heap() {
    events_ += 4;
    shed_bytes_ = subtract_or_zero(shed_bytes_, 4 * kRunWeight);
    update_mode();
  }

  void note_fetch(size_t bytes) {
    fetched_bytes_ += bytes;
    note_demand(bytes);
  }
  // It has freed a chain of another magazine's.
  void note_foreign(size_t bytes) { foreign_bytes_ += bytes; }
  bool is_consumer() const { return foreign_bytes_ > fetched_bytes_; }

  // A chain went to another thread, or came from one and was too long.
  void note_exchange(size_t bytes) {
    exchanged_bytes_ += bytes;
    note_demand(bytes);
  }

  void note_return(const Returned& returned) {
    shed_bytes_ =
        std::min(shed_bytes_ + returned.block_bytes + returned.runs * kRunWeight, 2 * kShedding);
    // Frees in address order empty as many bytes as they return; scattered last ones, far more.
    pinned_bytes_ = std::min(
        subtract_or_zero(pinned_bytes_ + returned.emptied_slab_bytes, 4 * returned.block_bytes),
        2 * kDraining);
    update_mode();
  }

 private:
  static constexpr size_t kLeastShare = 2 * MiB;
  static constexpr size_t kMostBudget = 16 * MiB;
  static constexpr size_t kMostLent = 32 * MiB;
  // Threads that merely share a magazine pass this much between them.
  static constexpr size_t kChanceExchange = 4 * MiB;
  static constexpr size_t kShedding = 2 * MiB;
  static constexpr size_t kDraining = 1 * MiB;
  // Whatever its size: freeing one large buffer is no mass free, but freeing dozens is.
  static constexpr size_t kRunWeight = 64 * KiB;

  // Slowly at first: a thread that touches many sizes once has a few thousand events.
  size_t earned() const {
    return 64 * events_ + 448 * subtract_or_zero(events_, 8192) +
           subtract_or_zero(exchanged_bytes_, kChanceExchange) / 16;
  }

  // Blocks were wanted, by this thread or by one that it feeds.
  void note_demand(size_t bytes) {
    shed_bytes_ = subtract_or_zero(shed_bytes_, 4 * bytes);
    pinned_bytes_ = subtract_or_zero(pinned_bytes_, 16 * KiB + bytes);
    update_mode();
  }

  void update_mode() {
    if (pinned_bytes_ > (mode_ == Mode::kDraining ? 0 : kDraining)) {
      mode_ = Mode::kDraining;
    } else {
      const bool shedding = shed_bytes_ > (mode_ == Mode::kBalanced ? kShedding : 0);
      mode_ = shedding ? Mode::kShedding : Mode::kBalanced;
    }
  }

  NZ_HIDDEN static constinit inline std::atomic<size_t> lent_to_all_{0};

  size_t events_ = 0;
  size_t borrowed_ = 0;
  size_t fetched_bytes_ = 0;
  size_t foreign_bytes_ = 0;
  size_t exchanged_bytes_ = 0;
  size_t shed_bytes_ = 0;
  size_t pinned_bytes_ = 0;
  Mode mode_ = Mode::kBalanced;
};

}  // namespace nz
