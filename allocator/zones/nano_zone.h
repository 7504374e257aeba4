// The nano zone: sixteen slots of 16-byte quanta, in front of the built-in helper zone.
#pragma once

#include "support/options.h"
#include "zones/cached_blocks.h"
#include "zones/zone.h"

namespace nz {

// Size 0 counts as one quantum.
constexpr SizeClass segregated_size_to_fit(size_t size) { return nano_class(size); }

inline bool nano_can_serve(const Zone& zone, const Request& request) {
  return request.size <= kLargestNanoBlock && request.alignment <= kQuantum && zone.is_default() &&
         options.nano_zone;
}

// Null if the slot is empty and cannot get a slab; the helper zone may still have a block.
NZ_INLINE void* nano_malloc(Zone& zone, size_t size) {
  return segregated_next_block(zone, segregated_size_to_fit(size));
}

}  // namespace nz
