// A list of blocks that is kept outside the heap, so that it neither moves nor pins what it lists.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "harness/check.h"

namespace blackbox {

enum class Order { kRandom, kOldestFirst, kNewestFirst };

class Blocks {
 public:
  explicit Blocks(size_t capacity) : capacity_(capacity) {
    void* table = mmap(nullptr, capacity * sizeof(void*), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(table != MAP_FAILED);
    blocks_ = static_cast<void**>(table);
  }
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  // Blocks that are still listed stay allocated.
  ~Blocks() { munmap(blocks_, capacity_ * sizeof(void*)); }

  void** begin() const { return blocks_; }
  void** end() const { return blocks_ + size_; }
  size_t size() const { return size_; }
  void*& operator[](size_t index) const { return blocks_[index]; }

  void add(void* block) {
    CHECK(size_ < capacity_);
    blocks_[size_++] = block;
  }

  void take(size_t count, size_t block_size) {
    for (size_t i = 0; i < count; ++i) add(touched_block(block_size));
  }

  void arrange(Order order) const {
    if (order == Order::kRandom) std::shuffle(begin(), end(), std::mt19937_64(size_));
    if (order == Order::kNewestFirst) std::reverse(begin(), end());
  }

  void free_all(Order order = Order::kOldestFirst) {
    arrange(order);
    for (void* block : *this) free(block);
    size_ = 0;
  }

 private:
  void** blocks_;
  size_t capacity_;
  size_t size_ = 0;
};

}  // namespace blackbox
