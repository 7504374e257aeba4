#include "harness/entry_points.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "harness/blocks.h"
#include "harness/cases.h"
#include "harness/loader.h"

namespace blackbox {
namespace {

void* posix_aligned(size_t size) {
  void* block = nullptr;
  CHECK(posix_memalign(&block, 128, size) == 0);
  return block;
}

void* (*const kTakers[])(size_t) = {
    malloc,
    __libc_malloc,
    valloc,
    __libc_valloc,
    pvalloc,
    __libc_pvalloc,
    posix_aligned,
    [](size_t size) { return calloc(1, size); },
    [](size_t size) { return __libc_calloc(size, 1); },
    [](size_t size) { return realloc(nullptr, size); },
    [](size_t size) { return __libc_realloc(nullptr, size); },
    [](size_t size) { return reallocarray(nullptr, size, 1); },
    [](size_t size) { return memalign(32, size); },
    [](size_t size) { return __libc_memalign(kMiB, size); },
    [](size_t size) { return aligned_alloc(1024, size); },
};

void* (*const kResizers[])(void*, size_t) = {
    realloc, __libc_realloc, [](void* block, size_t size) { return reallocarray(block, 1, size); }};

void one_library_supplies_all() {
  for (const char* name : {"malloc",          "free",           "calloc",
                           "realloc",         "reallocarray",   "memalign",
                           "posix_memalign",  "aligned_alloc",  "valloc",
                           "pvalloc",         "mallopt",        "malloc_usable_size",
                           "mallinfo",        "mallinfo2",      "malloc_trim",
                           "malloc_stats",    "malloc_info",    "__libc_malloc",
                           "__libc_free",     "__libc_calloc",  "__libc_realloc",
                           "__libc_memalign", "__libc_valloc",  "__libc_pvalloc",
                           "__libc_mallopt",  "__libc_mallinfo"}) {
    if (!is_in_allocator(find_symbol(RTLD_DEFAULT, name))) fail("%s is another library's", name);
  }
}

void any_block_suits_any_call() {
  for (size_t size : {size_t{40}, size_t{3000}, 200 * kKiB}) {
    for (auto* take : kTakers) {
      for (auto* resize : kResizers) {
        void* block = take(size);
        CHECK(block != nullptr && malloc_usable_size(block) >= size);
        fill(block, size, size);
        block = resize(block, 3 * size);
        CHECK(block != nullptr && is_filled(block, size, size));
        free(block);
      }
      __libc_free(take(size));
    }
  }
}

// Each way of freeing must really free, or this would hold 100 MiB.
void check_frees(void (*take_and_free)(size_t size)) {
  for (size_t size : {size_t{256}, 4 * kKiB, kMiB}) {
    for (size_t taken = 0; taken < 100 * kMiB; taken += size) take_and_free(size);
    CHECK_AT_MOST(bytes_in_use(), 16 * kMiB);
    CHECK_AT_MOST(resident_bytes(), 32 * kMiB);
  }
}

void sized_frees() {
  if (library_under_test() == nullptr && free_sized == nullptr) skip("this glibc lacks them");
  CHECK(is_in_allocator(find_symbol(RTLD_DEFAULT, "free_sized")));
  CHECK(is_in_allocator(find_symbol(RTLD_DEFAULT, "free_aligned_sized")));
  free_sized(nullptr, 0);
  free_aligned_sized(nullptr, 64, 0);
  check_frees([](size_t size) { free_sized(touched_block(size), size); });
  check_frees([](size_t size) {
    free_aligned_sized(memset(aligned_alloc(256, size), 1, size), 256, size);
  });
}

void libc_uses_the_same_heap() {
  char* text = nullptr;
  CHECK(asprintf(&text, "%5000d", 1) == 5000);
  for (void* block : {text, strdup(text), realpath(".", nullptr), getcwd(nullptr, 0)}) {
    CHECK(malloc_usable_size(block) > 0);
    free(block);
  }
  for (auto* take : kTakers) CHECK(take(100) != nullptr);
  const auto glibc = find_function<struct mallinfo2()>(libc_handle(), "mallinfo2")();
  const bool glibc_has_a_heap = glibc.arena + glibc.hblkhd != 0;
  CHECK(glibc_has_a_heap == (library_under_test() == nullptr));
}

void check_follows_heap(size_t (*in_use)()) {
  constexpr size_t kBytes = 48 * kMiB;
  for (size_t size : {size_t{192}, 3 * kKiB, 384 * kKiB, kBytes}) {
    Blocks blocks(kBytes / size);
    const size_t before = in_use();
    blocks.take(kBytes / size, size);
    CHECK(in_use() + kMiB >= before + kBytes);
    CHECK_AT_MOST(in_use(), before + kBytes + kBytes / 4);
    blocks.free_all();
    CHECK_AT_MOST(in_use(), before + 4 * kMiB);
  }
}

size_t in_use_by_mallinfo() {
  // Looked up, since the header calls it deprecated.
  const auto info = find_function<struct mallinfo()>(RTLD_DEFAULT, "mallinfo")();
  return size_t{0} + info.uordblks + info.hblkhd;
}

// Monitoring tools read the last such line, the total.
size_t in_use_by_malloc_stats() {
  const int errors = dup(STDERR_FILENO);
  const int capture = memfd_create("stats", 0);
  dup2(capture, STDERR_FILENO);
  malloc_stats();
  dup2(errors, STDERR_FILENO);
  char text[8192] = {};
  CHECK(pread(capture, text, sizeof text - 1, 0) > 0);
  close(capture);
  close(errors);
  const size_t label = std::string_view(text).rfind("in use bytes");
  size_t bytes = 0;
  CHECK(label != std::string_view::npos && sscanf(text + label, "in use bytes = %zu", &bytes) == 1);
  return bytes;
}

size_t largest_number_in_malloc_info() {
  std::string text;
  // This stream allocates while malloc_info writes to it.
  cookie_io_functions_t functions{};
  functions.write = [](void* cookie, const char* data, size_t size) {
    touch_each_band();
    static_cast<std::string*>(cookie)->append(data, size);
    return static_cast<ssize_t>(size);
  };
  FILE* stream = fopencookie(&text, "w", functions);
  setvbuf(stream, nullptr, _IONBF, 0);
  CHECK(malloc_info(0, stream) == 0);
  fclose(stream);
  CHECK(text.starts_with("<malloc version=") && text.ends_with("</malloc>\n"));
  size_t largest = 0;
  for (const char* quote = text.c_str(); (quote = strchr(quote + 1, '"')) != nullptr;) {
    largest = std::max<size_t>(largest, strtoul(quote + 1, nullptr, 10));
  }
  return largest;
}

void malloc_info_describes_the_heap() {
  CHECK_AT_MOST(largest_number_in_malloc_info(), 64 * kMiB);
  Blocks blocks(100000);
  blocks.take(100000, kKiB);
  CHECK(largest_number_in_malloc_info() >= 100000 * kKiB);
  CHECK(malloc_info(1, stdout) != 0);
}

void malloc_trim_releases_memory() {
  constexpr size_t kCount = 16 * kKiB;
  const size_t before = resident_bytes();
  for (int cycle = 0; cycle < 4; ++cycle) {
    Blocks blocks(kCount);
    blocks.take(kCount, 4 * kKiB);
    touched_block(4 * kKiB);
    blocks.free_all();
  }
  const size_t untrimmed = resident_bytes();
  const int released = malloc_trim(0);
  CHECK_AT_MOST(resident_bytes(), before + 3 * kMiB);
  CHECK(released == 1 || untrimmed < resident_bytes() + kMiB);
}

void mallopt_accepts_glibcs_parameters() {
  for (int parameter : {M_MXFAST, M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD, M_MMAP_MAX,
                        M_CHECK_ACTION, M_ARENA_TEST, M_ARENA_MAX}) {
    if (mallopt(parameter, 64) != 1) fail("mallopt refuses parameter %d", parameter);
  }
  exercise_heap();
}

// How real-time programs make sure that they take no page fault later.
void mallopt_keeps_memory() {
  CHECK(mallopt(M_TRIM_THRESHOLD, -1) == 1 && mallopt(M_MMAP_MAX, 0) == 1);
  free(touched_block(100 * kMiB));
  const size_t before = page_faults();
  CHECK(resident_bytes() >= 100 * kMiB);
  free(touched_block(90 * kMiB));
  CHECK_AT_MOST(page_faults() - before, 30);
}

void mallopt_perturbs_blocks() {
  constexpr size_t kSize = 5000;
  CHECK(mallopt(M_PERTURB, 0x5a) == 1);
  const auto* block = opaque(static_cast<unsigned char*>(malloc(kSize)));
  CHECK(std::count(block, block + kSize, 0xa5) == kSize);
  CHECK(is_zero(calloc(1, kSize), kSize));
}

const Cases kCases("entry-points",
                   {
                       {"one-library-supplies-all", one_library_supplies_all},
                       {"any-block-suits-any-call", any_block_suits_any_call},
                       {"libc-free",
                        [] { check_frees([](size_t size) { __libc_free(touched_block(size)); }); }},
                       {"sized-frees", sized_frees},
                       {"libc-uses-the-same-heap", libc_uses_the_same_heap},
                       {"mallinfo", [] { check_follows_heap(in_use_by_mallinfo); }},
                       {"mallinfo2", [] { check_follows_heap(bytes_in_use); }},
                       {"malloc-stats", [] { check_follows_heap(in_use_by_malloc_stats); }},
                       {"malloc-info", malloc_info_describes_the_heap},
                       {"malloc-trim", malloc_trim_releases_memory},
                       {"mallopt-accepts-glibcs-parameters", mallopt_accepts_glibcs_parameters},
                       {"mallopt-keeps-memory", mallopt_keeps_memory},
                       {"mallopt-perturbs-blocks", mallopt_perturbs_blocks},
                       {"static-link", [] { become({static_program()}); }},
                   });

}  // namespace
}  // namespace blackbox
