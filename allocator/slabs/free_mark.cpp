#include "slabs/free_mark.h"

#include "os/process.h"

namespace nz::free_mark {

// The ninth bit absorbs the borrow when addresses are subtracted.
constexpr uintptr_t kFixedBits = uintptr_t{kTopByte} << 56 | uintptr_t{1} << 55;

constinit uintptr_t key = kFixedBits;

void choose_key() { key = os::random_word() >> 9 | kFixedBits; }

}  // namespace nz::free_mark
