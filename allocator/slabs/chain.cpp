#include "slabs/chain.h"

#include "support/report.h"

namespace nz {

Chain ChainBuilder::finish() {
  if (damaged_ != nullptr) abort_on(fault::kWriteAfterFree, damaged_);
  free_mark::set(last_, kEndOfChain);
  return {free_mark::link_of(before_first_), count_};
}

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

Chain split(Chain& chain, size_t count) {
  const Chain front{chain.head, count};
  for (void* block = chain.head;; block = chain.head) {
    if (!free_mark::is_set(block)) abort_on(fault::kWriteAfterFree, block);
    chain = {free_mark::link_of(block), chain.count - 1};
    if (--count != 0) continue;
    free_mark::set(block, kEndOfChain);
    return front;
  }
}

}  // namespace nz
