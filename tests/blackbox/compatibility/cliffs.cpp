// Nothing here is timed. A cliff shows in page faults, or as a time-out.

#include <sys/time.h>

#include "harness/blocks.h"
#include "harness/cases.h"

namespace blackbox {
namespace {

// A copy for each page of growth would move half a terabyte.
void bytewise_growth_is_linear() {
  constexpr size_t kFinalSize = 64 * kMiB;
  unsigned char* block = nullptr;
  size_t moved = 0;
  for (size_t size = 0; size < kFinalSize; ++size) {
    const uintptr_t before = address_of(block);
    block = static_cast<unsigned char*>(realloc(block, size + 1));
    CHECK(block != nullptr);
    block[size] = static_cast<unsigned char>(size);
    // A bigger block may move by mremap, which copies nothing.
    if (address_of(block) != before && size < 128 * kKiB) moved += size;
  }
  CHECK_AT_MOST(moved, 32 * 128 * kKiB);
  CHECK_AT_MOST(page_faults(), 16 * kFinalSize / (4 * kKiB));
  for (size_t i = 0; i < kFinalSize; ++i) CHECK(block[i] == static_cast<unsigned char>(i));
}

// Neither block can count on free room after it.
void growth_in_turns_is_linear() {
  constexpr size_t kFinalSize = 48 * kMiB;
  char* blocks[2] = {};
  for (size_t size = 1; size < kFinalSize; size += 61) {
    for (char*& block : blocks) {
      CHECK((block = static_cast<char*>(realloc(block, size))) != nullptr);
      block[size - 1] = 1;
    }
  }
  CHECK_AT_MOST(page_faults(), 32 * kFinalSize / (4 * kKiB));
}

void untouched_calloc_costs_nothing() {
  const size_t before = resident_bytes();
  for (size_t size : {40 * kMiB, kHugeSize, kGiB}) {
    for (int round = 0; round < 20; ++round) {
      auto* block = static_cast<char*>(opaque(calloc(1, size)));
      CHECK(block != nullptr && block[size / 2] == 0);
      block[size / 2] = 1;
      CHECK_AT_MOST(resident_bytes(), before + 6 * kMiB);
      free(block);
    }
  }
}

// A size that goes to the kernel for each pair of calls runs a hundred times slower than the next.
void no_size_goes_to_the_kernel_each_time() {
  const auto repeat = [](size_t size) {
    for (int i = 0; i < 200; ++i) {
      auto* block = static_cast<char*>(opaque(malloc(size)));
      block[0] = block[size - 1] = 1;
      free(opaque(block));
    }
  };
  for (size_t power = 16; power <= 16 * kMiB; power *= 2) {
    for (size_t size : {power - 1, power, power + 1, power + power / 2}) {
      repeat(size);
      const size_t before = page_faults();
      repeat(size);
      const size_t faults = page_faults() - before;
      if (faults > 20) fail("200 pairs of size %zu took %zu page faults", size, faults);
    }
  }
}

// A search through the holes for each request would take ten billion steps.
void holes_do_not_slow_allocation() {
  constexpr size_t kHoles = 100000;
  constexpr size_t kSize = 33 * kKiB;
  const itimerval time_out{.it_interval = {}, .it_value = {.tv_sec = 10, .tv_usec = 0}};
  setitimer(ITIMER_VIRTUAL, &time_out, nullptr);
  Blocks blocks(2 * kHoles);
  for (size_t i = 0; i < 2 * kHoles; ++i) blocks.add(malloc(kSize));
  for (size_t i = 0; i < 2 * kHoles; i += 2) free(blocks[i]);
  for (size_t i = 0; i < kHoles; ++i) CHECK(opaque(malloc(2 * kSize)) != nullptr);
}

const Cases kCases("cliffs", {
                                 {"bytewise-growth-is-linear", bytewise_growth_is_linear},
                                 {"growth-in-turns-is-linear", growth_in_turns_is_linear},
                                 {"untouched-calloc-costs-nothing", untouched_calloc_costs_nothing},
                                 {"no-size-goes-to-the-kernel-each-time",
                                  no_size_goes_to_the_kernel_each_time},
                             });

const Cases kSlowCases("slow/cliffs",
                       {{"holes-do-not-slow-allocation", holes_do_not_slow_allocation}});

}  // namespace
}  // namespace blackbox
