#include "slabs/run.h"

#include <cstring>
#include <utility>

#include "os/memory.h"
#include "pages/metadata.h"
#include "pages/page_heap.h"
#include "pages/page_map.h"
#include "slabs/fill_history.h"
#include "support/options.h"

namespace nz {
namespace {

using page_heap::Density;

constexpr size_t kSmallestToSample = 256 * KiB;

// Left in the page map where a mapping began. It starts nowhere, so no lookup takes it for a block.
constinit Run tombstone;

}  // namespace

Run* Run::create(Magazine& magazine, const RunRequest& request) {
  Run* run = metadata::create<Run>();
  if (run == nullptr) return nullptr;
  run->magazine = &magazine;
  run->size = align_up(request.size, kPageSize);
  run->size_class = request.size_class;
  if (!run->acquire_pages(request)) {
    metadata::destroy(run);
    return nullptr;
  }
  run->began_fresh = run->is_zero && run->size > kLargestSlabBlock;
  page_map::set_run(run->pages.start, run);
  return run;
}

bool Run::acquire_pages(const RunRequest& request) {
  pages.bytes = align_up(size, os::page_size());
  const Density density = fill_history::predict(pages.bytes);
  const bool huge = size + subtract_or_zero(request.alignment, kPageSize) >= kSmallestHugeBlock &&
                    huge_blocks_are_mapped;
  const bool wants_mapping = request.guarded || huge;
  // At an address-space limit the page heap may have room where the kernel has none.
  if (!wants_mapping || !map_pages(request, density == Density::kDense)) {
    const page_heap::Pages taken = page_heap::allocate(
        {pages.bytes, request.alignment, density, request.growing ? 8 * pages.bytes : 0});
    pages.start = taken.start;
    is_zero = taken.zeroed;
  }
  if (is_zero && density == Density::kDense) fill_history::spend(pages.bytes);
  return pages.start != 0;
}

bool Run::map_pages(const RunRequest& request, bool dense) {
  // The front guard is as long as the alignment, to keep it.
  const size_t front = request.guarded ? std::max(request.alignment, os::page_size()) : 0;
  const size_t back = request.guarded ? os::page_size() : 0;
  const size_t bytes = front + pages.bytes + back;
  // Half a chunk of small pages costs as much to fault in as a dozen huge ones. The end is not
  // rounded too: advice on the whole block would split the mapping, and mremap would refuse it.
  uintptr_t start =
      dense && !request.guarded ? os::map(bytes, std::max(request.alignment, kChunkSize)) : 0;
  if (start == 0) start = os::map(bytes, request.alignment);
  if (start == 0) return false;
  if (!page_map::cover({start + front, 1})) {
    os::unmap({start, bytes});
    return false;
  }
  pages.start = start + front;
  source = request.guarded ? Source::kGuardedMapping : Source::kMapping;
  size_class = kNoClass;
  is_zero = true;
  if (request.guarded) {
    if (front != back) os::unmap({start, front - back});
    os::forbid_access({pages.start - back, back});
    os::forbid_access({pages.end(), back});
  } else if (dense && !options.space_efficient) {
    os::advise_huge_pages(pages, true);
  } else if (request.zeroed || options.space_efficient) {
    // It may be a sparse table. Any other block follows the system's policy.
    os::advise_huge_pages(pages, false);
  }
  return true;
}

void Run::watch_for_clearing() {
  // A mapping is left all zero, as under any allocator, since programs get away with reading it.
  if (began_fresh && source == Source::kPageHeap)
    has_tripwire = fill_history::set_tripwire({pages.start, size});
}

void Run::observe_fill() {
  if (began_fresh && purge == Purge::kForbidden) {
    fill_history::observe({pages.start, size}, has_tripwire);
  }
  began_fresh = has_tripwire = false;
}

bool Run::destroy() {
  const bool released = release_pages();
  metadata::destroy(this);
  return released;
}

bool Run::release_pages() {
  if (source == Source::kPageHeap) {
    page_map::set_run(pages.start, nullptr);
    return page_heap::free(pages);
  }
  page_map::set_run(pages.start, &tombstone);
  const size_t guard = source == Source::kGuardedMapping ? os::page_size() : 0;
  // Unmapping fails if it would split a mapping when the process has too many.
  if (!os::unmap({pages.start - guard, pages.bytes + 2 * guard})) os::release(pages);
  return size >= kSmallestHugeBlock;
}

bool Run::was_freed_at(uintptr_t address) {
  return address % kPageSize == 0 && page_map::run_at(address) == &tombstone;
}

bool Run::resize(size_t new_size) {
  const size_t bytes = align_up(new_size, os::page_size());
  if (source == Source::kGuardedMapping) return false;
  if (source == Source::kMapping) {
    if (new_size < kLargestCachedRun || !remap(bytes)) return false;
  } else if (bytes < pages.bytes) {
    page_heap::free({pages.start + bytes, pages.bytes - bytes});
  } else if (bytes > pages.bytes) {
    if (!extend(bytes)) return false;
  }
  pages.bytes = bytes;
  size = align_up(new_size, kPageSize);
  size_class = kNoClass;
  has_tripwire = false;
  return true;
}

// A filled block that cannot grow in place is copied into warm pages. A sparse one would be made
// resident by that, and a huge one copied again and again, so their pages move instead.
bool Run::extend(size_t bytes) {
  const bool large = pages.bytes >= kLargestCachedRun;
  const bool filled = large && fill_history::looks_filled({pages.start, size});
  const bool huge = bytes >= kSmallestHugeBlock && huge_blocks_are_mapped;
  const Range more{pages.end(), bytes - pages.bytes};
  if (!huge && page_heap::allocate_at(more, filled ? Density::kDense : Density::kSparse))
    return true;
  const Range old_pages = pages;
  if (!large || (filled && !huge) || !huge_blocks_are_mapped || !remap(bytes)) return false;
  source = Source::kMapping;
  if (filled && !options.space_efficient) os::advise_huge_pages({pages.start, bytes}, true);
  page_map::set_run(old_pages.start, nullptr);
  page_heap::free(old_pages);
  return true;
}

bool Run::remap(size_t bytes) {
  if (!page_map::reserve()) return false;
  // Before the old addresses can be anybody else's.
  page_map::set_run(pages.start, &tombstone);
  const uintptr_t start =
      source == Source::kMapping ? os::remap(pages, bytes) : os::move_out(pages, bytes);
  if (start != 0) pages.start = start;
  page_map::cover_reserved(pages.start);
  page_map::set_run(pages.start, this);
  return start != 0;
}

void Run::clear(size_t bytes) {
  if (is_zero) return;
  // If the last owner barely touched these pages, few are resident: drop those, touch none.
  if (bytes >= kSmallestToSample && fill_history::was_barely_touched(pages) &&
      page_heap::discard(pages)) {
    return;
  }
  memset(block(), 0, bytes);
}

}  // namespace nz
