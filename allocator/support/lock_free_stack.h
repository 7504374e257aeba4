#pragma once

#include <atomic>
#include <cstdint>

namespace nz {

// A lock-free LIFO of indices into an array of links that outlives it; index 0 means none.
//
// ABA: the head carries a 48-bit count of its changes, so a pop that read a stale link fails its
// exchange. Release under a reader: a pop reads only the links, never the memory that an index
// stands for. tests/unit/interleavings_test.cpp runs this code, with its own `Atomic`, through
// every schedule of a few threads.
template <template <typename> class Atomic = std::atomic, uint64_t kChange = 1 << 16>
class LockFreeStack {
 public:
  using Index = uint16_t;
  using Link = Atomic<Index>;

  bool empty() const { return top(head_.load(std::memory_order_relaxed)) == 0; }

  // Release: what the caller wrote for `index` is visible to the thread that pops it.
  void push(Link* links, Index index) {
    uint64_t head = head_.load(std::memory_order_relaxed);
    do {
      links[index].store(top(head), std::memory_order_relaxed);
    } while (!head_.compare_exchange_weak(head, successor(head, index), std::memory_order_release,
                                          std::memory_order_relaxed));
  }

  Index pop(Link* links) {
    uint64_t head = head_.load(std::memory_order_acquire);
    while (top(head) != 0) {
      const Index next = links[top(head)].load(std::memory_order_relaxed);
      if (head_.compare_exchange_weak(head, successor(head, next), std::memory_order_acquire,
                                      std::memory_order_acquire)) {
        break;
      }
    }
    return top(head);
  }

  // For walks while other threads are quiet.
  Index peek() const { return top(head_.load(std::memory_order_acquire)); }

 private:
  static Index top(uint64_t head) { return static_cast<Index>(head); }
  static uint64_t successor(uint64_t head, Index index) {
    return head - top(head) + kChange + index;
  }

  Atomic<uint64_t> head_{0};
};

}  // namespace nz
