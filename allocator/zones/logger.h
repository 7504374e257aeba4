// Calls to malloc_logger.
#pragma once

#include "zones/default_zone.h"

namespace nz::logger {

void call(uint32_t type, const malloc_zone_t* zone, uintptr_t second, uintptr_t third,
          const void* result);

NZ_INLINE void* allocated(const malloc_zone_t* zone, size_t size, void* block, uint32_t flags = 0) {
  if (logger_address() != 0) call(MALLOC_LOG_TYPE_ALLOCATE | flags, zone, size, 0, block);
  return block;
}

NZ_INLINE void* reallocated(const malloc_zone_t* zone, void* old_block, size_t size, void* block) {
  constexpr uint32_t kType = MALLOC_LOG_TYPE_ALLOCATE | MALLOC_LOG_TYPE_DEALLOCATE;
  if (logger_address() != 0) call(kType, zone, address_of(old_block), size, block);
  return block;
}

NZ_INLINE void freeing(const malloc_zone_t* zone, void* block) {
  if (logger_address() != 0) call(MALLOC_LOG_TYPE_DEALLOCATE, zone, address_of(block), 0, nullptr);
}

}  // namespace nz::logger
