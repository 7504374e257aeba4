// The functions of <malloc/malloc.h> that act on whole zones.
#include <cerrno>

#include "support/report.h"
#include "zones/callbacks.h"
#include "zones/default_zone.h"
#include "zones/lifecycle.h"
#include "zones/registry.h"
#include "zones/zone_names.h"

using namespace nz;

namespace {

// Programs put their zone first by unregistering the default zone and registering it again, so the
// stand-in remembers whom it last stood for.
constinit Relaxed<malloc_zone_t*> unregistered_default = &builtin_zone;

// Runs `change` on the purge state of a block, if it is a purgeable one.
template <typename Change>
void with_purge_state(void* pointer, Change change) {
  const Block block = find_block(pointer);
  if (!block.is_live() || !block.zone->purgeable) return;
  Guard guard(block.run->magazine->lock);
  change(block.run->purge);
}

}  // namespace

malloc_zone_t* malloc_default_zone() {
  ensure_started();
  return &default_zone;
}

malloc_zone_t* malloc_create_zone(vm_size_t /*start_size*/, unsigned /*flags*/) {
  Zone* zone = create_zone();
  if (zone == nullptr) errno = ENOMEM;
  return zone;
}

void malloc_destroy_zone(malloc_zone_t* zone) {
  if (zone == nullptr) return;
  if (zone == unregistered_default) unregistered_default = &builtin_zone;
  if (zone != &default_zone && Zone::from(zone) == nullptr) {
    registry::remove(zone);
    zone_names::clear(zone);
  }
  zone->destroy(zone);
}

void malloc_zone_register(malloc_zone_t* zone) {
  ensure_started();
  if (zone == &default_zone) zone = unregistered_default;
  if (!registry::add(zone))
    warn("cannot register zone %p: out of memory", static_cast<void*>(zone));
}

void malloc_zone_unregister(malloc_zone_t* zone) {
  ensure_started();
  if (zone == &default_zone) zone = unregistered_default = registry::first();
  if (!registry::remove(zone)) warn("zone %p is not registered", static_cast<void*>(zone));
}

void malloc_set_zone_name(malloc_zone_t* zone, const char* name) {
  zone_names::set(registry::resolve(zone), name);
}

const char* malloc_get_zone_name(malloc_zone_t* zone) { return registry::resolve(zone)->zone_name; }

kern_return_t malloc_get_all_zones(task_t task, memory_reader_t* /*reader*/,
                                   vm_address_t** addresses, unsigned* count) {
  if (task != mach_task_self() && task != 0) return KERN_FAILURE;
  ensure_started();
  const std::span<malloc_zone_t*> zones = registry::all();
  *addresses = reinterpret_cast<vm_address_t*>(zones.data());
  *count = zones.size();
  return KERN_SUCCESS;
}

size_t malloc_zone_pressure_relief(malloc_zone_t* zone, size_t goal) {
  if (zone != nullptr) return forward::pressure_relief(zone, goal);
  size_t released = 0;
  registry::for_each_custom_zone(
      [&](malloc_zone_t* custom) { released += forward::pressure_relief(custom, goal); });
  return released + relieve_pressure(nullptr);
}

malloc_zone_t* malloc_default_purgeable_zone() {
  static constinit std::atomic<Zone*> purgeable_zone{nullptr};
  Zone* zone = purgeable_zone.load(std::memory_order_acquire);
  if (zone != nullptr) return zone;
  Zone* fresh = create_zone();
  if (fresh == nullptr) return nullptr;
  fresh->purgeable = true;
  zone_names::set(fresh, "DefaultPurgeableMallocZone");
  if (purgeable_zone.compare_exchange_strong(zone, fresh)) return fresh;
  destroy_zone(*fresh);
  return zone;
}

void malloc_make_purgeable(void* ptr) {
  with_purge_state(ptr, [](Run::Purge& purge) {
    if (purge == Run::Purge::kForbidden) purge = Run::Purge::kAllowed;
  });
}

int malloc_make_nonpurgeable(void* ptr) {
  bool lost = false;
  with_purge_state(ptr, [&](Run::Purge& purge) {
    lost = purge == Run::Purge::kDone;
    purge = Run::Purge::kForbidden;
  });
  return lost ? EFAULT : 0;
}
