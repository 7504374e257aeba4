#include "harness/loader.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/check.h"

namespace blackbox {
namespace {

void* opened(void* library) {
  if (library == nullptr) fail("%s", dlerror());
  return library;
}

}  // namespace

bool is_in_allocator(const void* code) {
  Dl_info info{};
  if (dladdr(code, &info) == 0) return false;
  const char* library = library_under_test();
  return library != nullptr ? strcmp(info.dli_fname, library) == 0
                            : strcmp(basename(info.dli_fname), LIBC_SO) == 0;
}

void confirm_allocator() { CHECK(is_in_allocator(reinterpret_cast<void*>(&malloc))); }

const char* built_file(const char* name) {
  static char path[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
  CHECK(length > 0);
  path[length] = '\0';
  char* file = strrchr(path, '/') + 1;
  snprintf(file, path + sizeof path - file, "%s", name);
  return path;
}

const char* static_program() {
  return built_file(library_under_test() != nullptr ? "static-nanozone" : "static-glibc");
}

void* open_library(const char* path, int flags) { return opened(dlopen(path, RTLD_NOW | flags)); }

void* open_library_unseen(const char* path, int flags) {
  return opened(dlmopen(LM_ID_BASE, path, RTLD_NOW | flags));
}

void* find_symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) fail("no symbol %s", name);
  return symbol;
}

void* libc_handle() { return open_library_unseen(LIBC_SO, RTLD_NOLOAD); }

}  // namespace blackbox
