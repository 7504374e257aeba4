#pragma once

#include "slabs/free_mark.h"

namespace nz {

// Every chain ends at this block, which never has the free mark. One test therefore serves both
// for an empty list and for a write after free.
NZ_HIDDEN inline constexpr uintptr_t kEndOfChain[2] = {};

// Free blocks of one class, linked through their marks.
struct Chain {
  bool empty() const { return count == 0; }

  void* head = const_cast<uintptr_t*>(kEndOfChain);
  size_t count = 0;
};

// Links free blocks in the order given. It checks each mark before it overwrites it.
class ChainBuilder {
 public:
  ChainBuilder() = default;
  ChainBuilder(const ChainBuilder&) = delete;

  // Adds `count` blocks that are linked already, from `first` to `last`.
  NZ_INLINE void append(void* first, void* last, size_t count) {
    if (!free_mark::is_set(last)) [[unlikely]] {
      damaged_ = last;
    }
    free_mark::set(last_, first);
    last_ = last;
    count_ += count;
  }
  NZ_INLINE void append(void* block) { append(block, block, 1); }

  size_t count() const { return count_; }
  // The caller holds no lock, since this aborts if a block was written to.
  Chain finish();

 private:
  uintptr_t before_first_[2] = {};
  void* last_ = before_first_;
  size_t count_ = 0;
  void* damaged_ = nullptr;
};

// A guess from its first few links.
bool is_in_order(Chain chain, size_t block_size);

// Removes the first `count` blocks of `chain` and returns them.
Chain split(Chain& chain, size_t count);

}  // namespace nz
