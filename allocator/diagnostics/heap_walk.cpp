#include "diagnostics/heap_walk.h"

#include "slabs/threads.h"
#include "support/report.h"

namespace nz::diagnostics {

namespace {

const void* first_damaged_block(Chain chain) {
  for (; chain.count != 0; --chain.count, chain.head = free_mark::link_of(chain.head)) {
    if (!free_mark::is_set(chain.head)) return chain.head;
  }
  return nullptr;
}

// A shared chain can be read only by taking it. A sound one goes home, and a damaged one back.
const void* first_damaged_block(Magazine& magazine, SizeClass size_class) {
  Returned ignored;
  // No more than are there now, since other threads may keep adding.
  for (size_t left = magazine.shared_count(size_class); left != 0;) {
    const Chain chain = magazine.pop_shared(size_class);
    if (chain.empty()) break;
    left = subtract_or_zero(left, chain.count);
    if (const void* damaged = first_damaged_block(chain)) {
      magazine.push_shared(size_class, chain, magazine, ignored);
      return damaged;
    }
    Magazine::send_home(size_class, chain, ignored);
  }
  return nullptr;
}

}  // namespace

// Other threads' caches are theirs alone; their blocks are checked when they are next taken.
bool check_zone(Zone& zone) {
  bool sound = true;
  const auto expect = [&](bool holds, const char* fault, uintptr_t address) {
    if (!holds) warn("heap check: %s at %p", fault, pointer_to(address));
    sound &= holds;
  };
  const auto expect_none = [&](const void* damaged) {
    expect(damaged == nullptr, fault::kWriteAfterFree, address_of(damaged));
  };
  const ThreadCache* cache = zone.cache_of(threads::index);
  for (SizeClass size_class = 1; size_class < kSlabClassCount; ++size_class) {
    zone.for_each_magazine(
        [&](Magazine& magazine) { expect_none(first_damaged_block(magazine, size_class)); });
    if (cache == nullptr) continue;
    for (const Chain chain : cache->chains(size_class)) expect_none(first_damaged_block(chain));
  }
  for_each_slab_and_run(
      zone,
      [&](Slab& slab) {
        size_t out = 0;
        slab.for_each_block([&](void* block, bool is_home) {
          out += is_home ? 0 : 1;
          expect(!is_home || free_mark::is_set(block), fault::kWriteAfterFree, address_of(block));
        });
        const uintptr_t start = slab.range().start;
        expect(out == slab.blocks_out() && page_map::slab_at(start) == &slab, "damaged slab",
               start);
      },
      [&](Run& run) {
        expect(page_map::run_at(run.pages.start) == &run, "damaged run", run.pages.start);
      });
  return sound;
}

}  // namespace nz::diagnostics
