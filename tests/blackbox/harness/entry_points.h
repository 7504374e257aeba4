// The entry points that libc's headers do not declare everywhere.
#pragma once

#include <malloc.h>

#include <cstddef>

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void* __libc_valloc(size_t size);
void* __libc_pvalloc(size_t size);
void __libc_free(void* block);
// Null in the control, where glibc is older than these.
[[gnu::weak]] void free_sized(void* block, size_t size) noexcept;
[[gnu::weak]] void free_aligned_sized(void* block, size_t alignment, size_t size) noexcept;
}

namespace blackbox {

// What mallinfo2 says is in use.
inline size_t bytes_in_use() {
  const struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

}  // namespace blackbox
