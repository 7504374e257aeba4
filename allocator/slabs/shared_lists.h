#pragma once

#include "slabs/size_classes.h"
#include "support/lock_free_stack.h"

namespace nz {

// A magazine's lock-free LIFO free lists, one for each class, which move whole batches between
// threads. A batch is an array in this record, which lasts as long as its zone, and its blocks are
// out of their slabs; so no reader touches a slab, let alone a released one.
//
// Zeroed memory is a valid empty SharedLists. That leaves batches untouched until they are used.
class SharedLists {
 public:
  static constexpr size_t kBatchCapacity = 127;

  // False if that would make the lists hold more than `most_bytes`, or more batches than they have.
  bool push(SizeClass size_class, void* const* blocks, size_t count, size_t most_bytes);
  // Stores up to `wanted` blocks just below `end`, from one batch, and returns how many.
  size_t pop(SizeClass size_class, void** end, size_t wanted);

  bool empty() const { return bytes_.load(std::memory_order_relaxed) == 0; }
  // Exact while other threads are quiet.
  size_t count(SizeClass size_class) const;

 private:
  using Stack = LockFreeStack<>;
  static constexpr size_t kBatchCount = 256;

  struct Batch {
    Relaxed<size_t> count;
    void* blocks[kBatchCapacity];
  };

  Stack::Index spare_batch();

  std::atomic<size_t> bytes_;
  Stack spares_;
  std::atomic<Stack::Index> batches_ever_used_;
  Stack lists_[kClassCount];
  Stack::Link links_[kBatchCount];
  Batch batches_[kBatchCount];
};

}  // namespace nz
