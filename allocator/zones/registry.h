// The registered zones, in order. The first is the one that malloc uses.
#pragma once

#include <span>

#include "zones/zone.h"

namespace nz::registry {

NZ_HIDDEN extern constinit std::atomic<malloc_zone_t*> first_zone;
// The built-in zone while none is registered.
NZ_INLINE malloc_zone_t* first() { return first_zone.load(std::memory_order_acquire); }

// False when memory has run out. Adding a zone twice does nothing.
bool add(malloc_zone_t* zone);
// The last zone moves into the gap. Returns once no thread is asking `zone` about a pointer.
bool remove(malloc_zone_t* zone);

// The array stays readable for good, but shows later changes only in part.
std::span<malloc_zone_t*> all();

// A custom zone is one that a program implements itself.
NZ_HIDDEN extern constinit Relaxed<size_t> custom_zone_count;
// Stops when `visit` returns true. It may allocate, and from inside it there are no custom zones.
void search_custom_zones(bool (*visit)(malloc_zone_t* zone, void* context), void* context);

template <typename Test>
malloc_zone_t* find_custom_zone(Test test) {
  if (custom_zone_count == 0) return nullptr;
  malloc_zone_t* found = nullptr;
  auto remember = [&](malloc_zone_t* zone) { return test(zone) && (found = zone); };
  search_custom_zones(
      [](malloc_zone_t* zone, void* context) {
        return (*static_cast<decltype(remember)*>(context))(zone);
      },
      &remember);
  return found;
}

template <typename Visit>
void for_each_custom_zone(Visit visit) {
  find_custom_zone([&](malloc_zone_t* zone) { return visit(zone), false; });
}

// Opens or closes the hit paths, according to the first zone and its interceptor.
void refresh_dispatch();

void for_each_lock(LockAction action);
void after_fork_in_child();

}  // namespace nz::registry
