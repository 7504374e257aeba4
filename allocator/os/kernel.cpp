#include "os/kernel.h"

#include <unistd.h>

#include <bit>
#include <cerrno>

namespace nz::os {

long system_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                 uintptr_t f) {
  const int saved = errno;
  const long result = syscall(number, a, b, c, d, e, f);
  const long error = errno;
  errno = saved;
  return result == -1 ? -error : result;
}

size_t page_size() { return getpagesize(); }

// The stack shows how wide the address space is. Programs and their brk lie at its bottom or at two
// thirds, and mappings grow down from its top, or up from a quarter or more in the legacy layout.
Range quiet_addresses() {
  const uintptr_t top = std::bit_ceil(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
  return {top / 16, top / 16 * 3};
}

}  // namespace nz::os
