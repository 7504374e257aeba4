// The long way of an allocation: the zone's callback, then errno and the logger.
#pragma once

#include <cerrno>

#include "zones/logger.h"

namespace nz {

// A program's own zone need not set errno.
NZ_INLINE void* or_out_of_memory(void* block) {
  if (block == nullptr) errno = ENOMEM;
  return block;
}

namespace zone_api {
void* malloc(malloc_zone_t* zone, size_t size);
void* calloc(malloc_zone_t* zone, size_t count, size_t size);
}  // namespace zone_api

}  // namespace nz
