// Turns the options into diagnostics at start-up, and writes their reports at exit.
#include <cxxabi.h>

#include "diagnostics/interceptor.h"
#include "diagnostics/leaks.h"
#include "diagnostics/limits.h"
#include "diagnostics/statistics.h"
#include "zones/lifecycle.h"

namespace nz::diagnostics {
namespace {

void report_at_exit(void* /*argument*/) {
  if (options.leaks) report_leaks();
  if (profile_path.is_set()) write_heap_profile();
  if (options.statistics == StatisticsFormat::kNone) return;
  Writer out;
  write_statistics(out, options.statistics);
}

}  // namespace

void start() {
  options.leaks |= options.leaks_file != nullptr;
  profile_path.remember(options.profile);
  leaks_path.remember(options.leaks_file);
  if (options.scribble) set_fill_bytes(0xaa, 0x55);
  if (options.zero_on_free) set_fill_bytes(options.scribble ? 0xaa : -1, 0);
  set_limit(nullptr, options.limit, 0);
  if (const Interceptor* interceptor = interceptor_for_options()) intercept(nullptr, interceptor);
}

void finish_starting() {
  if (!options.leaks && !profile_path.is_set() && options.statistics == StatisticsFormat::kNone) {
    return;
  }
  keep_reports_open();
  // Tied to no library and registered first, it runs after every destructor.
  abi::__cxa_atexit(report_at_exit, nullptr, nullptr);
}

void for_each_lock(LockAction action) { tracker::for_each_lock(action); }

void after_fork_in_child() { reseed_sampler(); }

}  // namespace nz::diagnostics
