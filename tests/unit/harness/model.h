// Makes every kind of call, and holds each result against what it knows of the live blocks: their
// places, sizes, owners and contents. It aborts at the first difference.
#pragma once

#include <malloc/malloc.h>

#include <array>
#include <atomic>
#include <functional>
#include <vector>

#include "harness/contents.h"
#include "harness/range_set.h"

namespace whitebox {

// Gives a number below its argument, from a seeded generator or from a fuzzer's input.
using Choose = std::function<size_t(size_t bound)>;
Choose seeded_choices(uint64_t seed);

struct LiveBlock {
  Contents contents;
  malloc_zone_t* zone = nullptr;  // null for libc's calls
};

// What the models of several threads share. The last model must be gone before it goes.
class Exchange {
 public:
  Exchange();
  ~Exchange();

  malloc_zone_t* zone() const { return zone_; }
  // Leaves `block` in a box, and returns what another thread left there, if anything.
  LiveBlock swap(size_t box, const LiveBlock& block);

  static constexpr size_t kBoxes = 256;

 private:
  malloc_zone_t* zone_;
  std::array<std::atomic<LiveBlock*>, kBoxes> boxes_{};
};

// One thread's blocks. A call may fail only once the fake kernel has refused something.
class Model {
 public:
  explicit Model(Choose choose, Exchange* exchange = nullptr);
  // Checks and frees whatever is live.
  ~Model();

  void run(size_t steps);
  void check_all() const;
  size_t failures() const { return failures_; }

  // Steps that a test may ask for by name.
  void allocate(size_t size);
  void reallocate_newest(size_t size);
  void free_newest();

 private:
  enum class Call : uint8_t { kMalloc, kCalloc, kMemalign, kValloc };

  void step();
  size_t any_size();
  malloc_zone_t* any_zone();
  void pick_as_newest();
  void allocate(Call call, malloc_zone_t* zone, size_t size);
  void allocate_batch();
  void free_batch();
  void burst();
  void thin_out();
  void hand_over();
  void ask_too_much();
  void destroy_own_zone();
  void accept(void* block, size_t size, malloc_zone_t* zone);
  void note_failure();
  void remember(const LiveBlock& block);
  LiveBlock forget_newest();

  Choose choose_;
  Exchange* exchange_;
  malloc_zone_t* own_zone_ = nullptr;
  std::vector<LiveBlock> live_;
  RangeSet occupied_;
  size_t live_bytes_ = 0;
  size_t failures_ = 0;
  uint64_t next_seed_;
};

// With no model alive: the heap passes its own check, counts no block, and gives all pages back.
void verify_heap_is_empty();

}  // namespace whitebox
