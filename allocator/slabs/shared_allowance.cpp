#include "slabs/shared_allowance.h"

#include "slabs/heap.h"
#include "support/options.h"

namespace nz {
namespace {

// For all magazines together.
constexpr size_t kMostLearned = 56 * MiB;
constinit std::atomic<size_t> learned_by_all{0};

size_t base() {
  return options.space_efficient ? 128 * KiB : std::max(16 * MiB / Heap::magazine_count(), 1 * MiB);
}

}  // namespace

size_t SharedAllowance::bytes() const {
  return base() + (options.space_efficient ? 0 : learned_.load(std::memory_order_relaxed));
}

bool SharedAllowance::admit_scattered(size_t bytes) {
  if (scattered_ + bytes > base()) return false;
  scattered_ += bytes;
  return true;
}

void SharedAllowance::note_overflow(size_t bytes) {
  refused_ = std::min(refused_ + bytes, kMostLearned);
}

void SharedAllowance::note_miss(size_t missed) {
  const size_t bytes = std::min<size_t>(missed, refused_);
  if (bytes == 0 || learned_by_all.load(std::memory_order_relaxed) >= kMostLearned) return;
  refused_ = subtract_or_zero(refused_, bytes);
  // With some to spare, since one swing is seldom just like the last.
  learned_by_all.fetch_add(2 * bytes, std::memory_order_relaxed);
  learned_.fetch_add(2 * bytes, std::memory_order_relaxed);
}

void SharedAllowance::forget(size_t bytes) {
  refused_ = subtract_or_zero(refused_, bytes);
  size_t learned = learned_.load(std::memory_order_relaxed);
  while (learned != 0 && !learned_.compare_exchange_weak(learned, subtract_or_zero(learned, bytes),
                                                         std::memory_order_relaxed)) {
  }
  if (learned != 0) learned_by_all.fetch_sub(std::min(learned, bytes), std::memory_order_relaxed);
}

}  // namespace nz
