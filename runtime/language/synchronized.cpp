// @synchronized. An object has a monitor only while some thread holds it or waits for it.
#include <objc/objc-sync.h>

#include "language/fork.h"
#include "support/hash_map.h"

namespace nanozone::objc {
namespace {

// On the heap, since monitors move within their table while threads sleep.
struct Waiters {
  Condition released;
  unsigned count = 0;
};

struct Monitor {
  const void* owner;
  size_t depth;
  Waiters* waiters;
};

using MonitorTable = HashMap<id, Monitor>;

constinit Striped<MonitorTable> monitor_tables;
using Stripe = Striped<MonitorTable>::Stripe;

[[gnu::noinline]] Monitor* wait_until_free(id object, Lock& lock, MonitorTable& table) {
  Monitor* monitor = &table[object];
  if (!monitor->waiters) monitor->waiters = new Waiters;
  ++monitor->waiters->count;
  while (monitor->owner) {
    monitor->waiters->released.wait(lock);
    monitor = &table[object];
  }
  if (--monitor->waiters->count == 0) delete std::exchange(monitor->waiters, nullptr);
  return monitor;
}

// These two are given their stripe, or g++ would work out its address again at each access.
[[gnu::noinline]] int enter(id object, Stripe& stripe) {
  auto& [lock, table] = stripe;
  Guard guard(lock);
  Monitor* monitor = &table[object];
  if (monitor->owner && monitor->owner != current_thread()) [[unlikely]]
    monitor = wait_until_free(object, lock, table);
  monitor->owner = current_thread();
  ++monitor->depth;
  return OBJC_SYNC_SUCCESS;
}

[[gnu::noinline]] int leave(id object, Stripe& stripe) {
  auto& [lock, table] = stripe;
  Guard guard(lock);
  auto* entry = table.find(object);
  if (!entry || entry->value.owner != current_thread()) return OBJC_SYNC_NOT_OWNING_THREAD_ERROR;
  Monitor& monitor = entry->value;
  if (--monitor.depth != 0) return OBJC_SYNC_SUCCESS;
  if (monitor.waiters) [[unlikely]] {
    monitor.owner = nullptr;
    monitor.waiters->released.wake(1);
  } else {
    table.erase(entry);
  }
  return OBJC_SYNC_SUCCESS;
}

}  // namespace

// The child has none of the other threads, so it frees the monitors that they held.
void monitors_at_fork(ForkPhase phase) {
  if (phase == ForkPhase::kChild) {
    for (auto& stripe : monitor_tables) {
      stripe.data.erase_if([](auto& entry) {
        delete std::exchange(entry.value.waiters, nullptr);
        return entry.value.owner != current_thread();
      });
    }
  }
  monitor_tables.at_fork(phase);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

int objc_sync_enter(id object) {
  return object ? enter(object, monitor_tables[object]) : OBJC_SYNC_SUCCESS;
}

int objc_sync_exit(id object) {
  return object ? leave(object, monitor_tables[object]) : OBJC_SYNC_SUCCESS;
}
