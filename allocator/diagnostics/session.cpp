// Turns the options into diagnostics at start-up, and writes their reports at exit.
#include <cxxabi.h>

#include "diagnostics/ended_threads.h"
#include "diagnostics/interceptor.h"
#include "diagnostics/leaks.h"
#include "diagnostics/limits.h"
#include "diagnostics/statistics.h"
#include "zones/lifecycle.h"

namespace nz::diagnostics {
namespace {

// Not inlined, so that its buffer, full of stale words, is not on the stack that the leak search
// reads.
[[gnu::noinline]] void report_statistics() {
  Writer out;
  write_statistics(out, options.statistics);
}

void report_at_exit(void* /*argument*/) {
  if (options.leaks) report_leaks();
  if (profile_path.is_set()) write_heap_profile();
  if (options.statistics != StatisticsFormat::kNone) report_statistics();
}

}  // namespace

void start() {
  options.leaks |= options.leaks_file != nullptr;
  profile_path.save(options.profile);
  leaks_path.save(options.leaks_file);
  if (options.leaks) ended_threads::start();
  if (options.scribble) set_fill_bytes(0xaa, 0x55);
  if (options.zero_on_free) set_fill_bytes(options.scribble ? 0xaa : -1, 0);
  set_limit(nullptr, options.limit, 0);
  if (interceptor_for(builtin_zone) != nullptr) refresh_interceptors(nullptr);
}

void finish_starting() {
  allow_unwinding();
  if (!options.leaks && !profile_path.is_set() && options.statistics == StatisticsFormat::kNone) {
    return;
  }
  keep_reports_open();
  // Tied to no library and registered first, it runs after every destructor.
  abi::__cxa_atexit(report_at_exit, nullptr, nullptr);
}

void for_each_lock(LockAction action) { tracker::for_each_lock(action); }

void after_fork_in_child() {
  reseed_sampler();
  drop_copy_of_stderr();
}

}  // namespace nz::diagnostics
