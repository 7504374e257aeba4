#pragma once

#include "slabs/chain.h"
#include "slabs/size_classes.h"
#include "support/lock_free_stack.h"

namespace nz {

// A magazine's lock-free LIFO free lists, one for each class, which move whole chains between
// threads. Their nodes lie in this record, which lasts as long as its zone, and a chain is read
// only by the thread that has won it; so no reader touches a block, let alone one of a released
// slab.
//
// Zeroed memory is a valid empty SharedLists. That leaves nodes untouched until they are used.
class SharedLists {
 public:
  // False if that would make the lists hold more than `most_bytes`, or more chains than they can.
  bool push(SizeClass size_class, Chain chain, size_t most_bytes);
  Chain pop(SizeClass size_class);

  bool empty() const { return bytes_.load(std::memory_order_relaxed) == 0; }
  // Exact while other threads are quiet.
  size_t count(SizeClass size_class) const;

 private:
  using Stack = LockFreeStack<>;
  static constexpr size_t kNodeCount = 8192;

  struct Node {
    void* head;
    Relaxed<size_t> count;
  };

  Stack::Index spare_node();

  std::atomic<size_t> bytes_;
  Stack spares_;
  std::atomic<Stack::Index> nodes_ever_used_;
  Stack lists_[kClassCount];
  Stack::Link links_[kNodeCount];
  Node nodes_[kNodeCount];
};

}  // namespace nz
