#include "pages/page_heap.h"

#include "os/memory.h"
#include "pages/huge_page_advice.h"
#include "pages/page_heap_shard.h"
#include "pages/page_map.h"
#include "pages/window.h"

namespace nz::page_heap {
namespace {

NZ_TABLE constinit Shard shards[shard::kMost];

template <typename Visit>
void for_each_shard(Visit visit) {
  for (size_t number = 0; number < shard::count(); ++number) {
    Guard guard(shards[number].lock);
    visit(shards[number]);
  }
}

Pages allocate_in(size_t number, const Request& request) {
  Shard& chosen = shards[number];
  const bool waited = chosen.lock.lock_and_tell_if_waited();
  chosen.set_number(number);
  const bool crowded = chosen.crowding.note_allocation(&shard::current, waited);
  const Pages pages = chosen.allocate(request);
  chosen.lock.unlock();
  if (crowded) shard::move_on();
  return pages;
}

}  // namespace

Pages allocate(const Request& request) {
  const size_t first = shard::current;
  Pages pages = allocate_in(first, request);
  // At a limit on addresses, another may still have room.
  for (size_t other = 0; pages.start == 0 && other < shard::count(); ++other) {
    if (other != first) pages = allocate_in(other, request);
  }
  return pages;
}

bool allocate_at(Range range, Density density) {
  Shard& home = shards[page_map::shard_at(range.start - 1)];
  Guard guard(home.lock);
  return home.allocate_at(range, density);
}

bool free(Range range) {
  Shard& home = shards[page_map::shard_at(range.start)];
  Guard guard(home.lock);
  return home.free(range);
}

bool discard(Range range) {
  huge_page_advice::withdraw(range);
  return os::release(range);
}

void release_all() {
  for_each_shard([](Shard& each) { each.release_all(); });
}

void unmap_all() {
  for_each_shard([](Shard& each) { each.unmap_all(); });
}

Statistics statistics() {
  Statistics sum{};
  for_each_shard([&](const Shard& each) {
    const Statistics part = each.statistics();
    sum = {sum.used + part.used, sum.kept + part.kept, sum.released + part.released};
  });
  return sum;
}

size_t resident_free_bytes() {
  size_t bytes = 0;
  for_each_shard([&](const Shard& each) { bytes += each.resident_free_bytes(); });
  return bytes;
}

void set_least_allowance(size_t bytes) { least_allowance = bytes; }

void for_each_lock(LockAction action) {
  // Taken first and given up last, so that the same shards are locked and unlocked.
  if (action == &Lock::lock) shard::for_each_lock(action);
  for (size_t number = 0; number < shard::count(); ++number) (shards[number].lock.*action)();
  window::for_each_lock(action);
  huge_page_advice::for_each_lock(action);
  page_map::for_each_lock(action);
  metadata::for_each_lock(action);
  if (action == &Lock::unlock) shard::for_each_lock(action);
}

}  // namespace nz::page_heap
