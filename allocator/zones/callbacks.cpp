#include "zones/callbacks.h"

#include <span>

#include "zones/created_zone.h"
#include "zones/default_zone.h"
#include "zones/lifecycle.h"
#include "zones/nano_zone.h"
#include "zones/ownership.h"

namespace nz {
namespace {

Block live_block(void* pointer, Call call) {
  const Block block = find_after_miss(pointer);
  if (!block.is_live()) abort_on_misuse(block, call);
  return block;
}

size_t zone_size(malloc_zone_t* zone, const void* pointer) {
  const Block block = find_block(pointer);
  return block.zone == zone ? block.size : 0;
}

void* zone_malloc(malloc_zone_t* zone, size_t size) {
  if (void* block = try_refill_in(ours(zone), size)) [[likely]] {
    return block;
  }
  return allocate(ours(zone), {size});
}

void* zone_calloc(malloc_zone_t* zone, size_t count, size_t size) {
  const size_t bytes = saturating_product(count, size);
  if (void* block = try_refill_in(ours(zone), bytes)) return clear_block(block, bytes);
  return allocate(ours(zone), {.size = bytes, .zeroed = true});
}

void* zone_memalign(malloc_zone_t* zone, size_t alignment, size_t size) {
  return allocate(ours(zone), {size, std::max(alignment, kQuantum)});
}

void* zone_valloc(malloc_zone_t* zone, size_t size) {
  return zone_memalign(zone, os::page_size(), size);
}

void zone_free(malloc_zone_t* zone, void* pointer) {
  // The built-in zone's table is hidden while another zone is the default, and may be wrapping it.
  const bool freed =
      zone == &builtin_zone ? try_free_many(&pointer, 1) != 0 : try_free_and_open(pointer);
  if (!freed && pointer != nullptr) deallocate(live_block(pointer, Call::kFree));
}

void zone_free_definite_size(malloc_zone_t* zone, void* pointer, size_t /*size*/) {
  zone_free(zone, pointer);
}

void* zone_realloc(malloc_zone_t* zone, void* pointer, size_t size) {
  return pointer ? reallocate(live_block(pointer, Call::kRealloc), size) : zone_malloc(zone, size);
}

void zone_destroy(malloc_zone_t* zone) {
  if (zone == &builtin_zone || ours(zone).purgeable) return warn("this zone cannot be destroyed");
  destroy_zone(ours(zone));
}

unsigned zone_batch_malloc(malloc_zone_t* zone, size_t size, void** results, unsigned wanted) {
  const SizeClass size_class =
      nano_can_serve(ours(zone), {size}) ? segregated_size_to_fit(size) : helper_class(size);
  size_t done = 0;
  while (done < wanted) {
    if (ThreadCache* cache = size <= kLargestSlabBlock ? plain_cache_of(ours(zone)) : nullptr) {
      done += cache->try_pop_many(size_class, results + done, wanted - done);
      if (done == wanted) break;
    }
    // This one refills the cache for the next round.
    if ((results[done] = allocate(ours(zone), {size})) == nullptr) break;
    ++done;
  }
  return done;
}

void zone_batch_free(malloc_zone_t* zone, void** blocks, unsigned count) {
  for (size_t done = 0; done < count;) {
    done += try_free_many(blocks + done, count - done);
    if (done < count) zone_free(zone, blocks[done++]);
  }
}

size_t zone_pressure_relief(malloc_zone_t* zone, size_t /*goal*/) {
  return relieve_pressure(&ours(zone));
}

boolean_t zone_claimed_address(malloc_zone_t* zone, void* pointer) {
  const uintptr_t address = address_of(pointer);
  if (const Slab* slab = page_map::slab_at(address)) {
    const Magazine* magazine = slab->magazine();
    return magazine != nullptr && magazine->heap() == &ours(zone);
  }
  bool inside = false;
  ours(zone).for_each_magazine([&](Magazine& magazine) { inside |= magazine.has_run_at(address); });
  return inside;
}

constexpr malloc_zone_t callbacks_named(const char* name) {
  return {.reserved1 = nullptr,
          .reserved2 = nullptr,
          .size = zone_size,
          .malloc = zone_malloc,
          .calloc = zone_calloc,
          .valloc = zone_valloc,
          .free = zone_free,
          .realloc = zone_realloc,
          .destroy = zone_destroy,
          .zone_name = name,
          .batch_malloc = zone_batch_malloc,
          .batch_free = zone_batch_free,
          .introspect = &zone_introspection,
          .version = kZoneVersion,
          .memalign = zone_memalign,
          .free_definite_size = zone_free_definite_size,
          .pressure_relief = zone_pressure_relief,
          .claimed_address = zone_claimed_address};
}

}  // namespace

constinit const malloc_zone_t kZoneCallbacks = callbacks_named(nullptr);
constinit Zone builtin_zone(callbacks_named(kBuiltinZoneName), Heap::Role::kDefault);

namespace forward {

void* memalign(malloc_zone_t* zone, size_t alignment, size_t size) {
  if (supports<&malloc_zone_t::memalign, 5>(zone)) return zone->memalign(zone, alignment, size);
  if (alignment <= kQuantum) return zone->malloc(zone, size);
  return alignment <= os::page_size() ? zone->valloc(zone, size) : nullptr;
}

unsigned batch_malloc(malloc_zone_t* zone, size_t size, void** results, unsigned wanted) {
  return zone->batch_malloc ? zone->batch_malloc(zone, size, results, wanted) : 0;
}

void batch_free(malloc_zone_t* zone, void** blocks, unsigned count) {
  if (zone->batch_free != nullptr) return zone->batch_free(zone, blocks, count);
  for (void* block : std::span(blocks, count)) {
    if (block != nullptr) zone->free(zone, block);
  }
}

size_t pressure_relief(malloc_zone_t* zone, size_t goal) {
  return supports<&malloc_zone_t::pressure_relief, 8>(zone) ? zone->pressure_relief(zone, goal) : 0;
}

// A zone that cannot tell must not wrongly say no.
boolean_t claimed_address(malloc_zone_t* zone, void* pointer) {
  return !supports<&malloc_zone_t::claimed_address, 10>(zone) ||
         zone->claimed_address(zone, pointer);
}

}  // namespace forward
}  // namespace nz
