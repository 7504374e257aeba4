#pragma once

#include "pages/geometry.h"

namespace nz {

// Tracks which chunks are advised for huge pages. Each change of advice along the heap splits a
// mapping, and the kernel limits those, so their number is bounded. Needs the page heap's lock.
class HugePageAdvice {
 public:
  // False if the chunks are not advised after all.
  bool advise(Range chunks);
  // Of every chunk that `range` touches. Otherwise khugepaged would refill its released pages.
  void withdraw(Range range);
  // The chunks are about to be unmapped.
  void forget(Range chunks) { record(chunks, false); }

 private:
  static constexpr long kMostEdges = 512;

  void record(Range chunks, bool advised);

  long edges_ = 0;
};

}  // namespace nz
