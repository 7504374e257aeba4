#include "diagnostics/statistics.h"

#include "diagnostics/heap_walk.h"
#include "os/memory.h"
#include "pages/page_heap.h"
#include "slabs/threads.h"
#include "zones/lifecycle.h"

namespace nz::diagnostics {
namespace {

// Blocks by class; kNoClass stands for the runs that have none.
struct Census {
  size_t live[kClassCount] = {};
  size_t run_bytes[kClassCount] = {};
  Usage usage;

  size_t spare_run_bytes = 0;

  size_t cached_bytes(SizeClass size_class) const {
    return size_class == kNoClass ? spare_run_bytes
                                  : usage.free_by_class[size_class] * class_size(size_class);
  }
  size_t live_bytes(SizeClass size_class) const {
    return size_class == kNoClass || is_run_class(size_class)
               ? run_bytes[size_class]
               : live[size_class] * class_size(size_class);
  }
};

void take_census(Zone& zone, Census& census) {
  Usage& usage = census.usage;
  auto& free = usage.free_by_class;
  // Cached blocks are out of their slabs, so they are first counted as live and then taken off.
  threads::count_cached(zone, free);
  zone.for_each_magazine([&](Magazine& magazine) {
    for (SizeClass c = 1; c < kSlabClassCount; ++c) free[c] += magazine.shared_count(c);
  });
  for (SizeClass c = 1; c < kClassCount; ++c) census.live[c] = -free[c];
  for_each_slab_and_run(
      zone,
      [&](Slab& slab) {
        census.live[slab.size_class()] += slab.blocks_out();
        free[slab.size_class()] += slab.blocks_home();
        usage.held += slab.range().bytes;
      },
      [&](Run& run) {
        (run.is_free ? free : census.live)[run.size_class] += 1;
        usage.held += run.pages.bytes;
        if (!run.is_free) census.run_bytes[run.size_class] += run.size;
        if (run.is_free && run.size_class == kNoClass) census.spare_run_bytes += run.pages.bytes;
        if (run.source == Run::Source::kPageHeap) return;
        usage.mappings += 1;
        usage.mapped += run.pages.bytes;
      });
  for (SizeClass c = 0; c < kClassCount; ++c) {
    // Below zero only if other threads moved blocks meanwhile.
    census.live[c] = std::max<ptrdiff_t>(static_cast<ptrdiff_t>(census.live[c]), 0);
    usage.blocks += census.live[c];
    usage.in_use += census.live_bytes(c);
    usage.free_blocks += free[c];
    usage.cached += census.cached_bytes(c);
  }
  usage.peak = std::max(zone.peak_footprint(), usage.in_use);
}

size_t resident_bytes_of(Zone& zone) {
  size_t bytes = 0;
  for_each_region(zone, [&](Range range) { bytes += os::resident_bytes(range); });
  return bytes;
}

nanozone_statistics_t to_statistics(const Usage& usage, size_t resident) {
  return {usage.blocks, usage.in_use, usage.cached, resident, 0, usage.peak};
}

void write_totals(Writer& out, bool json, const nanozone_statistics_t& totals) {
  out.print(
      json ? R"("blocks": %zu, "in_use": %zu, "cached": %zu, "resident": %zu, )"
             R"("released": %zu, "peak": %zu)"
           : "%zu blocks, %zu bytes in use, %zu cached, %zu resident, %zu released, peak %zu\n",
      totals.blocks, totals.in_use, totals.cached, totals.resident, totals.released, totals.peak);
}

void write_zone(Writer& out, bool json, Zone& zone) {
  Census census;
  take_census(zone, census);
  out.print(json ? R"({"name": )" : "zone ");
  out.write_quoted(zone.zone_name ? zone.zone_name : "");
  out.print(json ? ", " : ": ");
  write_totals(out, json, to_statistics(census.usage, resident_bytes_of(zone)));
  out.print(json ? R"(, "classes": [)"
                 : "  served by      size      blocks        in use        cached\n");
  const char* separator = "";
  for (SizeClass step = 1; step <= kClassCount; ++step) {
    const SizeClass c = step % kClassCount;
    if (census.live[c] + census.usage.free_by_class[c] == 0) continue;
    const char* kind = c == kNoClass ? "pages" : is_nano_class(c) ? "nano" : "helper";
    out.print(
        json ? R"(%s{"served_by": "%s", "size": %zu, "blocks": %zu, "in_use": %zu, "cached": %zu})"
             : "%s  %-9s %9zu %11zu %13zu %13zu\n",
        separator, kind, class_size(c), census.live[c], census.live_bytes(c),
        census.cached_bytes(c));
    if (json) separator = ", ";
  }
  if (json) out.print("]}");
}

}  // namespace

void Usage::operator+=(const Usage& other) {
  for (auto field : {&Usage::blocks, &Usage::in_use, &Usage::free_blocks, &Usage::cached,
                     &Usage::held, &Usage::mappings, &Usage::mapped, &Usage::peak}) {
    this->*field += other.*field;
  }
  for (SizeClass c = 0; c < kClassCount; ++c) free_by_class[c] += other.free_by_class[c];
}

Usage usage_of(Zone* only) {
  ensure_started();
  Usage total;
  for_one_or_each_zone(only, [&](Zone& zone) {
    Census census;
    take_census(zone, census);
    total += census.usage;
  });
  if (only == nullptr) total.peak = std::max(Heap::peak_footprint_of_all(), total.in_use);
  return total;
}

nanozone_statistics_t statistics_of(Zone* only) {
  nanozone_statistics_t totals = to_statistics(usage_of(only), 0);
  for_one_or_each_zone(only, [&](Zone& zone) { totals.resident += resident_bytes_of(zone); });
  if (only != nullptr) return totals;
  const page_heap::Statistics pages = page_heap::statistics();
  totals.cached += pages.kept;
  totals.resident += page_heap::resident_free_bytes();
  totals.released = pages.released;
  return totals;
}

void write_statistics(Writer& out, StatisticsFormat format, Zone* only) {
  const bool json = format == StatisticsFormat::kJson;
  if (only != nullptr) return write_zone(out, json, *only);
  out.print(json ? "{" : "nanozone: ");
  write_totals(out, json, statistics_of(nullptr));
  if (json) out.print(R"(, "zones": [)");
  for_each_zone([&](Zone& zone) {
    if (json && &zone != &builtin_zone) out.print(", ");
    write_zone(out, json, zone);
  });
  if (json) out.print("]}\n");
}

}  // namespace nz::diagnostics
