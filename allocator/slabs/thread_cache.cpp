#include "slabs/thread_cache.h"

#include "support/report.h"

namespace nz {

namespace {

using Mode = CachePolicy::Mode;

// More would touch memory long before it is needed.
constexpr size_t kMostBytesFromSlabs = 64 * KiB;
constexpr size_t kLookAhead = 16;

}  // namespace

ThreadCache::ThreadCache(Magazine& magazine) : ThreadCache() {
  magazine_ = &magazine;
  static_assert(sizeof(ThreadCache) <= 4 * KiB);
  std::ranges::copy(kDivisibilityKeys, divisibility_keys_);
}

// The owner's hit paths use plain stores, so this read is racy by design; it only feeds statistics.
__attribute__((no_sanitize("thread"))) size_t ThreadCache::count(SizeClass size_class) const {
  const ptrdiff_t length = limits_[size_class] - rooms_[size_class];
  return (length > 0 ? length : 0) + reserve_counts_[size_class];
}

size_t ThreadCache::try_pop_many(SizeClass size_class, void** blocks, size_t wanted) {
  void* block = heads_[size_class];
  const uintptr_t key = free_mark::key;
  size_t done = 0;
  for (; done < wanted && free_mark::is_set(block, key); ++done) {
    void* next = free_mark::link_of(block);
    // Chains mostly run in address order, one way or the other.
    __builtin_prefetch(
        pointer_to(address_of(block) + kLookAhead * (address_of(next) - address_of(block))), 1);
    blocks[done] = block;
    free_mark::clear(std::exchange(block, next));
  }
  heads_[size_class] = block;
  rooms_[size_class] += static_cast<ptrdiff_t>(done);
  return done;
}

size_t ThreadCache::try_push_many(const Slab& slab, void* const* blocks, size_t count) {
  const SizeClass size_class = slab.size_class();
  const Range carved = slab.carved_range();
  const uint64_t key = divisibility_keys_[size_class];
  const size_t most = std::clamp<ptrdiff_t>(rooms_[size_class], 0, static_cast<ptrdiff_t>(count));
  const uintptr_t mark_key = free_mark::key;
  void* head = heads_[size_class];
  size_t done = 0;
  for (; done < most; ++done) {
    void* block = blocks[done];
    const uintptr_t address = address_of(block);
    if (address - carved.start >= carved.bytes || !is_multiple(address, key)) break;
    if (free_mark::may_be_set(block)) break;
    free_mark::set(block, std::exchange(head, block), mark_key);
  }
  heads_[size_class] = head;
  rooms_[size_class] -= static_cast<ptrdiff_t>(done);
  return done;
}

Chain ThreadCache::take_lifo(SizeClass size_class) {
  const ptrdiff_t limit = limits_[size_class];
  return {std::exchange(heads_[size_class], Chain().head),
          static_cast<size_t>(limit - std::exchange(rooms_[size_class], limit))};
}

Chain ThreadCache::take_reserve(SizeClass size_class) {
  return {reserves_[size_class], std::exchange(reserve_counts_[size_class], 0)};
}

void* ThreadCache::refill_and_pop(SizeClass size_class) {
  if (heads_[size_class] == kEndOfChain) {
    Chain chain = take_reserve(size_class);
    if (chain.empty()) {
      chain = fetch(size_class);
    } else {
      policy_.note_reuse();
    }
    if (chain.empty()) return nullptr;
    heads_[size_class] = chain.head;
    rooms_[size_class] = limits_[size_class] - static_cast<ptrdiff_t>(chain.count);
  }
  void* block = try_pop(size_class);
  if (block == nullptr) abort_on(fault::kWriteAfterFree, heads_[size_class]);
  return block;
}

Chain ThreadCache::fetch(SizeClass size_class) {
  policy_.note_event();
  raise_limit(size_class, policy_.most_on_miss(size_class));
  const size_t wanted = std::max<size_t>(limits_[size_class], 1);
  Chain chain = magazine_->pop_shared(size_class);
  if (chain.count > 2 * wanted) {
    policy_.note_exchange(chain.count * class_size(size_class));
    Chain rest = chain;
    chain = split(rest, wanted);
    Returned ignored;
    evict(size_class, rest, ignored);
  } else if (chain.empty()) {
    const size_t most = std::max<size_t>(kMostBytesFromSlabs / class_size(size_class), 1);
    chain = magazine_->take(size_class, std::min(wanted, most));
  }
  policy_.note_fetch(chain.count * class_size(size_class));
  return chain;
}

void ThreadCache::make_room_and_push(SizeClass size_class, void* live_block) {
  policy_.note_event();
  raise_limit(size_class, policy_.most_on_overflow(size_class));
  if (try_push(size_class, live_block)) return;
  Returned returned;
  const Chain full = take_lifo(size_class);
  if (policy_.mode() != Mode::kBalanced) {
    evict(size_class, take_reserve(size_class), returned);
    evict(size_class, full, returned);
  } else if (share(size_class, reserve(size_class), returned)) {
    reserves_[size_class] = full.head;
    reserve_counts_[size_class] = full.count;
  } else {
    // The way home is a walk along the chain, and this one is in the processor's cache.
    Magazine::send_home(size_class, full, returned);
  }
  if (!try_push(size_class, live_block)) {
    free_mark::set(live_block, kEndOfChain);
    Magazine::send_home(size_class, {live_block, 1}, returned);
  }
  if (returned.block_bytes != 0) note_return(returned);
}

// A chain goes to the magazine that it came from, where a producer will look for it.
bool ThreadCache::share(SizeClass size_class, Chain chain, Returned& returned) {
  if (chain.empty()) return true;
  const Slab* slab = page_map::slab_at(address_of(chain.head));
  Magazine* home = slab ? slab->magazine() : magazine_;
  const size_t bytes = chain.count * class_size(size_class);
  const bool foreign = home != magazine_;
  if (foreign) policy_.note_foreign(bytes);
  // One that only returns what it borrowed from there says nothing of a producer's needs.
  if (foreign ? home->is_closed() && policy_.is_consumer() : policy_.mode() != Mode::kBalanced) {
    home->note_not_offered(size_class, chain);
    return false;
  }
  if (!home->push_shared(size_class, chain, *magazine_, returned)) return false;
  if (foreign) policy_.note_exchange(bytes);
  return true;
}

void ThreadCache::evict(SizeClass size_class, Chain chain, Returned& returned) {
  if (!share(size_class, chain, returned)) Magazine::send_home(size_class, chain, returned);
}

void ThreadCache::send_home(SizeClass size_class, Returned& returned) {
  for (const Chain chain : {take_reserve(size_class), take_lifo(size_class)}) {
    if (!chain.empty()) Magazine::send_home(size_class, chain, returned);
  }
}

Run* ThreadCache::pop_run(const RunRequest& request) {
  const SizeClass size_class = request.size_class;
  Run* run = nullptr;
  if (size_class != kNoClass) {
    runs_.refill(size_class, *magazine_, policy_.run_budget(thread_count));
    run = runs_.try_pop(size_class, request.alignment);
  }
  if (run == nullptr && !request.growing)
    run = runs_.try_pop_spare(request.size, request.alignment);
  if (run != nullptr) return run;
  policy_.note_trip_to_page_heap();
  // Its pages may be just what the new run needs.
  Returned ignored;
  runs_.drop_spare(ignored);
  if (size_class != kNoClass &&
      !runs_.note_miss(class_size(size_class), policy_.run_budget(thread_count))) {
    note_denial();
  }
  return nullptr;
}

void ThreadCache::push_run(Run* run) {
  if (runs_.try_push(run)) return;
  Returned returned;
  if (run->is_worth_caching()) {
    runs_.push_and_evict(run, *magazine_, policy_.run_budget(thread_count), returned);
  } else {
    runs_.turn_away(run, policy_.budget(thread_count) / 2, returned);
  }
  if (returned.runs != 0) note_return(returned);
}

// A created zone's caches come and go, and would take their loans with them.
void ThreadCache::note_denial() {
  if (magazine_->heap()->is_default()) policy_.note_denial();
}

// A shrinking heap, or a turn to mostly freeing, is the moment to stop pinning slabs.
void ThreadCache::note_return(const Returned& returned) {
  const Mode before = policy_.mode();
  policy_.note_return(returned);
  const bool turned = policy_.mode() > before;
  if (policy_.mode() != Mode::kBalanced && returned.last_home != nullptr) {
    returned.last_home->release_trapped(false);
  }
  if (!turned && !returned.released_memory) return;
  Returned ignored;
  for (SizeClass size_class = 1; size_class < kSlabClassCount; ++size_class) {
    if (returned.released_memory) send_home(size_class, ignored);
    if (policy_.mode() == Mode::kBalanced) continue;
    lower_limit(size_class, policy_.most_on_overflow(size_class), ignored);
  }
  if (returned.released_memory || policy_.mode() == Mode::kDraining) {
    runs_.flush(ignored);
    magazine_->heap()->trim(Heap::Magazines::kIdle);
  } else {
    magazine_->drain_shared(ignored);
  }
}

void ThreadCache::flush(Destination destination) {
  Returned returned;
  for (SizeClass size_class = 1; size_class < kSlabClassCount; ++size_class) {
    if (destination == Destination::kSharedLists) {
      evict(size_class, take_reserve(size_class), returned);
      evict(size_class, take_lifo(size_class), returned);
    } else {
      send_home(size_class, returned);
    }
  }
  runs_.flush(returned);
  if (returned.released_memory) magazine_->heap()->trim(Heap::Magazines::kIdle);
}

void ThreadCache::set_limit(SizeClass size_class, size_t limit) {
  const ptrdiff_t change = static_cast<ptrdiff_t>(limit) - limits_[size_class];
  rooms_[size_class] += change;
  limits_[size_class] = limit;
  // Twice, for the reserve.
  limit_bytes_ += 2 * change * class_size(size_class);
}

void ThreadCache::raise_limit(SizeClass size_class, size_t most) {
  const size_t limit = limits_[size_class];
  if (limit >= most) return;
  const size_t size = class_size(size_class);
  const size_t budget = policy_.budget(thread_count);
  // Every process pays for the default heap's first pages; a zone is made to be filled.
  const size_t generous = magazine_->heap()->is_default() ? kPageSize : 2 * kPageSize;
  const size_t first_bytes = limit_bytes_ + 2 * MiB < budget ? generous : 1 * KiB;
  const size_t wanted = std::min(std::max({2 * limit, first_bytes / size, size_t{1}}), most);
  if (limit_bytes_ + 2 * (wanted - limit) * size > budget) {
    note_denial();
    return reclaim_budget();
  }
  set_limit(size_class, wanted);
}

void ThreadCache::lower_limit(SizeClass size_class, size_t limit, Returned& returned) {
  if (count(size_class) > limit) send_home(size_class, returned);
  if (limit < limits_[size_class]) set_limit(size_class, limit);
}

// Halves the limits in turn, now and then. Those in use grow back; the rest fade.
void ThreadCache::reclaim_budget() {
  constexpr uint8_t kDenialsPerVictim = 16;
  if (++denials_ % kDenialsPerVictim != 0 || limit_bytes_ == 0) return;
  do {
    next_victim_ = next_victim_ % (kSlabClassCount - 1) + 1;
  } while (limits_[next_victim_] == 0);
  Returned ignored;
  lower_limit(next_victim_, limits_[next_victim_] / 2, ignored);
}

}  // namespace nz
