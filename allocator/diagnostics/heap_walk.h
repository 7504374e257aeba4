// Walks over a zone's memory. Visitors run under a magazine's lock, and must not allocate.
#pragma once

#include "zones/zone.h"

namespace nz::diagnostics {

template <typename VisitSlab, typename VisitRun>
void for_each_slab_and_run(Zone& zone, VisitSlab visit_slab, VisitRun visit_run) {
  zone.for_each_magazine([&](Magazine& magazine) { magazine.for_each(visit_slab, visit_run); });
}

// Calls visit(Range) for each slab and run.
template <typename Visit>
void for_each_region(Zone& zone, Visit visit) {
  for_each_slab_and_run(
      zone, [&](Slab& slab) { visit(slab.range()); }, [&](Run& run) { visit(run.pages); });
}

// Calls visit(Range) for each live block.
template <typename Visit>
void for_each_live_block(Zone& zone, Visit visit) {
  for_each_slab_and_run(
      zone,
      [&](Slab& slab) {
        const size_t size = class_size(slab.size_class());
        slab.for_each_block([&](void* block, bool is_home) {
          if (!is_home && !free_mark::is_set(block)) visit(Range{address_of(block), size});
        });
      },
      [&](Run& run) {
        if (!run.is_free) visit(Range{run.pages.start, run.size});
      });
}

// Reports each fault that it finds, and returns whether there was none.
bool check_zone(Zone& zone);

}  // namespace nz::diagnostics
