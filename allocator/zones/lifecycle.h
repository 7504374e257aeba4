// Start-up, fork, and the creation and destruction of zones.
#pragma once

#include "support/list.h"
#include "zones/zone.h"

namespace nz {

NZ_HIDDEN extern constinit std::atomic<bool> started;

// The first call may come before any constructor, so this neither allocates nor needs one.
void start();
NZ_INLINE void ensure_started() {
  if (!started.load(std::memory_order_acquire)) [[unlikely]] {
    start();
  }
}

// What cannot be done from inside an allocation, since libc may be holding the locks it needs.
// The earlier this runs, the fewer fork handlers run while the heap is locked.
void finish_starting();

// The diagnostics layer defines these; the first two run at the ends of the two functions above.
namespace diagnostics {
void start();
void finish_starting();
void for_each_lock(LockAction action);
void after_fork_in_child();
// The cheapest that the options and the caps allow; null if they need none.
const Interceptor* interceptor_for(const Zone& zone);
}  // namespace diagnostics

// Registered already; null when memory has run out.
Zone* create_zone();
void destroy_zone(Zone& zone);

// Gives the zone, or every zone if it is null, the interceptor that the diagnostics now want.
void refresh_interceptors(Zone* zone);

// Set on a thread from before its fork until after. Our zones then ignore force_lock and its kin,
// which a program's zone may pass on to the one it wraps: fork takes those locks itself, later.
extern NZ_THREAD_LOCAL bool is_forking;

// In between, no other thread is in a locked section, and this one may use the heap as usual.
void lock_everything();
void unlock_everything();

struct LiveZones {
  Lock lock;
  List<Zone> zones;
};
NZ_HIDDEN extern constinit LiveZones live_zones;

// No zone comes or goes meanwhile. The visitor must not allocate.
template <typename Visit>
void for_each_zone(Visit visit) {
  Guard guard(live_zones.lock);
  for (Zone& zone : live_zones.zones) visit(zone);
}

// In the API a null zone stands for all of them.
template <typename Visit>
void for_one_or_each_zone(Zone* only, Visit visit) {
  only ? visit(*only) : for_each_zone(visit);
}

}  // namespace nz
