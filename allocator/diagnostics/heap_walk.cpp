#include "diagnostics/heap_walk.h"

#include "slabs/threads.h"
#include "support/report.h"

namespace nz::diagnostics {

// Other threads' caches are theirs alone; their blocks are checked when they are next taken.
bool check_zone(Zone& zone) {
  threads::flush(zone);
  Returned ignored;
  zone.for_each_magazine([&](Magazine& magazine) { magazine.drain_shared(ignored); });
  bool sound = true;
  const auto expect = [&](bool holds, const char* fault, uintptr_t address) {
    if (!holds) warn("heap check: %s at %p", fault, pointer_to(address));
    sound &= holds;
  };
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
