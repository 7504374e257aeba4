#include "slabs/free_mark.h"

#include "os/process.h"

namespace nz::free_mark {

constexpr uintptr_t kFixedBits = uintptr_t{1} << 63 | 1;

constinit uintptr_t key = kFixedBits;

void choose_key() { key = os::random_word() | kFixedBits; }

}  // namespace nz::free_mark
