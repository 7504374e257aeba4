// Linked -static, with the library and without. It names every entry point, so that one missing
// from the library would bring in glibc's malloc beside it and break the link.
//
//   static-NAME                   uses them
//   static-NAME pages SIZE        the same, if the page size is that
//   static-NAME options           checks that an option acts, unless the program is privileged
#include <nanozone/nanozone.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/blocks.h"
#include "harness/entry_points.h"
#include "helpers/new_failure.h"

#pragma weak nanozone_owner
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using namespace blackbox;

void use_every_entry_point() {
  void* aligned = nullptr;
  CHECK(posix_memalign(&aligned, 64, 10) == 0);
  for (void* block :
       {aligned, malloc(10), calloc(2, 5), realloc(nullptr, 10), reallocarray(nullptr, 2, 5),
        memalign(64, 10), aligned_alloc(64, 64), valloc(10), pvalloc(10), __libc_malloc(10),
        __libc_calloc(2, 5), __libc_realloc(nullptr, 10), __libc_memalign(64, 10),
        __libc_valloc(10), __libc_pvalloc(10), operator new(10),
        static_cast<void*>(strdup("ten bytes"))}) {
    CHECK(malloc_usable_size(block) >= 10);
    CHECK(nanozone_owner == nullptr || nanozone_owner(block) != NANOZONE_OWNER_NONE);
    __libc_free(opaque(block));
  }
  CHECK(is_aligned(valloc(1), getpagesize()));
  CHECK(malloc_usable_size(pvalloc(1)) >= static_cast<size_t>(getpagesize()));
  CHECK(mallopt(M_ARENA_MAX, 2) == 1 && mallinfo().uordblks > 0 && bytes_in_use() > 0);
  FILE* nowhere = fopen("/dev/null", "w");
  CHECK(malloc_info(0, nowhere) == 0);
  opaque(&malloc_stats);
  check_new_failures();
}

// A release that is not in whole pages would clear a neighbour, or leave calloc's block dirty.
void release_between_live_blocks() {
  for (size_t size : {5 * kKiB, 36 * kKiB, 100 * kKiB, kMiB + 4 * kKiB}) {
    Blocks blocks(16 * kMiB / size);
    blocks.take(16 * kMiB / size, size);
    for (size_t i = 0; i < blocks.size(); ++i) fill(blocks[i], size, i);
    for (size_t i = 0; i < blocks.size(); i += 2) free(blocks[i]);
    malloc_trim(0);
    for (size_t i = 0; i < blocks.size(); i += 2) CHECK(is_zero(blocks[i] = calloc(1, size), size));
    for (size_t i = 1; i < blocks.size(); i += 2) CHECK(is_filled(blocks[i], size, i));
    blocks.free_all();
  }
}

// qemu ignores releases of addresses that mremap has taken pages from, though it follows others.
void release_where_a_block_has_moved_out() {
  constexpr size_t kSize = 4 * kMiB;
  free(touched_block(kSize));
  malloc_trim(0);
  Blocks blocks(4);
  for (size_t i = 0; i < 4; ++i) blocks.add(malloc(kSize));
  for (size_t i : {0, 2}) CHECK((blocks[i] = realloc(blocks[i], 3 * kSize)) != nullptr);
  for (int round = 0; round < 2; ++round) {
    void* block = calloc(1, kSize);
    CHECK(is_zero(block, kSize));
    free(opaque(memset(block, 0xff, kSize)));
    malloc_trim(0);
  }
  blocks.free_all();
}

}  // namespace

int main(int argc, char** argv) {
  CHECK((nanozone_owner != nullptr) == (library_under_test() != nullptr));
  if (argc == 2) {
    const bool is_privileged = getauxval(AT_SECURE) != 0;
    CHECK(is_privileged == (getegid() != getgid()));
    const auto expected = is_privileged ? NANOZONE_OWNER_NANO : NANOZONE_OWNER_HELPER;
    CHECK(nanozone_owner(malloc(16)) == expected);
    return 0;
  }
  if (argc == 3 && getpagesize() != atoi(argv[2])) skip("this qemu cannot set the page size");
  use_every_entry_point();
  release_where_a_block_has_moved_out();
  exercise_heap();
  release_between_live_blocks();
  void* huge = touched_block(kHugeSize + 4 * kKiB);
  for (size_t size : {kHugeSize + 20 * kKiB, kHugeSize - 4 * kKiB}) {
    CHECK((huge = realloc(huge, size)) != nullptr && *static_cast<char*>(huge) == 1);
  }
  free(huge);
  run_on_thread(touch_each_band);
  run_in_child(touch_each_band);
}
