// Preloaded ahead of the allocator in a comparison's first run. Each process appends the program's
// name and the file that serves its malloc, each ended by a zero byte, to $NANOZONE_PROBE.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

const char* file_defining_malloc(void* scope) {
  Dl_info info;
  void* symbol = nullptr;
  if (!dladdr1(dlsym(scope, "malloc"), &info, &symbol, RTLD_DL_SYMENT)) return nullptr;
  // A program that is not position-independent and takes malloc's address exports only a stub.
  if (symbol && static_cast<ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF) return nullptr;
  return info.dli_fname;
}

iovec field(const char* text) { return {const_cast<char*>(text), std::strlen(text) + 1}; }

__attribute__((constructor)) void report_malloc() {
  const char* path = secure_getenv("NANOZONE_PROBE");
  const char* server = file_defining_malloc(RTLD_DEFAULT);
  if (!server) server = file_defining_malloc(RTLD_NEXT);
  if (!path || !server) return;
  const int saved_errno = errno;
  if (const int log = open(path, O_WRONLY | O_APPEND | O_CLOEXEC); log >= 0) {
    const iovec record[] = {field(program_invocation_name), field(server)};
    // A record that is lost reads as "not confirmed".
    [[maybe_unused]] const ssize_t written = writev(log, record, 2);
    close(log);
  }
  errno = saved_errno;
}

}  // namespace
