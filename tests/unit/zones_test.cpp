#include <nanozone/nanozone.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "harness/isolation.h"
#include "harness/model.h"
#include "pages/page_heap.h"
#include "zones/created_zone.h"

namespace whitebox {
namespace {

using namespace nz;

constexpr size_t kOneOfEachKind[] = {40, 3 * KiB, 100 * KiB, 3 * MiB, kSmallestHugeBlock};

void require_owner(void* block, nanozone_owner_t owner, size_t size) {
  REQUIRE(nanozone_owner(block) == owner);
  REQUIRE(malloc_size(block) == size);
  REQUIRE(malloc_zone_from_ptr(block) == malloc_default_zone());
  default_free(block);
  REQUIRE(nanozone_owner(block) == NANOZONE_OWNER_NONE);
}

void use_up_all_pages() {
  fake_kernel::refuse(SYS_mmap);
  malloc_zone_pressure_relief(nullptr, 0);
  while (page_heap::allocate({os::page_size(), os::page_size()}).start != 0) continue;
}

ISOLATED_CASE("nano serves up to 256 bytes in quanta, and counts size 0 as one", "[zones]") {
  require_owner(default_calloc(1, 40), NANOZONE_OWNER_NANO, 48);
  require_owner(default_malloc(0), NANOZONE_OWNER_NANO, 16);
  require_owner(default_calloc(0, 0), NANOZONE_OWNER_NANO, 16);
  const void* first = default_malloc(0);
  REQUIRE(default_malloc(0) != first);
  for (size_t size = 1; size <= 256; ++size) {
    require_owner(default_malloc(size), NANOZONE_OWNER_NANO, align_up(size, 16));
    require_owner(default_memalign(16, size), NANOZONE_OWNER_NANO, align_up(size, 16));
  }
}

ISOLATED_CASE("fallback: the helper serves larger sizes", "[zones]") {
  for (size_t size = 257; size < 3 * kSmallestHugeBlock; size += size / 5) {
    CAPTURE(size);
    REQUIRE(malloc_good_size(size) >= size);
    REQUIRE((size <= KiB || malloc_good_size(size) <= size + size / 8));
    require_owner(default_malloc(size), NANOZONE_OWNER_HELPER, malloc_good_size(size));
  }
}

ISOLATED_CASE("fallback: the helper serves small blocks that are more aligned", "[zones]") {
  for (size_t alignment = 32; alignment <= 64 * MiB; alignment *= 2) {
    // Each twice, for the miss and then the hit.
    for (const size_t size : {0, 0, 1, 1, 100, 100, 256, 256}) {
      void* block = default_memalign(alignment, size);
      REQUIRE(address_of(block) % alignment == 0);
      REQUIRE(nanozone_owner(block) == NANOZONE_OWNER_HELPER);
      REQUIRE(malloc_size(block) >= size);
      default_free(block);
    }
  }
}

ISOLATED_CASE("fallback: the helper serves everything with MallocNanoZone=0", "[zones]") {
  setenv("MallocNanoZone", "0", 1);
  for (size_t size = 0; size <= 256; ++size) {
    const size_t rounded = std::max<size_t>(align_up(size, 16), 16);
    require_owner(default_malloc(size), NANOZONE_OWNER_HELPER, rounded);
    require_owner(default_calloc(1, size), NANOZONE_OWNER_HELPER, rounded);
  }
}

ISOLATED_CASE("fallback: the helper serves when nano cannot get a slab", "[zones]") {
  // Each pins a slab of the helper's: one of the same size, and one of a larger size.
  REQUIRE(default_memalign(64, 64) != nullptr);
  REQUIRE(default_malloc(288) != nullptr);
  use_up_all_pages();
  require_owner(default_malloc(64), NANOZONE_OWNER_HELPER, 64);
  require_owner(default_calloc(1, 256), NANOZONE_OWNER_HELPER, 288);
  while (default_malloc(64) != nullptr) continue;
  REQUIRE(errno == ENOMEM);
  fake_kernel::stop_refusing();
  require_owner(default_malloc(64), NANOZONE_OWNER_NANO, 64);
}

ISOLATED_CASE("only the start of a live block has an owner", "[zones]") {
  for (const uintptr_t address : {uintptr_t{0}, uintptr_t{16}, address_of(&errno), UINTPTR_MAX}) {
    REQUIRE(nanozone_owner(pointer_to(address)) == NANOZONE_OWNER_NONE);
  }
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  for (const size_t size : kOneOfEachKind) {
    REQUIRE(nanozone_owner(malloc_zone_malloc(zone, size)) == NANOZONE_OWNER_OTHER);
    const uintptr_t block = address_of(default_malloc(size));
    for (const size_t offset : {size_t{1}, size_t{16}, size / 2, size - 8, size_t{1} << 48}) {
      REQUIRE(nanozone_owner(pointer_to(block + offset)) == NANOZONE_OWNER_NONE);
    }
  }
}

ISOLATED_CASE("a rare class touches one page, and a busy one reaches the hit path", "[zones]") {
  void* block = default_malloc(40);
  REQUIRE(fake_kernel::resident_bytes(outer({address_of(block), 1}, kGranuleSize)) ==
          os::page_size());
  for (int round = 0; round < 200; ++round) block = (default_free(block), default_malloc(40));
  REQUIRE(try_free(block));
}

ISOLATED_CASE("a busy zone reaches its hit path, which takes only its live blocks", "[zones]") {
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  for (int round = 0; round < 200; ++round) malloc_zone_free(zone, malloc_zone_malloc(zone, 48));
  auto* block = static_cast<char*>(malloc_zone_malloc(zone, 48));
  REQUIRE_FALSE(try_free(block));
  REQUIRE_FALSE(try_free_in_zone(default_malloc(48)));
  REQUIRE_FALSE(try_free_in_zone(block + 16));
  REQUIRE_FALSE(try_free_in_zone(block + 200 * 48));
  REQUIRE(try_free_in_zone(block));
  REQUIRE_FALSE(try_free_in_zone(block));
  REQUIRE(malloc_zone_malloc(zone, 48) == block);
  malloc_destroy_zone(zone);
  REQUIRE_FALSE(try_free_in_zone(block));
}

ISOLATED_CASE("a freed block is the next one out, on the hit paths", "[zones]") {
  for (size_t size = 0; size <= kLargestSlabBlock; size += 1 + size / 3) {
    for (int warming = 0; warming < 200; ++warming) default_free(default_malloc(size));
    void* block = try_malloc(size);
    REQUIRE(block != nullptr);
    Contents{block, malloc_size(block), 1, 8}.write();
    REQUIRE(try_free(block));
    REQUIRE(default_calloc(1, size) == block);
    REQUIRE(reads_as_zero(block, size));
  }
}

ISOLATED_CASE("misuse is stopped inside the window and outside it", "[zones]") {
  const auto misuse_each_kind = [](bool in_window) {
    for (const size_t size : kOneOfEachKind) {
      CAPTURE(in_window, size);
      char* block = static_cast<char*>(default_malloc(size));
      size_t tag = 0;
      REQUIRE(window::classes.read(block, tag) == (in_window && size < kSmallestHugeBlock));
      REQUIRE(last_words([&] { default_free(block + 16); }).starts_with("nanozone: invalid free"));
      default_free(block);
      REQUIRE(last_words([&] { default_free(block); }).starts_with("nanozone: double free"));
    }
  };
  in_child([&] { misuse_each_kind(true); });
  fake_kernel::occupy(os::quiet_addresses());
  misuse_each_kind(false);
}

ISOLATED_CASE("a block that is mapped for its alignment is not cached", "[zones]") {
  void* block = nullptr;
  for (int round = 0; round < 8; ++round) {
    block = default_memalign(64 * MiB, 100 * KiB);
    default_free(block);
  }
  REQUIRE(fake_kernel::mapped_bytes({address_of(block), 100 * KiB}) == 0);
}

ISOLATED_CASE("a loop's buffer stays with the thread until another run is needed", "[zones]") {
  for (int round = 0; round < 12; ++round) default_free(default_malloc(2 * MiB));
  REQUIRE(page_heap::statistics().used == 2 * MiB);
  void* buffer = default_malloc(2 * MiB);
  default_free(buffer);
  REQUIRE(last_words([&] { default_free(buffer); }).starts_with("nanozone: double free"));
  REQUIRE(default_malloc(3 * MiB / 2) == buffer);
  REQUIRE(page_heap::statistics().used == 3 * MiB / 2);
}

ISOLATED_CASE("a cached run goes only to a request that it is aligned for", "[zones]") {
  for (size_t round = 0; round < 200; ++round) {
    const size_t alignment = kPageSize << round * 7 % 10;
    void* block = default_memalign(alignment, round % 3 == 0 ? 2 * MiB : 100 * KiB);
    REQUIRE(address_of(block) % alignment == 0);
    default_free(block);
  }
}

ISOLATED_CASE("calloc leaves fresh and released pages untouched", "[zones]") {
  // Resident means nonzero to the fake, so a byte that calloc does not know of shows a clearing.
  constexpr size_t kSize = 4 * MiB;
  char* block = static_cast<char*>(default_calloc(1, kSize));
  Contents{block, kSize}.write();
  default_free(block);
  malloc_zone_pressure_relief(nullptr, 0);
  block[kSize / 2] = 1;
  REQUIRE(default_calloc(1, kSize) == block);
  REQUIRE(block[kSize / 2] == 1);
  REQUIRE(fake_kernel::resident_bytes({address_of(block), kSize}) == os::page_size());
}

ISOLATED_CASE("realloc resizes runs in place and huge blocks by mremap", "[zones]") {
  void* run = default_malloc(2 * MiB);
  REQUIRE(default_realloc(run, 8 * MiB) == run);
  REQUIRE(default_realloc(run, 2 * MiB) == run);
  REQUIRE(page_heap::statistics().used < 4 * MiB);

  const Contents huge{default_malloc(kSmallestHugeBlock), kSmallestHugeBlock, 1, MiB};
  huge.write();
  REQUIRE(huge.is_intact(default_realloc(huge.block, 2 * huge.bytes), huge.bytes));
  REQUIRE(fake_kernel::calls(SYS_mremap) == 1);
}

ISOLATED_CASE("a thread that ends leaves nothing pinned", "[zones][threads]") {
  std::vector<void*> blocks(20000);
  std::thread([&] {
    for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = default_malloc(i % 1000);
  }).join();
  std::thread([&] { std::ranges::for_each(blocks, default_free); }).join();
  verify_heap_is_empty();
}

}  // namespace
}  // namespace whitebox
