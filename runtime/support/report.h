// Messages on stderr, and allocation for metadata, which has no way to report a failure.
#pragma once

#include <cstddef>
#include <string_view>

namespace nanozone::objc {

[[gnu::cold, gnu::format(printf, 1, 2)]] void warn(const char* format, ...);
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fatal(const char* format, ...);

// These abort when memory has run out. Their results are released with free().
void* allocate_zeroed(size_t bytes);
void* reallocate(void* block, size_t bytes);
char* copy_string(std::string_view text);

template <class T>
T* allocate(size_t extra_bytes = 0) {
  return static_cast<T*>(allocate_zeroed(sizeof(T) + extra_bytes));
}

}  // namespace nanozone::objc
