#pragma once

#include "pages/allowance.h"
#include "pages/free_spans.h"
#include "pages/page_heap.h"

namespace nz::page_heap {

// Each shard keeps at least this much free memory.
NZ_HIDDEN inline constinit Relaxed<size_t> least_allowance;

// Whole chunks of the heap, and the free pages in them. Every call needs `lock`, which those that
// release memory drop meanwhile.
//
// Invariant: a chunk that is advised for huge pages has no clean page, or only clean pages.
class alignas(64) Shard {
 public:
  // Before it maps anything.
  void set_number(size_t number) { spans_.shard = number; }

  Pages allocate(const Request& request);
  bool allocate_at(Range range, Density density);
  bool free(Range range);
  void release_all();
  void unmap_all();
  Statistics statistics() const;
  size_t resident_free_bytes() const;

  Lock lock;
  shard::Crowding crowding;

 private:
  bool wants_huge_pages(Density density, size_t bytes) const;
  void add_free(Range range, Residency residency, bool zeroed);
  Pages claim(FreeSpan* span, Range range, Density density);
  size_t warm_rest_of_chunk(Range range);
  Pages claim_front(FreeSpan* span, const Request& request);
  FreeSpan* find_with_room(Residency residency, const Request& request) const;
  Pages take_dirty(const Request& request);
  Pages take_clean(const Request& request);
  Pages take_huge_pages(const Request& request);
  bool refill_nursery();
  void retire_nursery();
  FreeSpan* grow(size_t at_least);
  FreeSpan* add_mapped(Range chunks);
  bool make_free(Range range);
  size_t release_down_to(size_t target);
  void release(FreeSpan* span, Range range);
  bool unmap_chunks_of(FreeSpan* span);

  size_t used_ = 0;
  Range nursery_;
  bool nursery_is_zeroed_ = false;
  Allowance allowance_;
  FreeSpans spans_;
};

}  // namespace nz::page_heap
