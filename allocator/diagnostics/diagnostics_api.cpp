// The public functions that look into the heap.
#include <cerrno>

#include "diagnostics/heap_walk.h"
#include "diagnostics/limits.h"
#include "diagnostics/profile.h"
#include "diagnostics/statistics.h"
#include "pages/page_heap.h"
#include "zones/callbacks.h"
#include "zones/lifecycle.h"
#include "zones/ownership.h"
#include "zones/registry.h"

using namespace nz;
using namespace nz::diagnostics;

namespace {

using Table = malloc_introspection_t;

malloc_zone_t* resolve(malloc_zone_t* zone) {
  ensure_started();
  return registry::resolve(zone);
}

// Calls visit(zone) for the zone, or for each if it is null, that has the callback.
template <auto kCallback, typename Visit>
void introspect(malloc_zone_t* only, Visit visit) {
  const auto visit_if_able = [&](malloc_zone_t* zone) {
    if (introspects<kCallback>(zone)) visit(zone);
  };
  if (malloc_zone_t* zone = resolve(only)) return visit_if_able(zone);
  for_each_zone([&](Zone& zone) { visit(&zone); });
  registry::for_each_custom_zone(visit_if_able);
}

int result_of(int error) {
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

}  // namespace

boolean_t malloc_zone_check(malloc_zone_t* zone) {
  bool sound = true;
  introspect<&Table::check>(zone,
                            [&](malloc_zone_t* one) { sound &= one->introspect->check(one) != 0; });
  return sound;
}

void malloc_zone_print(malloc_zone_t* zone, boolean_t verbose) {
  introspect<&Table::print>(zone,
                            [&](malloc_zone_t* one) { one->introspect->print(one, verbose); });
}

void malloc_zone_log(malloc_zone_t* zone, void* address) {
  if (zone == nullptr) zone = malloc_zone_from_ptr(address);
  if (zone != nullptr && introspects<&Table::log>(zone)) zone->introspect->log(zone, address);
}

void malloc_zone_statistics(malloc_zone_t* zone, malloc_statistics_t* statistics) {
  *statistics = zone ? malloc_statistics_t{} : to_zone_statistics(usage_of(nullptr));
  const auto add = [&](malloc_zone_t* one) {
    malloc_statistics_t part{};
    if (introspects<&Table::statistics>(one)) one->introspect->statistics(one, &part);
    statistics->blocks_in_use += part.blocks_in_use;
    statistics->size_in_use += part.size_in_use;
    statistics->max_size_in_use += part.max_size_in_use;
    statistics->size_allocated += part.size_allocated;
  };
  zone ? add(zone) : registry::for_each_custom_zone(add);
}

struct mstats mstats() {
  const Usage usage = usage_of(nullptr);
  const size_t total = usage.held + page_heap::statistics().kept;
  return {total, usage.blocks, usage.in_use, usage.free_blocks,
          subtract_or_zero(total, usage.in_use)};
}

void malloc_zone_print_ptr_info(void* ptr) {
  const Owner owner = ptr ? find_owner(find_block(ptr)) : Owner{};
  if (owner.zone == nullptr) return warn("%p is not a live block", ptr);
  const char* name = owner.zone->zone_name;
  Writer out;
  out.print("nanozone: %p is a block of %zu bytes in zone %p ", ptr, owner.size,
            static_cast<void*>(owner.zone));
  out.write_quoted(name ? name : "");
  out.print("\n");
  if (const Site* site = tracker::find(ptr).site) write_frames(out, site->frames());
}

void malloc_printf(const char* format, ...) {
  ensure_started();
  va_list arguments;
  va_start(arguments, format);
  Writer().print_list(format, arguments);
  va_end(arguments);
}

void nanozone_statistics(malloc_zone_t* zone, nanozone_statistics_t* statistics) {
  zone = resolve(zone);
  if (zone == nullptr || Zone::from(zone) != nullptr) {
    *statistics = statistics_of(zone ? Zone::from(zone) : nullptr);
    return;
  }
  malloc_statistics_t own{};
  malloc_zone_statistics(zone, &own);
  *statistics = {own.blocks_in_use, own.size_in_use, 0, 0, 0, own.max_size_in_use};
}

int nanozone_write_statistics(int descriptor, nanozone_format_t format) {
  Writer out(descriptor, Writer::File::kShared);
  write_statistics(out,
                   format == NANOZONE_JSON ? StatisticsFormat::kJson : StatisticsFormat::kText);
  return result_of(out.flush());
}

int nanozone_set_limit(malloc_zone_t* zone, size_t bytes) {
  zone = resolve(zone);
  Zone* ours = zone ? Zone::from(zone) : nullptr;
  if (zone != nullptr && ours == nullptr) return result_of(EINVAL);
  set_limit(ours, bytes, usage_of(ours).in_use);
  refresh_interceptors(ours);
  return 0;
}

int nanozone_write_profile() {
  ensure_started();
  return result_of(write_heap_profile());
}
