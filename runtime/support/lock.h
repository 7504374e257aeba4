// Locks whose all-zero state is "free", so that tables of them cost nothing until they are used.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace nanozone::objc {

// Costs one locked instruction a cycle, since it unlocks with a plain store. That store may pass
// the load of `sleepers_` and so miss a waiter that is just arriving; waiters make up for it by
// sleeping for a limited time.
class Lock {
 public:
  void lock() {
    if (held_.exchange(1, std::memory_order_acquire)) [[unlikely]]
      wait_and_lock();
  }
  void unlock() {
    held_.store(0, std::memory_order_release);
    if (sleepers_.load(std::memory_order_relaxed)) [[unlikely]]
      wake_sleeper();
  }

 private:
  [[gnu::cold]] void wait_and_lock() noexcept;
  [[gnu::cold]] void wake_sleeper() noexcept;

  std::atomic<uint32_t> held_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;  // 1 if there may be some
};

class [[nodiscard]] Guard {
 public:
  explicit Guard(Lock& lock) : lock_(lock) { lock_.lock(); }
  Guard(const Guard&) = delete;
  ~Guard() { lock_.unlock(); }

 private:
  Lock& lock_;
};

// Holds two locks, which may be one and the same, taking them in address order.
class [[nodiscard]] PairGuard {
 public:
  PairGuard(Lock& a, Lock& b) : first_(&a < &b ? a : b), second_(&a < &b ? b : a) {
    first_.lock();
    if (&second_ != &first_) second_.lock();
  }
  PairGuard(const PairGuard&) = delete;
  ~PairGuard() {
    if (&second_ != &first_) second_.unlock();
    first_.unlock();
  }

 private:
  Lock& first_;
  Lock& second_;
};

// A condition variable. Both calls need the lock that guards the awaited state.
class Condition {
 public:
  void wait(Lock& lock);
  void wake(int threads);

 private:
  std::atomic<uint32_t> generation_ = 0;
};

// Distinct for all live threads.
inline const void* current_thread() { return __builtin_thread_pointer(); }

enum class ForkPhase { kPrepare, kParent, kChild };

// Every lock is held across fork(), so the child inherits nothing half changed.
inline void hold_across_fork(Lock& lock, ForkPhase phase) {
  phase == ForkPhase::kPrepare ? lock.lock() : lock.unlock();
}

// Spreads addresses over many locks, each with the data that it guards on cache lines of its own.
template <class Data>
class Striped {
 public:
  struct alignas(64) Stripe {
    Lock lock;
    [[no_unique_address]] Data data;
  };

  Stripe& operator[](const void* address) {
    // Not HashMap's multiplier, or the keys of one stripe would crowd together in its table.
    return stripes_[reinterpret_cast<uintptr_t>(address) * 0xd6e8feb86659fd93 >> (64 - kBits)];
  }
  Stripe* begin() { return stripes_; }
  Stripe* end() { return stripes_ + (1 << kBits); }

  void at_fork(ForkPhase phase) {
    for (Stripe& stripe : *this) hold_across_fork(stripe.lock, phase);
  }

 private:
  static constexpr int kBits = 6;
  Stripe stripes_[1 << kBits] = {};
};

}  // namespace nanozone::objc
