#include "zones/registry.h"

#include <algorithm>

#include "os/process.h"
#include "pages/metadata.h"
#include "zones/default_zone.h"

namespace nz::registry {

constinit std::atomic<malloc_zone_t*> first_zone{&builtin_zone};
constinit Relaxed<size_t> custom_zone_count;
constinit Lock custom_zones_lock;
NZ_THREAD_LOCAL bool is_asking_custom_zones = false;

namespace {

// Changes need the lock; reads do not, because outgrown arrays are never freed.
class ZoneArray {
 public:
  std::span<malloc_zone_t*> entries() const {
    const size_t count = count_.load(std::memory_order_acquire);
    return {entries_.load(std::memory_order_acquire), count};
  }

  void set(size_t index, malloc_zone_t* zone) {
    std::atomic_ref(entries_.load()[index]).store(zone, std::memory_order_release);
  }

  bool make_room() {
    if (count_ < capacity_) return true;
    const size_t capacity = 2 * capacity_;
    auto* larger = static_cast<malloc_zone_t**>(metadata::allocate(capacity * sizeof(void*)));
    if (larger == nullptr) return false;
    std::ranges::copy(entries(), larger);
    entries_.store(larger, std::memory_order_release);
    capacity_ = capacity;
    return true;
  }

  void append(malloc_zone_t* zone) {
    set(count_, zone);
    ++count_;
  }

  // Returns the zone that moved into the gap.
  malloc_zone_t* erase(size_t index) {
    malloc_zone_t* last = entries().back();
    set(index, last);
    --count_;
    return last;
  }

  size_t index_of(const malloc_zone_t* zone) const {
    const auto found = std::ranges::find(entries(), zone);
    return found == entries().end() ? Zone::kUnregistered : found - entries().begin();
  }

 private:
  // So that registering the built-in zone cannot fail.
  malloc_zone_t* first_entries_[8] = {};
  std::atomic<malloc_zone_t**> entries_{first_entries_};
  std::atomic<size_t> count_{0};
  size_t capacity_ = std::extent_v<decltype(first_entries_)>;
};

// Lets `remove` wait for the threads that may have seen a zone, without ever blocking them.
class Readers {
 public:
  unsigned enter() {
    const unsigned epoch = epoch_;
    ++counts_[epoch];
    return epoch;
  }
  void leave(unsigned epoch) {
    if (--counts_[epoch] == 0 && epoch != epoch_) os::wake_one(counts_[epoch]);
  }
  // Both epochs, since a reader may have read the epoch long before it entered.
  void wait_for_earlier() {
    Guard guard(waiting_);
    for (int round = 0; round < 2; ++round) {
      const unsigned epoch = epoch_.fetch_xor(1);
      while (const uint32_t count = counts_[epoch]) os::wait(counts_[epoch], count);
    }
  }

 private:
  Lock waiting_;
  std::atomic<unsigned> epoch_{0};
  std::atomic<uint32_t> counts_[2] = {};
};

constinit Lock lock;
constinit ZoneArray zones;
constinit ZoneArray custom_zones;
constinit Readers readers;
NZ_THREAD_LOCAL bool is_searching = false;

size_t index_of(malloc_zone_t* zone) {
  const Zone* ours = Zone::from(zone);
  return ours ? size_t{ours->registry_index} : zones.index_of(zone);
}

void note_index(malloc_zone_t* zone, size_t index) {
  if (Zone* ours = Zone::from(zone)) ours->registry_index = index;
}

void refresh_dispatch_locked() {
  malloc_zone_t* zone = zones.entries().empty() ? &builtin_zone : zones.entries().front();
  first_zone.store(zone, std::memory_order_release);
  const Interceptor* interceptor = builtin_zone.interceptor;
  if (zone != &builtin_zone || (interceptor != nullptr && !interceptor->only_samples)) {
    return set_hit_paths(HitPaths::kClosed);
  }
  set_hit_paths(interceptor ? HitPaths::kSampled : HitPaths::kOpen);
}

bool add_to_arrays(malloc_zone_t* zone, bool custom) {
  Guard guard(lock);
  if (index_of(zone) != Zone::kUnregistered) return true;
  if (!zones.make_room() || (custom && !custom_zones.make_room())) return false;
  note_index(zone, zones.entries().size());
  zones.append(zone);
  if (custom) custom_zones.append(zone);
  custom_zone_count = custom_zones.entries().size();
  if (zones.entries().size() == 1) refresh_dispatch_locked();
  return true;
}

bool remove_from_arrays(malloc_zone_t* zone, bool custom) {
  Guard guard(lock);
  const size_t index = index_of(zone);
  if (index == Zone::kUnregistered) return false;
  note_index(zones.erase(index), index);
  note_index(zone, Zone::kUnregistered);
  if (index == 0) refresh_dispatch_locked();
  if (custom) custom_zones.erase(custom_zones.index_of(zone));
  custom_zone_count = custom_zones.entries().size();
  return true;
}

}  // namespace

malloc_zone_t* resolve(malloc_zone_t* zone) { return zone == &default_zone ? first() : zone; }

bool add(malloc_zone_t* zone) {
  if (Zone::from(zone) != nullptr) return add_to_arrays(zone, false);
  Guard guard(custom_zones_lock);
  return add_to_arrays(zone, true);
}

bool remove(malloc_zone_t* zone) {
  if (Zone::from(zone) != nullptr) return remove_from_arrays(zone, false);
  if (Guard guard(custom_zones_lock); !remove_from_arrays(zone, true)) return false;
  if (!is_searching) readers.wait_for_earlier();
  return true;
}

std::span<malloc_zone_t*> all() { return zones.entries(); }

// Backwards: a removal moves the last zone forward, where this then cannot miss it.
void search_custom_zones(bool (*visit)(malloc_zone_t* zone, void* context), void* context) {
  const bool nested = std::exchange(is_searching, true);
  const unsigned epoch = readers.enter();
  for (size_t index = custom_zones.entries().size(); index-- != 0;) {
    malloc_zone_t*& entry = custom_zones.entries().data()[index];
    if (visit(std::atomic_ref(entry).load(std::memory_order_acquire), context)) break;
  }
  readers.leave(epoch);
  is_searching = nested;
}

void refresh_dispatch() {
  Guard guard(lock);
  refresh_dispatch_locked();
}

void for_each_lock(LockAction action) { (lock.*action)(); }

void after_fork_in_child() { new (&readers) Readers; }

}  // namespace nz::registry
