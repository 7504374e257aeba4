// The footprint scenarios and their targets, in resident MiB. Besides the commands of cases.h:
//
//   footprint --targets         prints each scenario's name and target
//   footprint --measure NAME    prints its figure, under whatever allocator this process has
//
// The "table/" scenarios are the documented ones. The rest vary their sizes, orders and threads.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "footprint/scenarios.h"
#include "harness/cases.h"

namespace blackbox {
namespace {

struct Scenario {
  const char* name;
  double target;
  size_t (*measure)();
};

constexpr size_t kHeap = 300 * kMiB;
constexpr Order kRandom = Order::kRandom;
constexpr Order kOldestFirst = Order::kOldestFirst;
constexpr Order kNewestFirst = Order::kNewestFirst;

size_t mixed() { return rest_after_mixed_heap({}); }
size_t mixed_cycles() { return rest_after_mixed_heap({.cycles = 5}); }
size_t survivors() { return rest_with_survivors(kHeap, 128, 2000, kRandom); }
size_t parked_threads() { return rest_with_parked_threads(400, 64 * kKiB, 40000, false); }
size_t barely_touched() { return rest_with_barely_touched(2900, 256 * kKiB, kGiB, false); }

size_t sizes_in_turn(size_t bytes, Order order) {
  return peak_of_sizes_in_turn(bytes, {96, 256, 1000, 4096, 20000, 100000, kMiB}, order);
}

template <size_t (*Measure)()>
size_t if_memory_allows() {
  const size_t free_bytes = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (free_bytes < 7 * kGiB) skip("needs 7 GiB of free memory");
  return Measure();
}

// A variant keeps its scenario's target, but for these: a parked thread is allowed 0.25 MiB as in
// the table, ten times the heap may leave twice as much at rest, and what must grow with the heap
// may grow tenfold.
const Scenario kScenarios[] = {
    {"table/small-program", 5, small_program},
    {"table/mixed", 24, mixed},
    {"table/mixed-cycles", 72, mixed_cycles},
    {"table/survivors", 60, survivors},
    {"table/parked-threads", 100, parked_threads},
    {"table/sizes-in-turn", 346, [] { return sizes_in_turn(kHeap, kRandom); }},
    {"table/handover", 355, [] { return peak_of_handover(kHeap, 256, 1, kRandom); }},
    {"table/barely-touched", 64, barely_touched},

    {"mixed/oldest-first", 24, [] { return rest_after_mixed_heap({.order = kOldestFirst}); }},
    {"mixed/newest-first", 24, [] { return rest_after_mixed_heap({.order = kNewestFirst}); }},
    {"mixed/mostly-small", 24, [] { return rest_after_mixed_heap({.mix = Mix::kEvenBytes}); }},
    {"mixed/8-threads", 26, [] { return rest_after_mixed_heap({.threads = 8}); }},
    {"survivors/48-bytes", 60, [] { return rest_with_survivors(kHeap, 48, 5333, kOldestFirst); }},
    {"survivors/1-KiB", 60, [] { return rest_with_survivors(kHeap, kKiB, 250, kRandom); }},
    {"survivors/8-KiB", 60, [] { return rest_with_survivors(kHeap, 8 * kKiB, 32, kNewestFirst); }},
    {"parked-threads/at-once", 100,
     [] { return rest_with_parked_threads(400, 64 * kKiB, 40000, true); }},
    {"parked-threads/small-sizes", 100,
     [] { return rest_with_parked_threads(400, 256 * kKiB, 512, false); }},
    {"sizes-in-turn/falling", 346,
     [] {
       return peak_of_sizes_in_turn(kHeap, {50 * kMiB, 3 * kMiB, 40000, 9000, 600, 160}, kRandom);
     }},
    {"handover/20-KB", 355, [] { return peak_of_handover(kHeap, 20000, 1, kOldestFirst); }},
    {"handover/1-MiB", 355, [] { return peak_of_handover(kHeap, kMiB, 1, kRandom); }},
    {"handover/4-takers", 355, [] { return peak_of_handover(kHeap, kKiB, 4, kNewestFirst); }},
    {"barely-touched/64-KiB-stacks", 64,
     [] { return rest_with_barely_touched(2900, 64 * kKiB, kGiB, false); }},
    {"barely-touched/2-MiB-stacks", 64,
     [] { return rest_with_barely_touched(2900, 2 * kMiB, kGiB, false); }},
    {"barely-touched/huge-pages-always", 64,
     [] { return rest_with_barely_touched(2900, 256 * kKiB, kGiB, true); }},
    // The program's own 5 MiB, the pinned slabs, and the parked threads' caches.
    {"trim/from-main-thread", 12, [] { return after_trim(1, Trimmer::kMainThread); }},
    {"trim/from-new-thread", 12, [] { return after_trim(1, Trimmer::kNewThread); }},
    {"trim/8-threads", 14, [] { return after_trim(8, Trimmer::kNewThread); }},
    // A tenth of the live heap.
    {"long-run/70-phases", 6.4, [] { return growth_of_long_run(64 * kMiB, 70); }},

    {"slow/long-run/700-phases", 6.4, [] { return growth_of_long_run(64 * kMiB, 700); }},
    {"slow/variant/mostly-small-cycles", 72,
     [] { return rest_after_mixed_heap({.mix = Mix::kEvenBytes, .cycles = 4}); }},
    {"slow/variant/cycles-on-8-threads", 74,
     [] { return rest_after_mixed_heap({.cycles = 5, .threads = 8}); }},
    {"slow/variant/sizes-oldest-first", 346, [] { return sizes_in_turn(kHeap, kOldestFirst); }},
    {"slow/variant/2000-parked-threads", 500,
     [] { return rest_with_parked_threads(2000, 64 * kKiB, 40000, false); }},
    {"slow/tenfold/mixed", 48,
     if_memory_allows<[] { return rest_after_mixed_heap({.bytes = 5000 * kMiB}); }>},
    {"slow/tenfold/mixed-cycles", 144,
     if_memory_allows<[] { return rest_after_mixed_heap({.bytes = 5000 * kMiB, .cycles = 3}); }>},
    {"slow/tenfold/survivors", 600,
     if_memory_allows<[] { return rest_with_survivors(10 * kHeap, 128, 2000, kRandom); }>},
    {"slow/tenfold/sizes-in-turn", 3460,
     if_memory_allows<[] { return sizes_in_turn(10 * kHeap, kOldestFirst); }>},
    {"slow/tenfold/handover", 3550,
     if_memory_allows<[] { return peak_of_handover(10 * kHeap, 256, 1, kRandom); }>},
    {"slow/tenfold/barely-touched", 640, if_memory_allows<[] {
       return rest_with_barely_touched(29000, 256 * kKiB, 10 * kGiB, false);
     }>},
};

double in_mib(size_t bytes) { return static_cast<double>(bytes) / kMiB; }

void hold_to_target(const Scenario& scenario, size_t bytes) {
  const double figure = in_mib(bytes);
  if (figure > scenario.target) {
    fail("%s: %.1f MiB, above the target of %g", scenario.name, figure, scenario.target);
  }
  dprintf(STDOUT_FILENO, "%s: %.1f MiB, target %g\n", scenario.name, figure, scenario.target);
}

// The kernel's khugepaged can fill a released range again while the program sleeps. Each scenario
// has a process of its own, so that they share the minute.
void still_at_rest_after_a_minute() {
  for (const Scenario& each : kScenarios) {
    const auto at_rest = {mixed, mixed_cycles, survivors, parked_threads, barely_touched};
    if (std::ranges::count(at_rest, each.measure) == 0) continue;
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child != 0) continue;
    each.measure();
    sleep(60);
    hold_to_target(each, resident_bytes());
    _exit(0);
  }
  bool all_held = true;
  for (int status = 0; wait(&status) > 0;) all_held &= status == 0;
  CHECK(all_held);
}

}  // namespace
}  // namespace blackbox

int main(int argc, char** argv) {
  using namespace blackbox;
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (argc == 2 && command == "--targets") {
    for (const Scenario& each : kScenarios) printf("%s %g\n", each.name, each.target);
    return 0;
  }
  if (argc == 3 && command == "--measure") {
    for (const Scenario& each : kScenarios) {
      if (std::string_view(each.name) != argv[2]) continue;
      printf("%.1f\n", in_mib(each.measure()));
      return 0;
    }
    fail("no scenario is named %s", argv[2]);
  }
  for (const Scenario& each : kScenarios) {
    add_case({each.name, [&each] { hold_to_target(each, each.measure()); }});
  }
  add_case({"slow/minute", still_at_rest_after_a_minute});
  return run_cases(argc, argv);
}
