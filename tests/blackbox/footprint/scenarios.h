// Each scenario runs once in a process, under any allocator, and gives its figure in bytes.
#pragma once

#include <vector>

#include "harness/blocks.h"

namespace blackbox {

// Sizes run from 16 bytes to 1 MiB. Each doubling gets the same number of blocks, or of bytes.
enum class Mix { kEvenCounts, kEvenBytes };

struct MixedHeap {
  size_t bytes = 500 * kMiB;
  Mix mix = Mix::kEvenCounts;
  Order order = Order::kRandom;
  int cycles = 1;
  // Beyond one, each builds and frees its share and then stays parked.
  int threads = 1;
};

size_t small_program();

// These give the resident size one second after the last call.
size_t rest_after_mixed_heap(const MixedHeap& heap);
size_t rest_with_survivors(size_t bytes, size_t block_size, size_t one_in, Order order);
size_t rest_with_parked_threads(int threads, size_t bytes_per_size, size_t largest, bool at_once);
size_t rest_with_barely_touched(size_t stacks, size_t stack_size, size_t table_size,
                                bool huge_pages_always);

// These give the peak resident size, which includes eight bytes a block for the list of them.
size_t peak_of_sizes_in_turn(size_t bytes, const std::vector<size_t>& sizes, Order order);
size_t peak_of_handover(size_t bytes, size_t block_size, int takers, Order order);

// What is resident straight after malloc_trim. Parked threads have built a heap, and all of it but
// a few pinning blocks has been freed.
enum class Trimmer { kMainThread, kNewThread };
size_t after_trim(int threads, Trimmer trimmer);

// How much more is resident at the fullest moment of a long run's second half than of its first.
// Each phase replaces `bytes` of blocks with others of another size, on another number of threads.
size_t growth_of_long_run(size_t bytes, int phases);

}  // namespace blackbox
