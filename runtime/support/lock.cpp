#include "support/lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "support/processor_x86_64.h"

namespace nanozone::objc {
namespace {

constexpr int kSpins = 64;
constexpr timespec kLongestSleep = {.tv_sec = 0, .tv_nsec = 2'000'000};

void futex(std::atomic<uint32_t>& word, int operation, uint32_t value,
           const timespec* timeout = nullptr) {
  const int saved_errno = errno;
  syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, timeout);
  errno = saved_errno;
}

}  // namespace

void Lock::wait_and_lock() noexcept {
  for (int spin = 0; spin < kSpins; ++spin) {
    spin_pause();
    if (!held_.load(std::memory_order_relaxed) && !held_.exchange(1, std::memory_order_acquire))
      return;
  }
  // A woken thread raises the flag again, on behalf of those still asleep.
  for (;;) {
    sleepers_.store(1);
    if (!held_.exchange(1, std::memory_order_acquire)) return;
    futex(held_, FUTEX_WAIT, 1, &kLongestSleep);
  }
}

void Lock::wake_sleeper() noexcept {
  if (sleepers_.exchange(0)) futex(held_, FUTEX_WAKE, 1);
}

void Condition::wait(Lock& lock) {
  const uint32_t seen = generation_.load(std::memory_order_relaxed);
  lock.unlock();
  futex(generation_, FUTEX_WAIT, seen);
  lock.lock();
}

void Condition::wake(int threads) {
  generation_.fetch_add(1, std::memory_order_relaxed);
  futex(generation_, FUTEX_WAKE, threads);
}

}  // namespace nanozone::objc
