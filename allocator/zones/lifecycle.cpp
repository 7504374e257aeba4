#include "zones/lifecycle.h"

#include <pthread.h>

#include "os/process.h"
#include "pages/metadata.h"
#include "pages/page_heap.h"
#include "pages/window.h"
#include "slabs/threads.h"
#include "support/options.h"
#include "support/shard.h"
#include "zones/callbacks.h"
#include "zones/registry.h"
#include "zones/zone_names.h"

// glibc's lock on its list of streams, which is recursive.
extern "C" void _IO_list_lock();
extern "C" void _IO_list_unlock();
extern "C" void _IO_list_resetlock();

namespace nz {

constinit std::atomic<bool> started{false};
constinit LiveZones live_zones;
NZ_THREAD_LOCAL bool is_forking = false;

namespace {

using Table = malloc_introspection_t;

constinit Lock start_lock;

void before_fork() {
  // fork takes the streams' lock after this handler, and a thread that holds it may be waiting for
  // one that is allocating. So take it first, as glibc does for its own heap.
  _IO_list_lock();
  registry::custom_zones_lock.lock();
  is_forking = true;
  registry::for_each_custom_zone([](malloc_zone_t* zone) {
    if (introspects<&Table::force_lock>(zone)) zone->introspect->force_lock(zone);
  });
  lock_everything();
}

void unlock_custom_zone(malloc_zone_t* zone) {
  if (introspects<&Table::force_unlock>(zone)) zone->introspect->force_unlock(zone);
}

void after_fork_in_parent() {
  unlock_everything();
  registry::for_each_custom_zone(unlock_custom_zone);
  is_forking = false;
  registry::custom_zones_lock.unlock();
  _IO_list_unlock();
}

void after_fork_in_child() {
  threads::after_fork_in_child();
  registry::after_fork_in_child();
  diagnostics::after_fork_in_child();
  unlock_everything();
  registry::for_each_custom_zone([](malloc_zone_t* zone) {
    const bool reinitializes = zone->version >= 9 && introspects<&Table::reinit_lock>(zone);
    reinitializes ? zone->introspect->reinit_lock(zone) : unlock_custom_zone(zone);
  });
  is_forking = false;
  registry::custom_zones_lock.unlock();
  _IO_list_resetlock();
}

}  // namespace

void lock_everything() {
  live_zones.lock.lock();
  registry::for_each_lock(&Lock::lock);
  diagnostics::for_each_lock(&Lock::lock);
  threads::for_each_lock(&Lock::lock);
  for (Zone& zone : live_zones.zones) zone.for_each_lock(&Lock::lock);
  page_heap::for_each_lock(&Lock::lock);
  holds_every_lock = true;
}

void unlock_everything() {
  holds_every_lock = false;
  page_heap::for_each_lock(&Lock::unlock);
  for (Zone& zone : live_zones.zones) zone.for_each_lock(&Lock::unlock);
  threads::for_each_lock(&Lock::unlock);
  diagnostics::for_each_lock(&Lock::unlock);
  registry::for_each_lock(&Lock::unlock);
  live_zones.lock.unlock();
}

void start() {
  Guard guard(start_lock);
  if (started.load(std::memory_order_relaxed)) return;
  load_options(os::trusted_environment());
  window::place();
  free_mark::choose_key();
  const size_t processors = os::processor_count();
  Heap::choose_magazine_count(processors);
  shard::set_limit(processors);
  threads::start(builtin_zone);
  live_zones.zones.push_back(&builtin_zone);
  diagnostics::start();
  registry::add(&builtin_zone);
  started.store(true, std::memory_order_release);
}

void finish_starting() {
  ensure_started();
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  diagnostics::finish_starting();
}

void refresh_interceptors(Zone* only) {
  Guard guard(live_zones.lock);
  if (only != nullptr) {
    only->set_interceptor(diagnostics::interceptor_for(*only));
  } else {
    for (Zone& zone : live_zones.zones) zone.set_interceptor(diagnostics::interceptor_for(zone));
  }
  if (only == nullptr || only == &builtin_zone) registry::refresh_dispatch();
}

Zone* create_zone() {
  ensure_started();
  Zone* zone = metadata::create<Zone>(kZoneCallbacks, Heap::Role::kCreated);
  if (zone == nullptr) return nullptr;
  Guard guard(live_zones.lock);
  zone->interceptor = diagnostics::interceptor_for(*zone);
  if (!registry::add(zone)) {
    metadata::destroy(zone);
    return nullptr;
  }
  live_zones.zones.push_back(zone);
  return zone;
}

void destroy_zone(Zone& zone) {
  registry::remove(&zone);
  zone_names::clear(&zone);
  if (const Interceptor* interceptor = zone.interceptor) interceptor->destroy(zone);
  {
    Guard guard(live_zones.lock);
    // Under the lock, so that fork never misses a zone that an ending thread may be flushing into.
    threads::drop_caches(zone);
    live_zones.zones.remove(&zone);
  }
  zone.Heap::destroy();
  metadata::destroy(&zone);
}

}  // namespace nz
