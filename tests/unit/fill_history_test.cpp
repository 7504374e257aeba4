#include <sys/syscall.h>
#include <cstring>

#include "harness/isolation.h"
#include "os/memory.h"
#include "zones/default_zone.h"

namespace whitebox {
namespace {

using namespace nz;

constexpr size_t kSize = 6 * MiB;

void* take_filled(size_t size, int byte) { return memset(default_malloc(size), byte, size); }

bool is_advised(const void* block) {
  return fake_kernel::huge_advised_bytes({address_of(block), kSize}) == kSize;
}

void free_and_release(void* block) {
  default_free(block);
  malloc_zone_pressure_relief(nullptr, 0);
}

ISOLATED_CASE("a heap that only grows gets huge pages if its blocks are filled", "[zones]") {
  REQUIRE_FALSE(is_advised(take_filled(kSize, 'x')));
  for (int block = 0; block < 4; ++block) REQUIRE(is_advised(take_filled(kSize, 'x')));
}

ISOLATED_CASE("a huge block that is likely to be filled starts a huge page if it can", "[zones]") {
  constexpr size_t kSize = 41 * MiB;
  default_free(memset(default_malloc(kSize), 1, kSize));
  for (const size_t refusals : {0, 1}) {
    fake_kernel::refuse(SYS_mmap, 0, refusals);
    void* block = default_malloc(kSize);
    REQUIRE(find_block(block).run->source == Run::Source::kMapping);
    REQUIRE(find_block(block).run->pages.bytes == kSize);
    REQUIRE((refusals != 0 || address_of(block) % kChunkSize == 0));
    default_free(memset(block, 1, kSize));
  }
}

ISOLATED_CASE("one filled block does not lend huge pages to many untouched ones", "[zones]") {
  take_filled(kSize, 'x');
  for (int block = 0; block < 50; ++block) default_malloc(kSize);
  REQUIRE(fake_kernel::huge_advised_bytes() <= 2 * kSize);
}

ISOLATED_CASE("a live block is looked at without risk, and not if it is page-aligned", "[zones]") {
  memset(default_memalign(os::page_size(), kSize), 'x', kSize);
  void* protected_block = take_filled(kSize, 'x');
  REQUIRE_FALSE(is_advised(protected_block));
  REQUIRE(os::forbid_access({address_of(protected_block), kSize}));
  REQUIRE_FALSE(is_advised(default_malloc(kSize)));
}

ISOLATED_CASE("blocks that the program clears count as filled, unlike untouched ones", "[zones]") {
  in_child([] {
    for (int round = 0; round < 2; ++round) free_and_release(take_filled(kSize, 0));
    REQUIRE(is_advised(default_malloc(kSize)));
  });
  for (int round = 0; round < 80; ++round) free_and_release(default_malloc(kSize));
  REQUIRE(fake_kernel::huge_advised_bytes() == 0);
}

ISOLATED_CASE("calloc's blocks and huge ones never get a tripwire", "[zones]") {
  for (int round = 0; round < 3; ++round) {
    for (void* block : {default_calloc(1, kSize), default_malloc(kSmallestHugeBlock)}) {
      REQUIRE(fake_kernel::resident_bytes({address_of(block), malloc_size(block)}) == 0);
      default_free(block);
    }
    malloc_zone_pressure_relief(nullptr, 0);
  }
}

}  // namespace
}  // namespace whitebox
