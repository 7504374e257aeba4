// Fails each memory call of a workload in turn: that one alone, and all from that one on.
#include <sys/syscall.h>

#include "harness/isolation.h"
#include "harness/model.h"
#include "slabs/run.h"

namespace whitebox {
namespace {

using namespace nz;

// It reaches every caller of the kernel: slabs, runs, mappings, zones, resizing and releases.
void exercise(Model& model) {
  for (const size_t size : {size_t{48}, 3 * KiB, 100 * KiB, 3 * MiB}) model.allocate(size);
  model.reallocate_newest(9 * MiB);
  // Grown this far, a run's pages move out to a mapping.
  model.allocate(3 * MiB);
  model.reallocate_newest(8 * kSmallestHugeBlock);
  model.free_newest();
  model.allocate(kSmallestHugeBlock);
  model.allocate(kSmallestHugeBlock);
  for (const size_t size : {2 * kSmallestHugeBlock, kSmallestHugeBlock, 2 * MiB}) {
    model.reallocate_newest(size);
  }
  model.allocate(20 * MiB);
  model.allocate(20 * MiB);
  for (int i = 0; i < 6; ++i) model.free_newest();
  for (int i = 0; i < 100; ++i) model.allocate(kLargestSlabBlock);
  for (int i = 0; i < 99; ++i) model.free_newest();
  malloc_zone_pressure_relief(nullptr, 0);
  model.run(40);
}

void survive(long number, size_t skipped, size_t count) {
  fake_kernel::refuse(number, skipped, count);
  {
    Model model(seeded_choices(1));
    exercise(model);
    REQUIRE(fake_kernel::refusals() != 0);
    // Only a lack of addresses is a reason to fail.
    REQUIRE((number == SYS_mmap || model.failures() == 0));
    model.check_all();
    REQUIRE(malloc_zone_check(nullptr));

    fake_kernel::stop_refusing();
    const size_t failures = model.failures();
    exercise(model);
    REQUIRE(model.failures() == failures);
  }
  verify_heap_is_empty();
}

// Until a call is refused, every run is the same as the one that counts them.
void fail_each(long number) {
  const size_t total = number_from_child([&] {
    Model model(seeded_choices(1));
    exercise(model);
    return fake_kernel::calls(number);
  });
  REQUIRE(total != 0);
  for (size_t skipped = 0; skipped < total; ++skipped) {
    for (const size_t count : {size_t{1}, fake_kernel::kForever}) {
      CAPTURE(skipped, count);
      in_child([&] { survive(number, skipped, count); });
    }
  }
}

TEST_CASE("each mmap may fail", "[faults]") {
  on_smallest_pages([] { fail_each(SYS_mmap); });
}
TEST_CASE("each mremap may fail", "[faults]") {
  on_smallest_pages([] { fail_each(SYS_mremap); });
}
TEST_CASE("each madvise may fail", "[faults]") {
  on_smallest_pages([] { fail_each(SYS_madvise); });
}
TEST_CASE("each munmap may fail", "[faults]") {
  on_smallest_pages([] { fail_each(SYS_munmap); });
}

ISOLATED_CASE("random calls survive random refusals", "[faults]") {
  const Choose choose = seeded_choices(os::page_size());
  {
    Model model(choose);
    for (int round = 0; round < 60; ++round) {
      for (const long number : {SYS_mmap, SYS_mremap, SYS_madvise, SYS_munmap}) {
        fake_kernel::refuse(number, choose(3), choose(30));
      }
      model.run(50);
    }
    REQUIRE(model.failures() != 0);
  }
  fake_kernel::stop_refusing();
  verify_heap_is_empty();
}

}  // namespace
}  // namespace whitebox
