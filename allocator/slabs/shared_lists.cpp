#include "slabs/shared_lists.h"

namespace nz {

SharedLists::Stack::Index SharedLists::spare_node() {
  if (const Stack::Index index = spares_.pop(links_)) return index;
  Stack::Index used = nodes_ever_used_.load(std::memory_order_relaxed);
  while (used + 1U < kNodeCount) {
    if (nodes_ever_used_.compare_exchange_weak(used, used + 1, std::memory_order_relaxed)) {
      return used + 1;
    }
  }
  return 0;
}

bool SharedLists::push(SizeClass size_class, Chain chain, size_t most_bytes) {
  const size_t bytes = chain.count * class_size(size_class);
  if (bytes_.load(std::memory_order_relaxed) + bytes > most_bytes) return false;
  const Stack::Index index = spare_node();
  if (index == 0) return false;
  nodes_[index].head = chain.head;
  nodes_[index].count = chain.count;
  bytes_.fetch_add(bytes, std::memory_order_relaxed);
  lists_[size_class].push(links_, index);
  return true;
}

Chain SharedLists::pop(SizeClass size_class) {
  const Stack::Index index = lists_[size_class].pop(links_);
  if (index == 0) return {};
  const Chain chain{nodes_[index].head, nodes_[index].count};
  bytes_.fetch_sub(chain.count * class_size(size_class), std::memory_order_relaxed);
  spares_.push(links_, index);
  return chain;
}

size_t SharedLists::count(SizeClass size_class) const {
  size_t blocks = 0;
  Stack::Index index = lists_[size_class].peek();
  // Bounded, since a list that changes meanwhile may seem to loop.
  for (size_t step = 0; index != 0 && step < kNodeCount; ++step) {
    blocks += nodes_[index].count;
    index = links_[index].load(std::memory_order_relaxed);
  }
  return blocks;
}

}  // namespace nz
