#include "slabs/shared_lists.h"

#include <cstring>

namespace nz {

SharedLists::Stack::Index SharedLists::spare_batch() {
  if (const Stack::Index index = spares_.pop(links_)) return index;
  Stack::Index used = batches_ever_used_.load(std::memory_order_relaxed);
  while (used + 1U < kBatchCount) {
    if (batches_ever_used_.compare_exchange_weak(used, used + 1, std::memory_order_relaxed)) {
      return used + 1;
    }
  }
  return 0;
}

bool SharedLists::push(SizeClass size_class, void* const* blocks, size_t count, size_t most_bytes) {
  const size_t bytes = count * class_size(size_class);
  if (bytes_.load(std::memory_order_relaxed) + bytes > most_bytes) return false;
  const Stack::Index index = spare_batch();
  if (index == 0) return false;
  batches_[index].count = count;
  memcpy(batches_[index].blocks, blocks, count * sizeof *blocks);
  bytes_.fetch_add(bytes, std::memory_order_relaxed);
  lists_[size_class].push(links_, index);
  return true;
}

size_t SharedLists::pop(SizeClass size_class, void** end, size_t wanted) {
  const Stack::Index index = lists_[size_class].pop(links_);
  if (index == 0) return 0;
  Batch& batch = batches_[index];
  const size_t count = std::min<size_t>(wanted, batch.count);
  batch.count -= count;
  memcpy(end - count, batch.blocks + batch.count, count * sizeof *end);
  bytes_.fetch_sub(count * class_size(size_class), std::memory_order_relaxed);
  (batch.count == 0 ? spares_ : lists_[size_class]).push(links_, index);
  return count;
}

size_t SharedLists::count(SizeClass size_class) const {
  size_t blocks = 0;
  Stack::Index index = lists_[size_class].peek();
  // Bounded, since a list that changes meanwhile may seem to loop.
  for (size_t step = 0; index != 0 && step < kBatchCount; ++step) {
    blocks += batches_[index].count;
    index = links_[index].load(std::memory_order_relaxed);
  }
  return blocks;
}

}  // namespace nz
