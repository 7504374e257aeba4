#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <set>

#include "harness/blocks.h"
#include "harness/cases.h"
#include "harness/entry_points.h"
#include "harness/loader.h"
#include "harness/seccomp.h"

#define CHECK_REFUSED(call, error) CHECK((errno = 0, opaque(call)) == nullptr && errno == (error))

namespace blackbox {
namespace {

constexpr size_t kHalfOfSizes = SIZE_MAX / 2 + 1;

// Those near the top wrap around when they are rounded up to a class, a page or an alignment.
constexpr size_t kImpossibleSizes[] = {SIZE_MAX,        SIZE_MAX - 1,     SIZE_MAX - 15,
                                       SIZE_MAX - 4095, SIZE_MAX - 65535, SIZE_MAX - 2 * kMiB,
                                       SIZE_MAX - kGiB, kHalfOfSizes,     kHalfOfSizes - 1,
                                       size_t{1} << 62, size_t{1} << 57};

void every_size_is_aligned() {
  for (size_t size = 0; size < 80 * kMiB; size += size < 40000 ? 1 : size / 9) {
    void* blocks[] = {malloc(size), malloc(size), realloc(malloc(1), size + 1),
                      calloc(1, std::min(size, size % 2000))};
    CHECK(malloc_usable_size(blocks[0]) >= size);
    for (void* block : blocks) {
      if (!is_aligned(block, 16)) fail("size %zu gave %p", size, block);
      free(block);
    }
  }
}

void size_zero_is_distinct() {
  const size_t zero = opaque(size_t{0});
  std::set<void*> blocks;
  for (int i = 0; i < 100; ++i) {
    void* aligned = nullptr;
    CHECK(posix_memalign(&aligned, 64, zero) == 0);
    for (void* block : {malloc(zero), calloc(zero, 8), calloc(8, zero), realloc(nullptr, zero),
                        reallocarray(nullptr, zero, zero), memalign(kMiB, zero), valloc(zero),
                        pvalloc(zero), aligned_alloc(32, zero), aligned}) {
      CHECK(is_aligned(block, 16) && blocks.insert(block).second);
    }
  }
  for (void* block : blocks) free(block);
}

void realloc_to_zero_frees() {
  for (size_t size : kSizes) {
    for (size_t taken = 0; taken < 64 * kMiB; taken += std::max<size_t>(size, 64)) {
      CHECK(realloc(opaque(malloc(size)), opaque(size_t{0})) == nullptr);
    }
    CHECK(reallocarray(opaque(malloc(size)), opaque(size_t{0}), 8) == nullptr);
    CHECK_AT_MOST(bytes_in_use(), 8 * kMiB);
  }
}

void null_is_harmless() {
  free(opaque<void*>(nullptr));
  CHECK(malloc_usable_size(opaque<void*>(nullptr)) == 0);
}

void impossible_sizes_are_refused() {
  for (size_t size : kImpossibleSizes) {
    size = opaque(size);
    CHECK_REFUSED(malloc(size), ENOMEM);
    CHECK_REFUSED(calloc(1, size), ENOMEM);
    CHECK_REFUSED(realloc(nullptr, size), ENOMEM);
    CHECK_REFUSED(valloc(size), ENOMEM);
    CHECK_REFUSED(pvalloc(size), ENOMEM);
    for (size_t alignment : {size_t{16}, 4 * kKiB, 4 * kMiB, kGiB, kHalfOfSizes}) {
      CHECK_REFUSED(memalign(alignment, size), ENOMEM);
      CHECK_REFUSED(aligned_alloc(alignment, size), ENOMEM);
      void* untouched = &size;
      CHECK(posix_memalign(&untouched, alignment, size) == ENOMEM && untouched == &size);
    }
  }
  CHECK_REFUSED(memalign(opaque(kHalfOfSizes), 1), ENOMEM);
  exercise_heap();
}

// A negative length, while the allocator has a freed buffer at hand.
void impossible_sizes_get_no_kept_buffer() {
  for (size_t size : kImpossibleSizes) {
    for (int round = 0; round < 12; ++round) free(touched_block(2 * kMiB));
    CHECK_REFUSED(malloc(opaque(size)), ENOMEM);
    CHECK_REFUSED(memalign(64, opaque(size)), ENOMEM);
  }
}

// Programs ask for more than there is to learn how much there is, or take a length from bad input.
void more_than_the_machine_has() {
  constexpr size_t kSize = size_t{1} << 44;
  void* mapping = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping != MAP_FAILED) skip("this kernel promises any amount");
  CHECK_REFUSED(malloc(kSize), ENOMEM);
  CHECK_REFUSED(calloc(kSize, 1), ENOMEM);
  CHECK_REFUSED(realloc(malloc(kHugeSize), kSize), ENOMEM);
}

void overflow_is_refused() {
  const size_t root = opaque(size_t{1} << 32);
  for (auto [count, size] : {std::pair{root, root},
                             {root + 1, root},
                             {opaque(kHalfOfSizes) + 8, 2},
                             {opaque(SIZE_MAX), opaque(SIZE_MAX)}}) {
    CHECK_REFUSED(calloc(count, size), ENOMEM);
    CHECK_REFUSED(reallocarray(nullptr, count, size), ENOMEM);
  }
}

void check_kept_after_refusal(size_t size) {
  void* block = malloc(size);
  fill(block, size, 3);
  for (size_t wanted : kImpossibleSizes) {
    CHECK_REFUSED(realloc(opaque(block), opaque(wanted)), ENOMEM);
  }
  CHECK_REFUSED(reallocarray(opaque(block), opaque(kHalfOfSizes), 2), ENOMEM);
  void* other = touched_block(size);
  CHECK(other != block && is_filled(block, size, 3));
  free(other);
  free(block);
}

void refused_realloc_keeps_the_block() {
  for (size_t size : kSizes) check_kept_after_refusal(size);
  check_kept_after_refusal(kHugeSize);
}

void every_alignment_to_a_gibibyte() {
  for (size_t alignment = sizeof(void*); alignment <= kGiB; alignment *= 2) {
    for (size_t size : {size_t{1}, size_t{100}, size_t{3000}, size_t{70000}, alignment,
                        alignment + 1, 3 * alignment}) {
      if (size > 256 * kMiB) continue;
      void* blocks[] = {nullptr, memalign(alignment, size), aligned_alloc(alignment, size)};
      CHECK(posix_memalign(blocks, alignment, size) == 0);
      for (void*& block : blocks) {
        if (!is_aligned(block, alignment)) fail("%zu at %zu gave %p", size, alignment, block);
        CHECK(malloc_usable_size(block) >= size);
        static_cast<char*>(block)[malloc_usable_size(block) - 1] = 1;
        fill(block, std::min(size, kKiB), &block - blocks);
      }
      for (void*& block : blocks) {
        CHECK(is_filled(block, std::min(size, kKiB), &block - blocks));
        free(block);
      }
    }
  }
}

void page_alignment() {
  const size_t page = sysconf(_SC_PAGESIZE);
  for (size_t size : kSizes) {
    CHECK(is_aligned(valloc(size), page));
    void* block = pvalloc(size);
    CHECK(is_aligned(block, page) && malloc_usable_size(block) >= (size + page - 1) / page * page);
  }
}

void odd_alignments() {
  auto* const glibc_aligned_alloc =
      find_function<void*(size_t, size_t)>(libc_handle(), "aligned_alloc");
  for (size_t alignment : {0, 1, 2, 3, 4, 12, 24, 48, 100, 1000, 5000, 100000, 3000000}) {
    const size_t rounded = std::max<size_t>(std::bit_ceil(alignment), 16);
    // glibc refuses these in aligned_alloc only from 2.38 on.
    const bool is_accepted = glibc_aligned_alloc(alignment, 40) != nullptr;
    for (int i = 0; i < 8; ++i) {
      CHECK(is_aligned(memalign(alignment, 40), rounded));
      CHECK(!is_accepted || is_aligned(aligned_alloc(alignment, 40), rounded));
    }
    void* untouched = &alignment;
    CHECK(posix_memalign(&untouched, alignment, 40) == EINVAL && untouched == &alignment);
  }
  CHECK_REFUSED(memalign(opaque(kHalfOfSizes + 1), 1), EINVAL);
  CHECK_REFUSED(memalign(opaque(SIZE_MAX), 1), EINVAL);
}

void check_free_keeps_errno() {
  for (size_t size : {size_t{128}, 20 * kKiB, 300 * kKiB, kHugeSize}) {
    Blocks blocks(kHugeSize / size);
    blocks.take(kHugeSize / size, size);
    for (void* block : blocks) {
      errno = EDOM;
      free(opaque(block));
      CHECK(*opaque(&errno) == EDOM);
    }
  }
}

void free_keeps_errno_when_the_kernel_refuses() {
  refuse_system_call(SYS_madvise, EAGAIN);
  refuse_system_call(SYS_munmap, ENOMEM);
  check_free_keeps_errno();
}

void check_resize(size_t from, size_t to) {
  void* block = malloc(from);
  const size_t usable = malloc_usable_size(block);
  fill(block, usable, to);
  block = realloc(block, to);
  if (block == nullptr || !is_filled(block, std::min(usable, to), to)) {
    fail("bytes were lost from size %zu to %zu", from, to);
  }
  CHECK(malloc_usable_size(block) >= to);
  free(block);
}

void usable_bytes_survive_realloc() {
  for (size_t from : kSizes) {
    for (size_t to : kSizes) check_resize(from, to);
    check_resize(from, kHugeSize);
  }
  for (size_t from = 1; from < 3 * kMiB; from += 1 + from / 16) check_resize(from, 2 * from + 99);
  for (size_t to : {size_t{100}, kMiB, kHugeSize / 2, 2 * kHugeSize}) {
    check_resize(kHugeSize + 1, to);
  }
}

void usable_bytes_do_not_overlap() {
  for (size_t size = 1; size < kMiB; size += 1 + size / 8) {
    Blocks blocks(24);
    blocks.take(24, size);
    for (size_t i = 0; i < blocks.size(); ++i) fill(blocks[i], malloc_usable_size(blocks[i]), i);
    for (size_t i = 0; i < blocks.size(); ++i) {
      CHECK(is_filled(blocks[i], malloc_usable_size(blocks[i]), i));
    }
    blocks.free_all();
  }
}

// Advice on part of a block splits its mapping, and mremap refuses a range of several mappings.
void realloc_of_a_partly_advised_block() {
  const size_t page = sysconf(_SC_PAGESIZE);
  for (size_t size : {4 * kMiB, kHugeSize}) {
    auto* block = static_cast<char*>(valloc(size));
    fill(block, size, 5);
    CHECK(madvise(block + 4 * page, page, MADV_DONTDUMP) == 0);
    void* grown = realloc(block, 3 * size);
    CHECK(grown != nullptr && is_filled(grown, size, 5));
    free(grown);
  }
}

// glibc unmaps a block of more than 32 MiB without a look inside, so what the program did to its
// pages ends there.
void free_of_a_partly_protected_block() {
  for (size_t size : {kHugeSize, 34 * kMiB}) {
    auto* block = static_cast<char*>(valloc(size));
    CHECK(mprotect(block + kMiB, size - 2 * kMiB, PROT_NONE) == 0);
    free(block);
    free(touched_block(size));
  }
}

// The same for a buffer that is filled again and again, whose pages an allocator would rather keep.
void use_buffers_and_alter_a_page(void (*alter)(void* page, size_t bytes)) {
  const auto page = static_cast<size_t>(getpagesize());
  for (size_t size : {32 * kMiB + 1, 40 * kMiB}) {
    for (int round = 0; round < 6; ++round) {
      auto* block = static_cast<char*>(memset(malloc(size), 1, size));
      char* second_page = block + page - address_of(block) % page;
      static const char* inherited;
      inherited = second_page;
      run_in_child([] { CHECK(*inherited == 1); });
      alter(second_page, page);
      free(block);
    }
  }
}

void free_of_a_partly_protected_buffer() {
  use_buffers_and_alter_a_page(
      [](void* page, size_t bytes) { CHECK(mprotect(page, bytes, PROT_NONE) == 0); });
}

// Emulators may refuse this advice, which does no harm.
void free_of_a_buffer_hidden_from_children() {
  use_buffers_and_alter_a_page(
      [](void* page, size_t bytes) { madvise(page, bytes, MADV_DONTFORK); });
  use_buffers_and_alter_a_page(
      [](void* page, size_t bytes) { madvise(page, bytes, MADV_WIPEONFORK); });
}

const Cases kCases(
    "edges",
    {
        {"every-size-is-aligned", every_size_is_aligned},
        {"size-zero-is-distinct", size_zero_is_distinct},
        {"realloc-to-zero-frees", realloc_to_zero_frees},
        {"null-is-harmless", null_is_harmless},
        {"impossible-sizes-are-refused", impossible_sizes_are_refused},
        {"impossible-sizes-get-no-kept-buffer", impossible_sizes_get_no_kept_buffer},
        {"more-than-the-machine-has", more_than_the_machine_has},
        {"overflow-is-refused", overflow_is_refused},
        {"refused-realloc-keeps-the-block", refused_realloc_keeps_the_block},
        {"every-alignment-to-a-gibibyte", every_alignment_to_a_gibibyte},
        {"page-alignment", page_alignment},
        {"odd-alignments", odd_alignments},
        {"free-keeps-errno", check_free_keeps_errno},
        {"free-keeps-errno-when-the-kernel-refuses", free_keeps_errno_when_the_kernel_refuses},
        {"usable-bytes-survive-realloc", usable_bytes_survive_realloc},
        {"usable-bytes-do-not-overlap", usable_bytes_do_not_overlap},
        {"free-of-a-partly-protected-block", free_of_a_partly_protected_block},
        {"free-of-a-partly-protected-buffer", free_of_a_partly_protected_buffer},
        {"free-of-a-buffer-hidden-from-children", free_of_a_buffer_hidden_from_children},
        {"realloc-of-a-partly-advised-block", realloc_of_a_partly_advised_block},
    });

}  // namespace
}  // namespace blackbox
