// The functions of <malloc/malloc.h> that allocate, free and identify blocks.
#include "zones/zone_api.h"

#include <nanozone/nanozone.h>

#include <span>

#include "zones/callbacks.h"
#include "zones/created_zone.h"
#include "zones/lifecycle.h"
#include "zones/ownership.h"
#include "zones/registry.h"

namespace nz {

[[gnu::noinline]] void* zone_api::malloc(malloc_zone_t* zone, size_t size) {
  return logger::allocated(zone, size, or_out_of_memory(zone->malloc(zone, size)));
}

[[gnu::noinline]] void* zone_api::calloc(malloc_zone_t* zone, size_t count, size_t size) {
  const size_t bytes = saturating_product(count, size);
  // A program's own zone need not check for overflow.
  void* block = bytes == SIZE_MAX ? zone->malloc(zone, bytes) : zone->calloc(zone, count, size);
  return logger::allocated(zone, bytes, or_out_of_memory(block), MALLOC_LOG_TYPE_CLEARED);
}

namespace {

NZ_INLINE void* try_zone_malloc(malloc_zone_t* zone, size_t size) {
  const Zone* ours = Zone::from(zone);
  if (NZ_LIKELY(ours != nullptr)) return try_malloc_in(*ours, size);
  return zone == &default_zone ? try_malloc(size) : nullptr;
}

[[gnu::noinline]] void free_in_zone(malloc_zone_t* zone, void* pointer) {
  if (pointer == nullptr) return;
  logger::freeing(zone, pointer);
  zone->free(zone, pointer);
}

}  // namespace
}  // namespace nz

using namespace nz;

void* malloc_zone_malloc(malloc_zone_t* zone, size_t size) {
  void* block = try_zone_malloc(zone, size);
  return block ? block : zone_api::malloc(zone, size);
}

void* malloc_zone_calloc(malloc_zone_t* zone, size_t count, size_t size) {
  const size_t bytes = saturating_product(count, size);
  void* block = try_zone_malloc(zone, bytes);
  return block ? clear_block(block, bytes) : zone_api::calloc(zone, count, size);
}

void* malloc_zone_valloc(malloc_zone_t* zone, size_t size) {
  return logger::allocated(zone, size, or_out_of_memory(zone->valloc(zone, size)));
}

void* malloc_zone_memalign(malloc_zone_t* zone, size_t alignment, size_t size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) {
    errno = EINVAL;
    return nullptr;
  }
  return logger::allocated(zone, size, or_out_of_memory(forward::memalign(zone, alignment, size)));
}

void* malloc_zone_realloc(malloc_zone_t* zone, void* ptr, size_t size) {
  return logger::reallocated(zone, ptr, size, or_out_of_memory(zone->realloc(zone, ptr, size)));
}

void malloc_zone_free(malloc_zone_t* zone, void* ptr) {
  const bool freed = NZ_LIKELY(Zone::from(zone))
                         ? NZ_LIKELY(logger_address() == 0) && try_free_in_zone(ptr)
                         : zone == &default_zone && try_free(ptr);
  if (!freed) free_in_zone(zone, ptr);
}

unsigned malloc_zone_batch_malloc(malloc_zone_t* zone, size_t size, void** results,
                                  unsigned wanted) {
  const unsigned count = forward::batch_malloc(zone, size, results, wanted);
  if (logger_address() != 0) {
    for (void* block : std::span(results, count)) logger::allocated(zone, size, block);
  }
  return count;
}

void malloc_zone_batch_free(malloc_zone_t* zone, void** blocks, unsigned count) {
  if (logger_address() != 0) {
    for (void* block : std::span(blocks, count)) {
      if (block != nullptr) logger::freeing(zone, block);
    }
  }
  forward::batch_free(zone, blocks, count);
}

malloc_zone_t* malloc_zone_from_ptr(const void* ptr) {
  return ptr ? public_face(find_owner(find_block(ptr)).zone) : nullptr;
}

size_t malloc_size(const void* ptr) {
  SizeClass size_class = kNoClass;
  if (is_plain_block(ptr, size_class)) return class_size(size_class);
  return ptr ? find_owner(find_block(ptr)).size : 0;
}

size_t malloc_good_size(size_t size) {
  return default_zone.introspect->good_size(&default_zone, size);
}

boolean_t malloc_zone_claimed_address(malloc_zone_t* zone, void* ptr) {
  return ptr != nullptr && forward::claimed_address(zone, ptr);
}

boolean_t malloc_claimed_address(void* ptr) {
  if (ptr == nullptr) return false;
  if (find_block(ptr).state != Block::State::kForeign) return true;
  // The middle of a huge block is in no map.
  bool claimed = false;
  for_each_zone([&](Zone& zone) { claimed = claimed || zone.claimed_address(&zone, ptr); });
  return claimed || registry::find_custom_zone(
                        [&](malloc_zone_t* zone) { return forward::claimed_address(zone, ptr); });
}

nanozone_owner_t nanozone_owner(const void* ptr) {
  const Block block = find_block(ptr);
  const malloc_zone_t* zone = ptr ? find_owner(block).zone : nullptr;
  if (zone == nullptr) return NANOZONE_OWNER_NONE;
  if (zone != &builtin_zone) return NANOZONE_OWNER_OTHER;
  return is_nano_class(block.size_class) ? NANOZONE_OWNER_NANO : NANOZONE_OWNER_HELPER;
}
