#include <glob.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <latch>
#include <thread>
#include <utility>

#include "harness/blocks.h"
#include "harness/cases.h"
#include "harness/mappings.h"

namespace blackbox {
namespace {

constexpr size_t kLimit = 256 * kMiB;

void map_half_of_the_limit() {
  void* half =
      mmap(nullptr, kLimit / 2, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(half != MAP_FAILED);
  munmap(half, kLimit / 2);
}

void leaves_room() {
  map_half_of_the_limit();
  exercise_heap();
  map_half_of_the_limit();
}

// The blocks form a list through their first words, since there is no room for another.
size_t take_until_refused(size_t size, void*& list) {
  for (size_t taken = 0;; taken += size) {
    errno = 0;
    void* block = opaque(malloc(size));
    if (block == nullptr) {
      CHECK(errno == ENOMEM);
      return taken;
    }
    *static_cast<void**>(block) = std::exchange(list, block);
  }
}

void free_list(void* list) {
  while (list != nullptr) free(std::exchange(list, *static_cast<void**>(list)));
}

// What one size gave back must serve the next.
void recovers_for_every_size() {
  for (size_t size : {size_t{48}, 40 * kMiB, size_t{256}, 300 * kKiB, kKiB, 150 * kMiB, 20 * kKiB,
                      4 * kMiB, size_t{5000}, size_t{70000}}) {
    void* list = nullptr;
    const size_t taken = take_until_refused(size, list);
    free_list(list);
    if (taken < kLimit / 2) fail("only %zu MiB in blocks of %zu", taken / kMiB, size);
  }
  exercise_heap();
}

void leaves_room_after_the_limit() {
  for (size_t size : {2 * kKiB, 300 * kKiB, 40 * kMiB}) {
    void* list = nullptr;
    take_until_refused(size, list);
    free_list(list);
    map_half_of_the_limit();
  }
}

void every_call_fails_cleanly() {
  void* kept = malloc(1000);
  fill(kept, 1000, 1);
  void* list = nullptr;
  for (size_t size = 64 * kMiB; size >= 16; size /= 2) take_until_refused(size, list);
  for (size_t size : {100 * kKiB, 4 * kMiB, kHugeSize}) {
    void* aligned = nullptr;
    CHECK(calloc(1, size) == nullptr && realloc(opaque(kept), size) == nullptr);
    CHECK(posix_memalign(&aligned, 4 * kKiB, size) == ENOMEM);
  }
  free_list(list);
  CHECK(is_filled(kept, 1000, 1));
  exercise_heap();
}

// There is no room for whatever the allocator sets up for a thread.
void first_call_of_a_thread_at_the_limit() {
  void* list = nullptr;
  std::latch full(1);
  std::thread late([&] {
    full.wait();
    for (size_t size : kSizes) free(opaque(malloc(size)));
    free_list(list);
    touch_each_band();
  });
  for (size_t size = 64 * kMiB; size >= 256; size /= 2) take_until_refused(size, list);
  full.count_down();
  late.join();
}

void growth_needs_no_second_copy() {
  void* block = nullptr;
  for (size_t size = kMiB; size <= 200 * kMiB; size += kMiB) {
    if ((block = realloc(block, size)) == nullptr) fail("refused at %zu MiB", size / kMiB);
  }
  free(block);
}

// The same for a buffer like the last, whose pages an allocator would rather keep.
void buffer_grows_without_a_second_copy() {
  constexpr size_t kSize = 101 * kMiB;
  free(memset(opaque(malloc(kSize)), 1, kSize));
  auto* block = static_cast<char*>(memset(opaque(malloc(kSize)), 1, kSize));
  // Advice on all of its pages must not leave it in two mappings, which mremap would refuse.
  const size_t lead = address_of(block) % getpagesize();
  CHECK(madvise(block - lead, lead + kSize, MADV_DONTDUMP) == 0);
  void* grown = realloc(block, 180 * kMiB);
  CHECK(grown != nullptr);
  free(grown);
}

Cases limited_cases(const char* prefix, decltype(RLIMIT_AS) resource) {
  const auto limited = [resource](void (*body)()) {
    return [=] {
      const rlimit limit{kLimit, kLimit};
      restart_after([&] { CHECK(setrlimit(resource, &limit) == 0); });
      body();
    };
  };
  return {prefix,
          {
              {"leaves-room", limited(leaves_room)},
              {"recovers-for-every-size", limited(recovers_for_every_size)},
              {"leaves-room-after-the-limit", limited(leaves_room_after_the_limit)},
              {"every-call-fails-cleanly", limited(every_call_fails_cleanly)},
              {"first-call-of-a-thread", limited(first_call_of_a_thread_at_the_limit)},
              {"growth-needs-no-second-copy", limited(growth_needs_no_second_copy)},
              {"buffer-grows-without-a-second-copy", limited(buffer_grows_without_a_second_copy)},
          }};
}

void check_few_mappings(size_t size, size_t count) {
  // Until it has freed a block this big, glibc gives each a mapping of its own.
  free(opaque(malloc(2 * size)));
  const size_t before = read_mappings().size();
  Blocks blocks(count);
  for (size_t i = 0; i < count; ++i) {
    blocks.add(malloc(size));
    CHECK(blocks[i] != nullptr);
    *static_cast<char*>(blocks[i]) = 1;
  }
  for (size_t i = 0; i < count; i += 2) free(blocks[i]);
  CHECK_AT_MOST(read_mappings().size(), before + 999);
  malloc_trim(0);
  const size_t after_trim = read_mappings().size();
  CHECK_AT_MOST(after_trim, before + 999);
}

// Runs of small blocks are freed, long enough that whole huge pages fall empty between live ones.
void few_mappings_after_freeing_stripes() {
  constexpr size_t kSize = 16 * kKiB;
  constexpr size_t kStripe = 5 * kMiB / kSize;
  constexpr size_t kCount = 600 * kStripe;
  if (sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE) < ssize_t{4 * kGiB}) skip("needs 4 GiB");
  const size_t before = read_mappings().size();
  Blocks blocks(kCount);
  blocks.take(kCount, kSize);
  for (size_t i = 0; i < kCount; ++i) {
    if (i % kStripe >= kStripe / 8) free(blocks[i]);
  }
  CHECK_AT_MOST(read_mappings().size(), before + 999);
}

void core_dump_is_near_the_heaps_size() {
  constexpr size_t kHeap = 32 * kMiB;
  char pattern[256] = {};
  FILE* setting = fopen("/proc/sys/kernel/core_pattern", "r");
  CHECK(setting != nullptr && fgets(pattern, sizeof pattern, setting) != nullptr);
  if (strpbrk(pattern, "|/@") != nullptr) skip("core dumps go elsewhere on this machine");
  const rlimit limit{8 * kHeap, 8 * kHeap};
  if (setrlimit(RLIMIT_CORE, &limit) != 0) skip("core dumps are not allowed");
  char folder[] = "/tmp/nanozone-core-XXXXXX";
  CHECK(mkdtemp(folder) != nullptr && chdir(folder) == 0);
  if (fork() == 0) {
    for (size_t size : {size_t{128}, 2 * kKiB, 20 * kKiB, kMiB}) {
      for (size_t taken = 0; taken < kHeap / 4; taken += size) touched_block(size);
    }
    abort();
  }
  int status = 0;
  wait(&status);
  glob_t found{};
  struct stat core {};
  if (glob("*", 0, nullptr, &found) == 0) {
    stat(found.gl_pathv[0], &core);
    unlink(found.gl_pathv[0]);
  }
  rmdir(folder);
  // A dump that is cut short at the limit is not flagged as made.
  CHECK(WCOREDUMP(status) && core.st_size >= ssize_t{kHeap});
  CHECK_AT_MOST(core.st_size, 2 * kHeap);
}

const Cases kCases("limits",
                   {
                       {"few-mappings/4-KiB", [] { check_few_mappings(4 * kKiB, 60000); }},
                       {"few-mappings/64-KiB", [] { check_few_mappings(64 * kKiB, 8000); }},
                       {"few-mappings/300-KiB", [] { check_few_mappings(300 * kKiB, 4000); }},
                       {"few-mappings/4-MiB", [] { check_few_mappings(4 * kMiB, 2400); }},
                       {"core-dump-is-near-the-heaps-size", core_dump_is_near_the_heaps_size},
                   });

const Cases kSlowCases("slow/limits",
                       {{"few-mappings/stripes", few_mappings_after_freeing_stripes}});

const Cases kAddressSpaceCases = limited_cases("limits/address-space", RLIMIT_AS);
const Cases kDataCases = limited_cases("limits/data", RLIMIT_DATA);

}  // namespace
}  // namespace blackbox
