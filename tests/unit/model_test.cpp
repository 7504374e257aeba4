// Seeded random calls against the model.
#include "harness/model.h"

#include <cstdlib>
#include <thread>

#include "harness/isolation.h"

namespace whitebox {
namespace {

void run_alone(uint64_t seed, size_t steps) {
  {
    Model model(seeded_choices(seed + nz::os::page_size()));
    model.run(steps);
    REQUIRE(malloc_zone_check(nullptr));
    REQUIRE(model.failures() == 0);
  }
  verify_heap_is_empty();
}

// Later generations inherit the blocks, caches and magazines of earlier ones.
void run_in_threads(size_t generations, size_t thread_count, size_t steps) {
  {
    Exchange exchange;
    uint64_t seed = nz::os::page_size();
    for (; generations != 0; --generations) {
      std::vector<std::jthread> threads(thread_count);
      for (std::jthread& thread : threads) {
        thread = std::jthread(
            [&, own_seed = ++seed] { Model(seeded_choices(own_seed), &exchange).run(steps); });
      }
    }
  }
  verify_heap_is_empty();
}

ISOLATED_CASE("random calls agree with the model", "[model]") { run_alone(1, 8000); }

ISOLATED_CASE("random calls agree with the model across threads", "[model][threads]") {
  run_in_threads(2, 4, 1200);
}

ISOLATED_CASE("random calls agree with the model in many brief threads", "[model][threads]") {
  run_in_threads(3, 20, 60);
}

ISOLATED_CASE("random calls agree with the model outside the window", "[model]") {
  fake_kernel::occupy(nz::os::quiet_addresses());
  run_alone(2, 2000);
}

ISOLATED_CASE("random calls agree with the model where releasing does nothing", "[model]") {
  fake_kernel::ignore_releases();
  run_alone(3, 2000);
}

ISOLATED_CASE("random calls agree with the model under each option", "[model]") {
  for (const char* setting :
       {"MallocNanoZone=0", "MallocSpaceEfficient=1", "MallocScribble=1", "MallocGuardEdges=1"}) {
    CAPTURE(setting);
    in_child([&] {
      putenv(const_cast<char*>(setting));
      run_alone(4, 700);
    });
  }
}

}  // namespace
}  // namespace whitebox
