// The introspection tables of our zones and of the default zone's stand-in.
#include <pthread.h>

#include "diagnostics/heap_walk.h"
#include "diagnostics/scratch_array.h"
#include "diagnostics/statistics.h"
#include "zones/callbacks.h"
#include "zones/default_zone.h"
#include "zones/lifecycle.h"
#include "zones/registry.h"

namespace nz {
namespace {

using namespace diagnostics;
using Table = malloc_introspection_t;

void force_lock(malloc_zone_t* zone) {
  if (is_forking) return;
  ours(zone).for_each_lock(&Lock::lock);
  ours(zone).forcing_thread = pthread_self();
}

void force_unlock(malloc_zone_t* zone) {
  if (is_forking) return;
  ours(zone).forcing_thread = 0;
  ours(zone).for_each_lock(&Lock::unlock);
}

// libmalloc's introspection takes no lock, so its callers wrap it in force_lock. Ours takes the
// locks as it goes, and so sets the caller's aside meanwhile.
class Unforced {
 public:
  explicit Unforced(Zone& zone) : zone_(zone.forcing_thread == pthread_self() ? &zone : nullptr) {
    if (zone_ != nullptr) force_unlock(zone_);
  }
  ~Unforced() {
    if (zone_ != nullptr) force_lock(zone_);
  }
  Unforced(const Unforced&) = delete;

 private:
  Zone* zone_;
};

// From a snapshot, so that the recorder may allocate.
kern_return_t enumerate(task_t task, void* context, unsigned type_mask, vm_address_t zone_address,
                        memory_reader_t* /*reader*/, vm_range_recorder_t* recorder) {
  if (task != mach_task_self() && task != 0) return KERN_FAILURE;
  Zone& zone = ours(pointer_to<malloc_zone_t>(zone_address));
  const Unforced unforced(zone);
  for (const unsigned type : {MALLOC_ADMIN_REGION_RANGE_TYPE, MALLOC_PTR_REGION_RANGE_TYPE,
                              MALLOC_PTR_IN_USE_RANGE_TYPE}) {
    if ((type_mask & type) == 0) continue;
    ScratchArray<vm_range_t> ranges;
    const auto record = [&](Range range) { ranges.push_back({range.start, range.bytes}); };
    if (type == MALLOC_ADMIN_REGION_RANGE_TYPE) record({address_of(&zone), sizeof zone});
    if (type == MALLOC_PTR_REGION_RANGE_TYPE) for_each_region(zone, record);
    if (type == MALLOC_PTR_IN_USE_RANGE_TYPE) for_each_live_block(zone, record);
    if (!ranges.is_complete()) return KERN_FAILURE;
    constexpr size_t kRangesPerCall = 1 << 16;
    for (size_t done = 0; done < ranges.size(); done += kRangesPerCall) {
      recorder(task, context, type, ranges.begin() + done,
               std::min(ranges.size() - done, kRangesPerCall));
    }
  }
  return KERN_SUCCESS;
}

size_t good_size(malloc_zone_t* zone, size_t size) {
  return size > kLargestRequest ? size : direct::good_size(ours(zone), {size});
}

boolean_t check(malloc_zone_t* zone) {
  const Unforced unforced(ours(zone));
  return check_zone(ours(zone));
}

void print(malloc_zone_t* zone, boolean_t verbose) {
  const Unforced unforced(ours(zone));
  Writer out;
  write_statistics(out, StatisticsFormat::kText, &ours(zone));
  if (verbose == 0) return;
  for_each_live_block(ours(zone), [&](Range block) {
    out.print("  %p %zu\n", pointer_to(block.start), block.bytes);
  });
}

void log(malloc_zone_t* zone, void* address) {
  if (zone->size(zone, address) != 0) malloc_zone_print_ptr_info(address);
}

void statistics(malloc_zone_t* zone, malloc_statistics_t* result) {
  const Unforced unforced(ours(zone));
  *result = to_zone_statistics(usage_of(&ours(zone)));
}

boolean_t is_locked(malloc_zone_t* zone) {
  bool locked = ours(zone).forcing_thread != 0;
  ours(zone).for_each_magazine([&](Magazine& magazine) { locked |= magazine.lock.is_locked(); });
  return locked;
}

// The stand-in's callback for each of the first zone's, which a program's zone may lack.
template <auto kCallback, typename Result, typename... Arguments>
Result to_first_zone(malloc_zone_t* /*stand_in*/, Arguments... arguments) {
  malloc_zone_t* zone = registry::first();
  if (!introspects<kCallback>(zone)) return Result();
  return (zone->introspect->*kCallback)(zone, arguments...);
}

kern_return_t enumerate_first_zone(task_t task, void* context, unsigned type_mask,
                                   vm_address_t /*stand_in*/, memory_reader_t* reader,
                                   vm_range_recorder_t* recorder) {
  malloc_zone_t* zone = registry::first();
  if (!introspects<&Table::enumerator>(zone)) return KERN_FAILURE;
  return zone->introspect->enumerator(task, context, type_mask, address_of(zone), reader, recorder);
}

size_t good_size_in_first_zone(malloc_zone_t* stand_in, size_t size) {
  return std::max(size, to_first_zone<&Table::good_size, size_t>(stand_in, size));
}

}  // namespace

constinit Table zone_introspection = {enumerate,  good_size,    check,      print,       log,
                                      force_lock, force_unlock, statistics, is_locked,   nullptr,
                                      nullptr,    nullptr,      nullptr,    force_unlock};

constinit Table default_zone_introspection = {
    enumerate_first_zone,
    good_size_in_first_zone,
    to_first_zone<&Table::check, boolean_t>,
    to_first_zone<&Table::print, void, boolean_t>,
    to_first_zone<&Table::log, void, void*>,
    to_first_zone<&Table::force_lock, void>,
    to_first_zone<&Table::force_unlock, void>,
    to_first_zone<&Table::statistics, void, malloc_statistics_t*>,
    to_first_zone<&Table::zone_locked, boolean_t>,
    nullptr,
    nullptr,
    nullptr,
    nullptr,
    to_first_zone<&Table::force_unlock, void>,
};

}  // namespace nz
