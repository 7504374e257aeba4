#include "slabs/chain.h"

#include "support/report.h"

namespace nz {

Chain ChainBuilder::finish() {
  if (damaged_ != nullptr) abort_on(fault::kWriteAfterFree, damaged_);
  free_mark::set(last_, kEndOfChain);
  return {free_mark::link_of(before_first_), count_};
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
