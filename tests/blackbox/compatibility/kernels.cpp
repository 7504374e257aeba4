#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "harness/blocks.h"
#include "harness/cases.h"
#include "harness/loader.h"
#include "harness/mappings.h"
#include "harness/seccomp.h"

namespace blackbox {
namespace {

// Only the static program is aligned for other page sizes.
void with_page_size(const char* size) {
  utsname machine{};
  uname(&machine);
  unsetenv("LD_PRELOAD");
  become({std::string("qemu-") + machine.machine, "-p", size, static_program(), "pages", size});
}

// Dirties a heap, lets the allocator release it, and takes it again through calloc.
void check_calloc_after_release(void (*meddle)() = nullptr) {
  constexpr size_t kBytes = 48 * kMiB;
  for (size_t size : {size_t{256}, 20 * kKiB, 300 * kKiB, 4 * kMiB, kBytes}) {
    Blocks blocks(kBytes / size);
    for (bool trim : {false, true, false}) {
      for (size_t i = 0; i < kBytes / size; ++i) {
        blocks.add(calloc(1, size));
        CHECK(blocks[i] != nullptr && is_zero(blocks[i], size));
        memset(blocks[i], 0xff, size);
      }
      if (meddle != nullptr) meddle();
      blocks.free_all();
      if (trim) malloc_trim(0);
    }
  }
}

std::function<void()> with_refused(int call, int error) {
  return [=] {
    restart_after([=] { refuse_system_call(call, error); });
    check_calloc_after_release();
    auto* block = static_cast<char*>(touched_block(kHugeSize));
    for (size_t size : {2 * kHugeSize, kHugeSize / 2}) {
      block = static_cast<char*>(realloc(block, size));
      CHECK(block != nullptr && block[kHugeSize / 4] == 1);
    }
  };
}

void madvise_fails_later() {
  exercise_heap(32 * kMiB);
  malloc_trim(0);
  refuse_system_call(SYS_madvise, EPERM);
  check_calloc_after_release();
}

void under_mlockall() {
  exercise_heap();
  malloc_trim(0);
  // Locks as pages are touched. The probe shows whether the limit on locked memory binds us.
  if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0 ||
      mmap(nullptr, kGiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
    skip("may not lock this much memory");
  }
  check_calloc_after_release();
}

// madvise then clears the pages before the locked one, and fails. The live blocks in between keep
// the range from being unmapped instead.
void with_locked_pages() {
  constexpr size_t kSize = 300 * kKiB;
  exercise_heap();
  malloc_trim(0);
  Blocks blocks(32);
  blocks.take(32, kSize);
  for (size_t i = 0; i < blocks.size(); i += 2) {
    if (mlock(static_cast<char*>(blocks[i]) + kSize / 2, 1) != 0) skip("may not lock memory");
    free(memset(blocks[i], 0xff, kSize));
  }
  malloc_trim(0);
  for (size_t i = 0; i < blocks.size(); ++i) CHECK(is_zero(calloc(1, kSize), kSize));
}

void huge_pages_never() {
  restart_after([] { CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0); });
  check_calloc_after_release();
}

void huge_pages_always() { check_calloc_after_release(imitate_huge_pages_always); }

// The program maps pages of its own just past the heap's mappings, and moves the break.
void heap_is_hemmed_in() {
  const size_t page = getpagesize();
  std::vector<void*> own_pages;
  for (int round = 0; round < 4; ++round) {
    for (const Mapping& each : read_mappings()) {
      for (uintptr_t address : {each.start - page, each.end}) {
        if (!each.is_anonymous || each.end > address_of(&page) - kGiB / 8) continue;
        void* own = mmap(reinterpret_cast<void*>(address), page, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (own == MAP_FAILED) continue;
        fill(own, page, 9);
        own_pages.push_back(own);
      }
    }
    for (size_t size : kSizes) {
      for (size_t taken = 0; taken < 4 * kMiB; taken += size + 64) touched_block(size);
    }
    exercise_heap();
    malloc_trim(0);
  }
  for (void* own : own_pages) CHECK(is_filled(own, page, 9));
}

// An unlimited stack makes the kernel lay the address space out from the bottom up.
void legacy_layout() {
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  restart_after([&] {
    if (setrlimit(RLIMIT_STACK, &unlimited) != 0) skip("the stack has a hard limit");
  });
  check_calloc_after_release();
}

const Cases kCases("kernels", {
                                  {"pages-of-4-KiB", [] { with_page_size("4096"); }},
                                  {"pages-of-16-KiB", [] { with_page_size("16384"); }},
                                  {"pages-of-64-KiB", [] { with_page_size("65536"); }},
                                  {"39-bit-addresses",
                                   [] {
                                     become({built_file("bare"), "39-bits", "early"});
                                   }},
                                  {"legacy-layout", legacy_layout},
                                  {"heap-is-hemmed-in", heap_is_hemmed_in},
                                  {"huge-pages-as-they-are", [] { check_calloc_after_release(); }},
                                  {"huge-pages-always", huge_pages_always},
                                  {"huge-pages-never", huge_pages_never},
                                  {"madvise-fails", with_refused(SYS_madvise, EINVAL)},
                                  {"madvise-does-nothing", with_refused(SYS_madvise, 0)},
                                  {"madvise-fails-later", madvise_fails_later},
                                  {"mremap-fails", with_refused(SYS_mremap, ENOSYS)},
                                  {"getrandom-fails", with_refused(SYS_getrandom, ENOSYS)},
                                  {"mlockall", under_mlockall},
                                  {"locked-pages", with_locked_pages},
                              });

}  // namespace
}  // namespace blackbox
