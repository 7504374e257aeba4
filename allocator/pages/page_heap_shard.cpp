#include "pages/page_heap_shard.h"

#include "os/memory.h"
#include "pages/huge_page_advice.h"
#include "pages/page_map.h"
#include "pages/window.h"
#include "support/options.h"

namespace nz::page_heap {
namespace {

using enum Residency;

// A smaller heap gains less from a huge page than clearing one costs.
constexpr size_t kSmallestHeapForHugePages = 2 * MiB;
constexpr size_t kLargestNurseryRequest = 1 * MiB;
constexpr size_t kSpaceEfficientAllowance = 512 * KiB;

// From the chunks that `range` covers only in part.
void withdraw_around(Range range, Range chunks) {
  if (chunks.bytes == 0) return huge_page_advice::withdraw(range);
  if (range.start < chunks.start) huge_page_advice::withdraw({range.start, 1});
  if (range.end() > chunks.end()) huge_page_advice::withdraw({chunks.end(), 1});
}

}  // namespace

Pages Shard::allocate(const Request& request) {
  if (!spans_.prepare()) return {};
  const bool dense = wants_huge_pages(request.density, request.bytes);
  Pages pages = take_dirty(request);
  if (pages.start == 0 && dense) pages = take_huge_pages(request);
  if (pages.start == 0) pages = take_clean(request);
  if (pages.start == 0) return {};
  used_ += request.bytes;
  if (allowance_.has_outgrown_kept_memory())
    release_down_to(std::max<size_t>(least_allowance, Allowance::base()));
  return pages;
}

bool Shard::allocate_at(Range range, Density density) {
  if (!spans_.prepare() || !make_free(range)) return false;
  claim(spans_.at(range.start), range, density);
  used_ += range.bytes;
  return true;
}

bool Shard::free(Range range) {
  used_ -= range.bytes;
  allowance_.note_free(range.bytes, used_);
  add_free(range, kDirty, false);
  const size_t allowed =
      std::max<size_t>(least_allowance, options.space_efficient ? kSpaceEfficientAllowance
                                                                : allowance_.bytes(used_));
  if (spans_.bytes(kDirty) <= allowed) return false;
  // Well below the allowance, so that releases are few and large.
  const size_t released = release_down_to(allowed - allowed / 4);
  allowance_.note_release(released, used_);
  return true;
}

void Shard::release_all() {
  retire_nursery();
  release_down_to(0);
  allowance_.forget();
}

void Shard::unmap_all() {
  while (FreeSpan* span = spans_.find(kClean, kChunkSize, kChunkSize)) {
    if (!unmap_chunks_of(span)) break;
  }
}

Statistics Shard::statistics() const {
  return {used_, spans_.bytes(kDirty) + nursery_.bytes, spans_.bytes(kClean)};
}

size_t Shard::resident_free_bytes() const {
  size_t bytes = os::resident_bytes(nursery_);
  spans_.for_each(kDirty, [&](Range range) { bytes += os::resident_bytes(range); });
  return bytes;
}

bool Shard::wants_huge_pages(Density density, size_t bytes) const {
  return density == Density::kDense && used_ + bytes > kSmallestHeapForHugePages &&
         !options.space_efficient;
}

void Shard::add_free(Range range, Residency residency, bool zeroed) {
  if (spans_.add(range, residency, zeroed) != nullptr) return;
  // With no memory for a record the addresses are lost, but the pages need not be.
  huge_page_advice::withdraw(range);
  os::release(range);
}

Pages Shard::claim(FreeSpan* span, Range range, Density density) {
  const FreeSpans::Claim claimed = spans_.claim(span, range);
  allowance_.note_allocation(range.bytes, claimed.clean_bytes, spans_.bytes(kDirty), used_);
  const bool dense = wants_huge_pages(density, range.bytes);
  const bool fresh = claimed.clean_bytes != 0;
  const size_t rest = dense && fresh ? warm_rest_of_chunk(range) : 0;
  const Range chunks = dense ? inner({range.start, range.bytes + rest}, kChunkSize) : Range{};
  // Pages that are resident already are left for khugepaged to gather.
  if (chunks.bytes != 0) huge_page_advice::advise(chunks);
  if (fresh) withdraw_around(range, chunks);
  return {range.start, claimed.zeroed};
}

// If `range` begins a chunk and the rest of that is clean, the chunk can be one huge page, whose
// rest then counts as dirty. Returns the length of that rest.
size_t Shard::warm_rest_of_chunk(Range range) {
  const Range rest{range.end(), align_up(range.end(), kChunkSize) - range.end()};
  FreeSpan* span = spans_.at(rest.start);
  if (rest.bytes == 0 || align_down(rest.start, kChunkSize) < range.start || span == nullptr ||
      span->residency != kClean || span->range.bytes < rest.bytes || !spans_.prepare()) {
    return 0;
  }
  add_free(rest, kDirty, spans_.claim(span, rest).zeroed);
  return rest.bytes;
}

Pages Shard::claim_front(FreeSpan* span, const Request& request) {
  return claim(span, {align_up(span->range.start, request.alignment), request.bytes},
               request.density);
}

FreeSpan* Shard::find_with_room(Residency residency, const Request& request) const {
  FreeSpan* roomy = request.room == 0
                        ? nullptr
                        : spans_.find(residency, request.bytes + request.room, request.alignment);
  return roomy ? roomy : spans_.find(residency, request.bytes, request.alignment);
}

Pages Shard::take_dirty(const Request& request) {
  if (FreeSpan* span = find_with_room(kDirty, request)) return claim_front(span, request);
  if (request.bytes <= kLargestNurseryRequest) return {};
  // A large request may still be mostly resident, if it can run on into clean memory.
  FreeSpan* span = spans_.largest(kDirty);
  if (span == nullptr) return {};
  const uintptr_t start = align_up(span->range.start, request.alignment);
  if (start + request.bytes / 4 > span->range.end()) return {};
  if (!make_free({span->range.start, start + request.bytes - span->range.start})) return {};
  return claim_front(span, request);
}

Pages Shard::take_clean(const Request& request) {
  FreeSpan* span = find_with_room(kClean, request);
  if (span == nullptr) span = grow(request.bytes + subtract_or_zero(request.alignment, kChunkSize));
  return span ? claim_front(span, request) : Pages{};
}

Pages Shard::take_huge_pages(const Request& request) {
  if (request.bytes + request.alignment + request.room > kLargestNurseryRequest + kGranuleSize) {
    return take_clean(
        {request.bytes, std::max(request.alignment, kChunkSize), Density::kDense, request.room});
  }
  const auto start = [&] { return align_up(nursery_.start, request.alignment); };
  if (start() + request.bytes > nursery_.end() && !refill_nursery()) return {};
  const Range skipped{nursery_.start, start() - nursery_.start};
  const Range taken{start(), request.bytes};
  nursery_ = {taken.end(), nursery_.end() - taken.end()};
  if (skipped.bytes != 0) add_free(skipped, kDirty, false);
  return {taken.start, nursery_is_zeroed_};
}

// Small dense requests share a huge page, the nursery. Sparse ones stay out of it, or a few
// slabs among many barely touched blocks would make them all resident.
bool Shard::refill_nursery() {
  FreeSpan* span = spans_.find(kClean, kChunkSize, kChunkSize);
  // When gaps are much of the heap, fill them instead: addresses are finite too.
  if (span == nullptr && spans_.bytes(kClean) > 8 * MiB + used_ / 2) return false;
  if (span == nullptr) span = grow(kChunkSize);
  if (span == nullptr) return false;
  const Pages chunk = claim_front(span, {kChunkSize, kChunkSize, Density::kDense});
  if (chunk.start != nursery_.end()) {
    retire_nursery();
    nursery_.start = chunk.start;
    nursery_is_zeroed_ = true;
  }
  nursery_.bytes += kChunkSize;
  nursery_is_zeroed_ &= chunk.zeroed;
  return true;
}

void Shard::retire_nursery() {
  if (nursery_.bytes != 0) add_free(nursery_, kDirty, false);
  nursery_ = {};
}

FreeSpan* Shard::grow(size_t at_least) {
  const size_t bytes = align_up(at_least, kChunkSize);
  const uintptr_t start = window::map_chunks(bytes);
  return start != 0 ? add_mapped({start, bytes}) : nullptr;
}

FreeSpan* Shard::add_mapped(Range chunks) {
  page_map::set_shard(chunks, spans_.shard);
  return spans_.add(chunks, kClean, true);
}

// True if `range` is all free, or is once the heap has been extended.
bool Shard::make_free(Range range) {
  const uintptr_t end = spans_.end_of_free(range.start, range.end());
  if (end >= range.end()) return true;
  const Range chunks{end, align_up(range.end(), kChunkSize) - end};
  return end % kChunkSize == 0 && window::map_chunks_at(chunks) && add_mapped(chunks) != nullptr;
}

// Whole chunks first, which breaks no huge page; and from the smallest span that has one, since a
// large span can serve any request.
size_t Shard::release_down_to(size_t target) {
  size_t released = 0;
  // Bounded, since other threads may go on freeing while the lock is dropped.
  const size_t most = subtract_or_zero(spans_.bytes(kDirty), target);
  while (released < most && spans_.bytes(kDirty) > target) {
    FreeSpan* span = spans_.find(kDirty, kChunkSize, kChunkSize);
    if (span == nullptr) span = spans_.largest(kDirty);
    const Range chunks = inner(span->range, kChunkSize);
    Range range = span->range;
    if (chunks.bytes != 0 && target != 0 && spans_.prepare()) {
      const size_t bytes = std::min(chunks.bytes, align_up(most - released, kChunkSize));
      range = {chunks.end() - bytes, bytes};
    }
    release(span, range);
    released += range.bytes;
  }
  return released;
}

void Shard::release(FreeSpan* span, Range range) {
  spans_.claim(span, range);
  withdraw_around(range, inner(range, kChunkSize));
  lock.unlock();
  const bool zeroed = os::release(range);
  lock.lock();
  FreeSpan* clean = spans_.add(range, kClean, zeroed);
  // Addresses count against ulimit -v. The share of the heap bounds the number of holes.
  if (clean != nullptr && clean->range.bytes >= std::max(16 * MiB, used_ / 256)) {
    unmap_chunks_of(clean);
  }
}

bool Shard::unmap_chunks_of(FreeSpan* span) {
  const Range chunks = inner(span->range, kChunkSize);
  if (!spans_.prepare() && chunks.bytes != span->range.bytes) return false;
  const bool zeroed = spans_.claim(span, chunks).zeroed;
  huge_page_advice::forget(chunks);
  if (window::unmap_chunks(chunks)) return true;
  add_free(chunks, kClean, zeroed);
  return false;
}

}  // namespace nz::page_heap
