// Locks nest in this order: live zones, registry, diagnostics, threads, heap, magazine, shards,
// page heap, window or huge-page advice, page map, metadata.
#pragma once

#include "support/basics.h"

namespace nz {

// Set while a thread holds every lock, around fork. It passes through them meanwhile, so that
// other libraries' fork handlers may allocate.
extern NZ_THREAD_LOCAL bool holds_every_lock;

// Spins briefly, then sleeps, since the holder may have been preempted.
class Lock {
 public:
  void lock() { lock_and_tell_if_waited(); }
  bool lock_and_tell_if_waited() {
    if (holds_every_lock || try_lock()) return false;
    lock_contended();
    return true;
  }
  void unlock() {
    if (!holds_every_lock && state_.exchange(kFree, std::memory_order_release) == kAwaited) wake();
  }
  bool is_locked() const { return state_.load(std::memory_order_relaxed) != kFree; }

 private:
  enum : uint32_t { kFree, kHeld, kAwaited };

  bool try_lock() {
    uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }
  void lock_contended();
  void wake();

  std::atomic<uint32_t> state_{kFree};
};

class [[nodiscard]] Guard {
 public:
  explicit Guard(Lock& lock) : lock_(lock) { lock_.lock(); }
  ~Guard() { lock_.unlock(); }
  Guard(const Guard&) = delete;

 private:
  Lock& lock_;
};

// What to do to each lock of a component: &Lock::lock or &Lock::unlock.
using LockAction = void (Lock::*)();

}  // namespace nz
