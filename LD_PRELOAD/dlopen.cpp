// A plugin opened with RTLD_DEEPBIND looks in libc before the global symbols, and so does dlsym on
// libc's own handle. Both would get glibc's free, which cannot take our blocks. Before the first
// such dlopen, libc's symbol table is therefore pointed at the process's allocator.
#include <dlfcn.h>
#include <pthread.h>

#include <cstring>

#include "glibc_heap.h"
#include "support/basics.h"

namespace {

using Dlopen = void*(const char*, int) noexcept;

void redirect_glibc() {
  constexpr const char* kNames[] = {"malloc",
                                    "free",
                                    "calloc",
                                    "realloc",
                                    "memalign",
                                    "posix_memalign",
                                    "aligned_alloc",
                                    "valloc",
                                    "pvalloc",
                                    "reallocarray",
                                    "malloc_trim",
                                    "malloc_usable_size",
                                    "mallopt",
                                    "mallinfo",
                                    "mallinfo2",
                                    "malloc_stats",
                                    "malloc_info",
                                    "cfree",
                                    "__libc_malloc",
                                    "__libc_free",
                                    "__libc_calloc",
                                    "__libc_realloc",
                                    "__libc_memalign",
                                    "free_sized",
                                    "free_aligned_sized"};
  const nz::LoadedLibrary& libc = nz::glibc();
  const nz::LoadedLibrary ours = nz::LoadedLibrary::defining("malloc_default_purgeable_zone");
  for (const char* name : kNames) {
    if (const void* replacement = ours.address_of(name)) libc.redirect(name, replacement);
  }
}

[[gnu::noinline]] Dlopen* prepare(const char* file, int mode) {
  static constinit pthread_once_t redirected = PTHREAD_ONCE_INIT;
  static constinit nz::Relaxed<Dlopen*> next_dlopen;
  if ((mode & RTLD_DEEPBIND) != 0 || (file != nullptr && strstr(file, "libc.so") != nullptr)) {
    pthread_once(&redirected, redirect_glibc);
  }
  if (next_dlopen == nullptr) next_dlopen = reinterpret_cast<Dlopen*>(dlsym(RTLD_NEXT, "dlopen"));
  return next_dlopen;
}

}  // namespace

// It must be a tail call: dlopen finds the caller's namespace and run path by its return address.
#if __has_attribute(musttail)
#define NZ_TAIL_CALL __attribute__((musttail))
#else
#define NZ_TAIL_CALL
#pragma GCC optimize("O2", "optimize-sibling-calls")
#endif

extern "C" NZ_EXPORT void* dlopen(const char* file, int mode) noexcept {
  NZ_TAIL_CALL return prepare(file, mode)(file, mode);
}
