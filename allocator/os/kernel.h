// The seam between the allocator and the kernel. Tests link a fake in place of kernel.cpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nz::os {

// Returns -errno on failure and leaves errno alone. It bypasses libc's named wrappers, which
// another preloaded library may have replaced with ones that allocate.
long system_call(long number, uintptr_t a = 0, uintptr_t b = 0, uintptr_t c = 0, uintptr_t d = 0,
                 uintptr_t e = 0, uintptr_t f = 0);

size_t page_size();

struct Range {
  uintptr_t start = 0;
  size_t bytes = 0;
  uintptr_t end() const { return start + bytes; }
};

// Addresses that the kernel is unlikely to give to anyone who does not ask for them.
Range quiet_addresses();

}  // namespace nz::os
