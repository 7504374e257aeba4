// Learns whether the program fills its large blocks. Huge pages make filling ten times cheaper, but
// would make a barely touched block wholly resident, so they are lent only against blocks of about
// the same size that were seen to be full.
#pragma once

#include <bit>

#include "pages/page_heap.h"

namespace nz::fill_history {

// Reads a few pages of a block that the program has freed or is resizing, and may have protected.
bool looks_filled(Range block);
// A cheaper guess, for pages that are about to be reused.
bool was_barely_touched(Range pages);

// A block that the program has cleared looks untouched. After one that read as zero, this writes a
// word in a fresh block, to see if it is wiped out, and returns true.
bool set_tripwire(Range block);
// For a block that began as fresh pages and is being freed.
void observe(Range block, bool has_tripwire);
// Whether to call observe_live before a block of this size is made.
bool wants_evidence(size_t bytes);
// For one that is still in use when `next_bytes` are asked for: a heap that only grows frees none.
void observe_live(Range block, size_t next_bytes);

// A bit for each power of two, set if the last block seen of that magnitude was filled.
NZ_HIDDEN extern constinit Relaxed<uint64_t> filled_magnitudes;
NZ_INLINE bool is_usually_filled(size_t bytes) {
  return filled_magnitudes >> std::bit_width(bytes) & 1;
}

page_heap::Density predict(size_t bytes);
// Charges a dense prediction that led to fresh pages.
void spend(size_t bytes);

}  // namespace nz::fill_history
