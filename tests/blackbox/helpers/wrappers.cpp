// Another preload, such as a tracer or a sandbox, whose wrappers allocate. It also allocates in a
// destructor, which runs after the allocator's when it is preloaded later.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "harness/check.h"

namespace {

[[gnu::tls_model("initial-exec")]] thread_local bool is_recording = false;

// As a well-made wrapper does, this leaves out the calls that it causes itself.
void record() {
  if (is_recording) return;
  is_recording = true;
  blackbox::touch_each_band();
  is_recording = false;
}

[[gnu::destructor]] void allocate_late() { blackbox::exercise_heap(); }

}  // namespace

extern "C" {

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  record();
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, size, protection, flags, file, offset));
}

// Code that is built with _FILE_OFFSET_BITS=64 calls it by this name.
void* mmap_by_other_name(void*, size_t, int, int, int, off_t) noexcept asm("mmap64")
    __attribute__((alias("mmap")));

int munmap(void* address, size_t size) noexcept {
  record();
  return static_cast<int>(syscall(SYS_munmap, address, size));
}

void* mremap(void* address, size_t size, size_t new_size, int flags, ...) noexcept {
  va_list arguments;
  va_start(arguments, flags);
  void* target = (flags & MREMAP_FIXED) != 0 ? va_arg(arguments, void*) : nullptr;
  va_end(arguments);
  record();
  return reinterpret_cast<void*>(syscall(SYS_mremap, address, size, new_size, flags, target));
}

int madvise(void* address, size_t size, int advice) noexcept {
  record();
  return static_cast<int>(syscall(SYS_madvise, address, size, advice));
}

int mprotect(void* address, size_t size, int protection) noexcept {
  record();
  return static_cast<int>(syscall(SYS_mprotect, address, size, protection));
}

char* getenv(const char* name) noexcept {
  record();
  const size_t length = strlen(name);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return *entry + length + 1;
  }
  return nullptr;
}

char* secure_getenv(const char* name) noexcept { return getenv(name); }

}  // extern "C"
