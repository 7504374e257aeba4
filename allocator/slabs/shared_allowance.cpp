#include "slabs/shared_allowance.h"

#include "slabs/heap.h"
#include "support/options.h"

namespace nz {
namespace {

// For all magazines together.
constexpr size_t kMostLearned = 32 * MiB;
constinit std::atomic<size_t> learned_by_all{0};

bool is_in_order(Chain chain, size_t block_size) {
  constexpr size_t kLinksToFollow = 4;
  size_t near = 0;
  const void* block = chain.head;
  for (size_t link = 0; link < kLinksToFollow && free_mark::is_set(block); ++link) {
    const void* next = free_mark::link_of(block);
    near += address_of(next) - address_of(block) + 4 * block_size <= 8 * block_size;
    block = next;
  }
  return near >= kLinksToFollow / 2;
}

}  // namespace

size_t SharedAllowance::bytes_for(Chain chain, size_t block_size) const {
  if (options.space_efficient) return 128 * KiB;
  const size_t learned = learned_.load(std::memory_order_relaxed);
  const size_t base = std::max(16 * MiB / Heap::magazine_count(), 1 * MiB);
  return learned != 0 && is_in_order(chain, block_size) ? base + learned : base;
}

void SharedAllowance::note_overflow(Chain chain, size_t block_size) {
  overflowed_in_order_ = is_in_order(chain, block_size);
}

void SharedAllowance::note_miss(size_t bytes) {
  if (!overflowed_in_order_ || learned_by_all.load(std::memory_order_relaxed) >= kMostLearned)
    return;
  learned_by_all.fetch_add(2 * bytes, std::memory_order_relaxed);
  learned_.fetch_add(2 * bytes, std::memory_order_relaxed);
}

void SharedAllowance::forget() {
  overflowed_in_order_ = false;
  if (learned_.load(std::memory_order_relaxed) == 0) return;
  learned_by_all.fetch_sub(learned_.exchange(0, std::memory_order_relaxed),
                           std::memory_order_relaxed);
}

}  // namespace nz
