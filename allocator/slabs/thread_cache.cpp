#include "slabs/thread_cache.h"

#include <cstring>

#include "pages/metadata.h"

namespace nz {

constinit Relaxed<size_t> thread_count;

namespace {

using Mode = CachePolicy::Mode;

constexpr size_t kEntriesPerLine = 8;
// More would touch memory long before it is needed.
constexpr size_t kMostBytesFromSlabs = 64 * KiB;

}  // namespace

ThreadCache::ThreadCache(Magazine& magazine) : magazine_(&magazine) {
  static_assert(sizeof(ThreadCache) <= 4 * KiB);
  std::ranges::copy(kDivisibilityKeys, divisibility_keys_);
  for (SizeClass size_class = 0; size_class < kClassCount; ++size_class) {
    floor_[size_class] = const_cast<void**>(&kEmptyList);
    top_[size_class].unshared() = end_[size_class].unshared() = floor_[size_class];
  }
}

void ThreadCache::destroy() {
  for (SizeClass size_class = 0; size_class < kClassCount; ++size_class) free_array(size_class);
  metadata::destroy(this);
}

size_t ThreadCache::count(SizeClass size_class) const {
  const size_t entries = (address_of(end_[size_class]) - address_of(top_[size_class])) / 8;
  // Another thread may see the two ends of different arrays.
  return entries <= CachePolicy::kLargestLimit ? entries : 0;
}

size_t ThreadCache::try_pop_many(SizeClass size_class, void** blocks, size_t wanted) {
  void** const top = top_[size_class];
  size_t done = 0;
  for (; done < wanted && free_mark::is_intact(top[done]); ++done) {
    free_mark::clear(blocks[done] = top[done]);
  }
  top_[size_class] = top + done;
  return done;
}

size_t ThreadCache::try_push_many(const Slab& slab, void* const* blocks, size_t count) {
  const SizeClass size_class = slab.size_class();
  const Range held = slab.marked_range();
  const uint64_t key = divisibility_keys_[size_class];
  void** top = top_[size_class];
  count = std::min<size_t>(count, top - floor_[size_class]);
  size_t done = 0;
  for (; done < count; ++done) {
    void* block = blocks[done];
    const uintptr_t address = address_of(block);
    if (address - held.start >= held.bytes || !is_multiple(address, key)) break;
    if (free_mark::is_set(block)) break;
    free_mark::set(block);
    *--top = block;
  }
  top_[size_class] = top;
  return done;
}

void* ThreadCache::refill_and_take(SizeClass size_class) {
  policy_.note_event();
  raise_limit(size_class, CachePolicy::most_on_miss(size_class));
  // The item for this call passes through the list, or through this if the list has no room.
  void* only = nullptr;
  void** const end = limit(size_class) != 0 ? static_cast<void**>(end_[size_class]) : &only + 1;
  const size_t wanted = std::max<size_t>(limit(size_class) / 2, 1);
  size_t taken = magazine_->pop_shared(size_class, end, wanted);
  if (taken == 0) {
    const size_t asked =
        std::clamp<size_t>(kMostBytesFromSlabs / class_size(size_class), 1, wanted);
    taken = magazine_->take(size_class, end - asked, asked);
    if (taken != asked) memmove(end - taken, end - asked, taken * sizeof *end);
  }
  if (taken == 0) return nullptr;
  policy_.note_demand(taken * class_size(size_class));
  top_[size_class] = end_[size_class] - (taken - 1);
  return *(end - taken);
}

void ThreadCache::make_room_and_put(SizeClass size_class, void* item) {
  policy_.note_event();
  raise_limit(size_class, policy_.most_on_overflow(size_class));
  Returned returned;
  if (limit(size_class) == 0) {
    Magazine::send_home(size_class, &item, 1, returned);
  } else {
    if (count(size_class) == limit(size_class)) {
      // A balanced thread keeps half, so that it does not miss on its next call.
      const size_t kept = policy_.mode() == Mode::kBalanced ? limit(size_class) / 2 : 0;
      evict(size_class, limit(size_class) - kept, returned);
    }
    put(size_class, item);
  }
  note_return(returned);
}

// Batches go to the magazine that they came from, where a producer will look for them.
void ThreadCache::evict(SizeClass size_class, size_t count, Returned& returned) {
  void** const end = end_[size_class];
  for (size_t done = 0; done < count;) {
    const size_t batch = std::min(count - done, SharedLists::kBatchCapacity);
    done += batch;
    Magazine& home = Magazine::home_of(size_class, *(end - done));
    const bool may_be_wanted = policy_.mode() == Mode::kBalanced || &home != magazine_;
    if (may_be_wanted && home.push_shared(size_class, end - done, batch, returned)) {
      if (&home != magazine_) policy_.note_demand(batch * class_size(size_class));
    } else {
      Magazine::send_home(size_class, end - done, batch, returned);
    }
  }
  drop_oldest(size_class, count);
}

void ThreadCache::send_home_oldest(SizeClass size_class, size_t count, Returned& returned) {
  if (count == 0) return;
  Magazine::send_home(size_class, end_[size_class] - count, count, returned);
  drop_oldest(size_class, count);
}

void ThreadCache::drop_oldest(SizeClass size_class, size_t count) {
  void** const top = top_[size_class];
  memmove(top + count, top, (this->count(size_class) - count) * sizeof *top);
  top_[size_class] = top + count;
}

// A shrinking heap, or a turn to mostly freeing, is the moment to stop pinning slabs.
void ThreadCache::note_return(const Returned& returned) {
  const Mode before = policy_.mode();
  policy_.note_return(returned);
  const bool turned = policy_.mode() > before;
  if (!turned && !returned.released_memory) return;
  Returned ignored;
  for (SizeClass size_class = 1; size_class < kClassCount; ++size_class) {
    if (limit(size_class) == 0) continue;
    if (returned.released_memory) send_home_oldest(size_class, count(size_class), ignored);
    if (policy_.mode() == Mode::kBalanced) continue;
    lower_limit(size_class, policy_.most_on_overflow(size_class), ignored);
  }
  if (returned.released_memory || policy_.mode() == Mode::kDraining) {
    magazine_->heap()->trim();
  } else {
    magazine_->drain_shared(ignored);
  }
}

void ThreadCache::flush() {
  Returned returned;
  for (SizeClass size_class = 1; size_class < kClassCount; ++size_class) {
    send_home_oldest(size_class, count(size_class), returned);
  }
  if (returned.released_memory) magazine_->heap()->trim();
}

void ThreadCache::raise_limit(SizeClass size_class, size_t most) {
  const size_t old_limit = limit(size_class);
  if (old_limit >= most) return;
  const size_t size = class_size(size_class);
  const size_t first_limit = std::clamp<size_t>(2 * KiB / size, 1, 31);
  const size_t wanted = std::min(std::max(2 * old_limit + 1, first_limit), most);
  const size_t extra_bytes = (wanted - old_limit) * size;
  if (limit_bytes_ + extra_bytes > policy_.budget(std::max<size_t>(thread_count, 1))) {
    return reclaim_budget();
  }
  if (!ensure_array(size_class, wanted + 1)) return;
  floor_[size_class] = end_[size_class] - wanted;
  limit_bytes_ += extra_bytes;
}

void ThreadCache::lower_limit(SizeClass size_class, size_t new_limit, Returned& returned) {
  if (new_limit >= limit(size_class)) return;
  send_home_oldest(size_class, subtract_or_zero(count(size_class), new_limit), returned);
  limit_bytes_ -= (limit(size_class) - new_limit) * class_size(size_class);
  floor_[size_class] = end_[size_class] - new_limit;
}

// Halves the lists in turn, now and then. Those in use grow back; the rest fade.
void ThreadCache::reclaim_budget() {
  constexpr uint8_t kDenialsPerVictim = 16;
  if (++denials_ % kDenialsPerVictim != 0 || limit_bytes_ == 0) return;
  do {
    next_victim_ = next_victim_ % (kClassCount - 1) + 1;
  } while (limit(next_victim_) == 0);
  Returned ignored;
  lower_limit(next_victim_, limit(next_victim_) / 2, ignored);
}

bool ThreadCache::ensure_array(SizeClass size_class, size_t entries) {
  if (entries <= array_lines_[size_class] * kEntriesPerLine) return true;
  size_t lines = 1;
  while (lines * kEntriesPerLine < entries) lines *= 4;
  auto* array = static_cast<void**>(metadata::allocate(lines * kEntriesPerLine * sizeof(void*)));
  if (array == nullptr) return false;
  void** const end = array + lines * kEntriesPerLine - 1;
  const size_t items = count(size_class);
  memcpy(end - items, top_[size_class], (items + 1) * sizeof *end);
  floor_[size_class] = end - limit(size_class);
  free_array(size_class);
  array_lines_[size_class] = lines;
  top_[size_class] = end - items;
  end_[size_class] = end;
  return true;
}

void ThreadCache::free_array(SizeClass size_class) {
  const size_t entries = array_lines_[size_class] * kEntriesPerLine;
  if (entries != 0) metadata::free(end_[size_class] + 1 - entries, entries * sizeof(void*));
}

}  // namespace nz
