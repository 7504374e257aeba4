#include "support/lock.h"

#include "os/process.h"

namespace nz {

NZ_THREAD_LOCAL bool holds_every_lock = false;

void Lock::lock_contended() {
  // A few microseconds in all: longer than any section that makes no system call.
  constexpr unsigned kLongestPause = 2048;
  for (unsigned pause = 32; pause <= kLongestPause; pause *= 2) {
    for (unsigned i = 0; i < pause; ++i) std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!is_locked() && try_lock()) return;
  }
  while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) os::wait(state_, kAwaited);
}

void Lock::wake() { os::wake_one(state_); }

}  // namespace nz
