#pragma once

#include "pages/geometry.h"
#include "slabs/fill_history.h"
#include "slabs/size_classes.h"

namespace nz {

class Magazine;

// From this size a block is a mapping of its own, unless the program has forbidden that through
// mallopt. glibc's is too, so programs count on its end to undo mprotect, mlock and the like.
constexpr size_t kSmallestHugeBlock = 32 * MiB + kPageSize;
NZ_HIDDEN inline constinit Relaxed<bool> huge_blocks_are_mapped = true;

struct RunRequest {
  size_t size;
  size_t alignment = kQuantum;  // as the program asked; a run starts on a page in any case
  // A run of a class may be cached; any other only as a thread's spare.
  SizeClass size_class = kNoClass;
  // It replaces a smaller block that has been outgrown.
  bool growing = false;
  bool zeroed = false;
  bool guarded = false;
};

// One block that has its pages to itself.
struct Run {
  enum class Source : uint8_t { kPageHeap, kMapping, kGuardedMapping };
  enum class Purge : uint8_t { kForbidden, kAllowed, kDone };

  // Null when memory has run out.
  static Run* create(Magazine& magazine, const RunRequest& request);
  // Returns whether memory went back to the kernel.
  bool destroy();
  // Without copying, though a mapping may move. False leaves it as it was.
  bool resize(size_t new_size);
  NZ_INLINE void* hand_out(size_t wanted) {
    is_free = false;
    is_zero = false;
    size = align_up(wanted, kPageSize);
    return block();
  }
  // For a block that need not be zero, once it is handed out.
  void watch_for_clearing();
  // Tells the fill history of it, if it began as fresh pages.
  void observe_fill();
  // Beside the cost of filling a block a trip to the page heap is nothing, and there any size can
  // reuse its warm pages.
  NZ_INLINE bool is_worth_caching() const {
    return size_class != kNoClass && !began_fresh && !fill_history::is_usually_filled(size);
  }
  NZ_INLINE bool is_reusable() const {
    return source == Source::kPageHeap && !began_fresh && purge == Purge::kForbidden;
  }
  // Makes the first `bytes` zero.
  void clear(size_t bytes);

  // Whether a mapping of its own began here and is gone, for naming a double free.
  static bool was_freed_at(uintptr_t address);

  void* block() const { return pointer_to(pages.start); }

  Run* next = nullptr;
  Run* previous = nullptr;
  Run* next_cached = nullptr;
  Magazine* magazine = nullptr;
  Range pages;
  size_t size = 0;  // what the program may use
  uint8_t size_class = kNoClass;
  Source source = Source::kPageHeap;
  Relaxed<bool> is_free;  // in a cache
  bool is_zero = false;
  bool began_fresh = false;  // and the fill history has not seen it yet
  bool has_tripwire = false;
  Purge purge = Purge::kForbidden;
  bool is_tracked = false;  // by the diagnostics

 private:
  bool acquire_pages(const RunRequest& request);
  bool map_pages(const RunRequest& request, bool dense);
  bool release_pages();
  bool extend(size_t bytes);
  bool remap(size_t bytes);
};

}  // namespace nz
