// libc's allocation entry points. They share one object file, so that a static link takes all of
// them or none, and never a mix with glibc's.
#include <malloc.h>

#include <bit>
#include <cerrno>
#include <cstdlib>

#include "glibc_heap.h"
#include "malloc_extras.h"
#include "zones/default_zone.h"
#include "zones/lifecycle.h"

using namespace nz;

namespace {

// The shared library is linked to run this before any other library's constructor.
[[gnu::constructor(101)]] void start_up() {
  adopt_glibc_heap();
  finish_starting();
}

[[gnu::cold]] void* refuse(int error) {
  errno = error;
  return nullptr;
}

NZ_INLINE void* reallocate_as_glibc(void* pointer, size_t size) {
  if (pointer == nullptr) return default_malloc(size);
  if (size != 0) [[likely]] {
    return default_realloc(pointer, size);
  }
  free_for_realloc(pointer);
  return nullptr;
}

// glibc takes any alignment, and rounds it up to a power of two.
NZ_INLINE void* allocate_aligned(size_t alignment, size_t size) {
  if ((alignment & (alignment - 1)) != 0) [[unlikely]] {
    if (alignment > SIZE_MAX / 2) return refuse(EINVAL);
    alignment = std::bit_ceil(alignment);
  }
  return default_memalign(alignment, size);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept { return default_malloc(size); }
void free(void* pointer) noexcept { default_free(pointer); }
void* calloc(size_t count, size_t size) noexcept { return default_calloc(count, size); }
void* realloc(void* pointer, size_t size) noexcept { return reallocate_as_glibc(pointer, size); }

void* reallocarray(void* pointer, size_t count, size_t size) noexcept {
  return reallocate_as_glibc(pointer, saturating_product(count, size));
}

void* reallocf(void* pointer, size_t size) {
  void* resized = reallocate_as_glibc(pointer, size);
  if (resized == nullptr && size != 0) default_free(pointer);
  return resized;
}

void* memalign(size_t alignment, size_t size) noexcept { return allocate_aligned(alignment, size); }

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  if (__GLIBC_PREREQ(2, 38) && !std::has_single_bit(alignment)) return refuse(EINVAL);
  return allocate_aligned(alignment, size);
}

int posix_memalign(void** result, size_t alignment, size_t size) noexcept {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* block = default_memalign(alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

void* valloc(size_t size) noexcept { return default_memalign(os::page_size(), size); }
void* pvalloc(size_t size) noexcept {
  return default_memalign(os::page_size(), std::max(size, align_up(size, os::page_size())));
}

size_t malloc_usable_size(void* pointer) noexcept { return default_usable_size(pointer); }

// The size is not trusted, and would save only one load.
void free_sized(void* pointer, size_t /*size*/) noexcept { default_free(pointer); }
void free_aligned_sized(void* pointer, size_t /*alignment*/, size_t /*size*/) noexcept {
  default_free(pointer);
}

int mallopt(int parameter, int value) noexcept { return extras::set_parameter(parameter, value); }
int malloc_trim(size_t /*pad*/) noexcept { return malloc_zone_pressure_relief(nullptr, 0) != 0; }
struct mallinfo2 mallinfo2() noexcept {
  return extras::summary();
}
struct mallinfo mallinfo() noexcept {
  return extras::narrow_summary();
}
void malloc_stats() noexcept { extras::print_statistics(); }
int malloc_info(int options, FILE* stream) noexcept { return extras::write_xml(options, stream); }

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define NZ_ALIAS(name, target) \
  decltype(target) name __attribute__((alias(#target) NZ_COPY_ATTRIBUTES(target)))
// NOLINTEND(bugprone-macro-parentheses)
#if __has_attribute(copy)
#define NZ_COPY_ATTRIBUTES(target) , copy(target)
#else
#define NZ_COPY_ATTRIBUTES(target)
#endif
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
NZ_ALIAS(__libc_malloc, malloc);
NZ_ALIAS(__libc_free, free);
NZ_ALIAS(__libc_calloc, calloc);
NZ_ALIAS(__libc_realloc, realloc);
NZ_ALIAS(__libc_reallocarray, reallocarray);
NZ_ALIAS(__libc_memalign, memalign);
NZ_ALIAS(__libc_valloc, valloc);
NZ_ALIAS(__libc_pvalloc, pvalloc);
NZ_ALIAS(__libc_mallopt, mallopt);
NZ_ALIAS(__posix_memalign, posix_memalign);
NZ_ALIAS(cfree, free);
struct mallinfo __libc_mallinfo() noexcept {
  return extras::narrow_summary();
}

}  // extern "C"
#pragma GCC visibility pop
