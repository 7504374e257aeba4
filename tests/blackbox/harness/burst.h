#pragma once

#include <cstdlib>

#include "harness/check.h"

namespace blackbox {

// Takes and frees more than a thread's cache holds and touches little, so that nearly all of the
// time goes into the allocator's shared structures.
inline void burst_in_each_band() {
  constexpr size_t kMost = 1024;
  for (size_t size : kSizes) {
    void* blocks[kMost];
    const size_t count = size > 2 * kMiB ? 2 : size > 2 * kKiB ? 2 * kMiB / size : kMost;
    for (size_t i = 0; i < count; ++i) CHECK((blocks[i] = opaque(malloc(size))) != nullptr);
    for (size_t i = 0; i < count; ++i) free(blocks[i]);
  }
}

}  // namespace blackbox
