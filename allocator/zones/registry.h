// The registered zones, in order. The first is the one that malloc uses.
#pragma once

#include <span>
#include <utility>

#include "zones/zone.h"

namespace nz::registry {

NZ_HIDDEN extern constinit std::atomic<malloc_zone_t*> first_zone;
// The built-in zone while none is registered.
NZ_INLINE malloc_zone_t* first() { return first_zone.load(std::memory_order_acquire); }

// The first zone for the default zone's stand-in, and any other as it is.
malloc_zone_t* resolve(malloc_zone_t* zone);

// False when memory has run out. Adding a zone twice does nothing.
bool add(malloc_zone_t* zone);
// The last zone moves into the gap. Returns once no thread is asking `zone` about a pointer, unless
// it is called from inside a search, which cannot wait for itself.
bool remove(malloc_zone_t* zone);

// The array stays readable for good, but shows later changes only in part.
std::span<malloc_zone_t*> all();

// A custom zone is one that a program implements itself.
NZ_HIDDEN extern constinit Relaxed<size_t> custom_zone_count;
// Stops when `visit` returns true. It may use the whole API.
void search_custom_zones(bool (*visit)(malloc_zone_t* zone, void* context), void* context);

template <typename Visit>
void for_each_custom_zone_until(Visit visit) {
  if (custom_zone_count == 0) return;
  search_custom_zones([](malloc_zone_t* zone,
                         void* context) -> bool { return (*static_cast<Visit*>(context))(zone); },
                      &visit);
}

template <typename Visit>
void for_each_custom_zone(Visit visit) {
  for_each_custom_zone_until([&](malloc_zone_t* zone) { return visit(zone), false; });
}

extern NZ_THREAD_LOCAL bool is_asking_custom_zones;

// A wrapper may answer by putting the same question to the API, so inside `test` this finds none.
template <typename Test>
malloc_zone_t* find_custom_zone(Test test) {
  if (custom_zone_count == 0 || std::exchange(is_asking_custom_zones, true)) return nullptr;
  malloc_zone_t* found = nullptr;
  for_each_custom_zone_until([&](malloc_zone_t* zone) { return test(zone) && (found = zone); });
  is_asking_custom_zones = false;
  return found;
}

// While it is held, no custom zone comes or goes. It nests outside every other lock.
NZ_HIDDEN extern constinit Lock custom_zones_lock;

// Opens or closes the hit paths, according to the first zone and its interceptor.
void refresh_dispatch();

void for_each_lock(LockAction action);
void after_fork_in_child();

}  // namespace nz::registry
