// Our zones behind the malloc_zone_t interface.
#pragma once

#include "slabs/threads.h"
#include "zones/zone.h"

namespace nz {

// For the built-in zone and for created ones.
NZ_HIDDEN extern const malloc_zone_t kZoneCallbacks;

// The diagnostics layer defines these two.
NZ_HIDDEN extern constinit malloc_introspection_t zone_introspection;
NZ_HIDDEN extern constinit malloc_introspection_t default_zone_introspection;

// The zone that one of those callbacks was called on.
inline Zone& ours(malloc_zone_t* zone) { return *static_cast<Zone*>(zone); }

// An older table ends before the callbacks of later versions.
template <auto kCallback, unsigned kSince>
bool supports(const malloc_zone_t* zone) {
  return zone->version >= kSince && zone->*kCallback != nullptr;
}

template <auto kCallback>
bool introspects(const malloc_zone_t* zone) {
  return zone->introspect != nullptr && zone->introspect->*kCallback != nullptr;
}

// A call on any zone, where an optional callback may be missing. They do not log.
namespace forward {
void* memalign(malloc_zone_t* zone, size_t alignment, size_t size);
unsigned batch_malloc(malloc_zone_t* zone, size_t size, void** results, unsigned wanted);
void batch_free(malloc_zone_t* zone, void** blocks, unsigned count);
size_t pressure_relief(malloc_zone_t* zone, size_t goal);
boolean_t claimed_address(malloc_zone_t* zone, void* pointer);
}  // namespace forward

}  // namespace nz
