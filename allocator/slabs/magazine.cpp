#include "slabs/magazine.h"

#include <utility>

#include "pages/metadata.h"
#include "slabs/heap.h"
#include "support/report.h"

namespace nz {

SharedLists* Magazine::shared_lists_or_new() {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists != nullptr) return lists;
  static_assert(sizeof(SharedLists) > metadata::kLargestRecord, "it must come zeroed");
  auto* fresh = static_cast<SharedLists*>(metadata::allocate(sizeof(SharedLists)));
  if (fresh == nullptr || shared_.compare_exchange_strong(lists, fresh)) return fresh;
  metadata::destroy(fresh);
  return lists;
}

Chain Magazine::pop_shared(SizeClass size_class) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return {};
  if (shared_closed_) shared_closed_ = false;
  if (!asked_) asked_ = true;
  const Chain chain = lists->pop(size_class);
  shared_allowance_.note_taken(chain.count * class_size(size_class));
  return chain;
}

bool Magazine::push_shared(SizeClass size_class, Chain chain, const Magazine& sender,
                           Returned& returned) {
  SharedLists* lists = shared_closed_ ? nullptr : shared_lists_or_new();
  if (lists == nullptr) return false;
  const size_t size = class_size(size_class);
  const size_t bytes = chain.count * size;
  const bool in_order = is_in_order(chain, size);
  const bool cheap = in_order || &sender != this;
  // Small scattered blocks are better sent home while they are still in the processor's cache: a
  // walk along a cold chain waits for each block in turn.
  if (!cheap && size <= KiB && shared_allowance_.scattered_bytes() >= 2 * MiB) return false;
  if (cheap || shared_allowance_.admit_scattered(bytes)) {
    if (lists->push(size_class, chain, shared_allowance_.bytes())) return true;
    shared_allowance_.note_overflow(bytes);
    if (in_order || !cheap) return false;
  }
  // Scattered blocks would keep a mass free from emptying any slab.
  shared_closed_ = true;
  drain_shared(returned);
  return false;
}

bool Magazine::push_shared_runs(SizeClass size_class, Chain runs) {
  SharedLists* lists = shared_lists_or_new();
  if (lists != nullptr && lists->push(size_class, runs, shared_allowance_.bytes())) return true;
  shared_allowance_.note_overflow(runs.count * class_size(size_class));
  return false;
}

void Magazine::note_not_offered(SizeClass size_class, Chain chain) {
  const size_t size = class_size(size_class);
  if (size > KiB || is_in_order(chain, size)) shared_allowance_.note_overflow(chain.count * size);
}

void Magazine::drain_shared(Returned& returned) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return;
  shared_allowance_.note_taken(SIZE_MAX);
  for (SizeClass size_class = 1; size_class < kClassCount && !lists->empty(); ++size_class) {
    for (Chain chain; !(chain = lists->pop(size_class)).empty();) {
      is_run_class(size_class) ? destroy_runs(static_cast<Run*>(chain.head), returned)
                               : send_home(size_class, chain, returned);
    }
  }
}

size_t Magazine::shared_count(SizeClass size_class) const {
  const SharedLists* lists = shared_.load(std::memory_order_acquire);
  return lists ? lists->count(size_class) : 0;
}

void Magazine::take_locked(SizeClass size_class, ChainBuilder& chain, size_t wanted) {
  Slot& slot = slots_[size_class];
  while (chain.count() < wanted && !slot.with_room.empty()) {
    Slab* slab = slot.with_room.first();
    if (!slab->is_whole()) thinning_.note_reuse(slab->thinned_at);
    trapped_bytes_ -= slab->trapped_bytes();
    slab->take(chain, wanted);
    trapped_bytes_ += slab->trapped_bytes();
    if (!slab->is_exhausted()) break;
    slot.with_room.remove(slab);
    slot.slabs_with_room -= 1;
    exhausted_.push_front(slab);
  }
}

Chain Magazine::take_existing(SizeClass size_class, size_t wanted) {
  ChainBuilder chain;
  {
    Guard guard(lock);
    take_locked(size_class, chain, wanted);
  }
  return chain.finish();
}

Chain Magazine::take(SizeClass size_class, size_t wanted) {
  if (slots_[size_class].slabs_with_room == 0) {
    const Chain borrowed = heap_->borrow(size_class, wanted);
    if (!borrowed.empty()) return borrowed;
  }
  ChainBuilder chain;
  {
    Guard guard(lock);
    if (slots_[size_class].with_room.empty()) add_slab_locked(size_class);
    take_locked(size_class, chain, wanted);
    const size_t bytes = chain.count() * class_size(size_class);
    shared_allowance_.note_miss(bytes);
    thinning_.note_taken(bytes);
  }
  return chain.finish();
}

// All threads share the heap's count, so it hears of a shrinkage only when that is large.
void Magazine::note_growth_locked(size_t bytes) {
  constexpr size_t kMostOverstated = 64 * MiB;
  footprint_ += bytes;
  if (reported_footprint_ - footprint_ <= kMostOverstated) return;
  heap_->note_growth(footprint_ - std::exchange(reported_footprint_, footprint_));
}

void Magazine::add_slab_locked(SizeClass size_class) {
  Slot& slot = slots_[size_class];
  Slab* slab = Slab::create(*this, size_class, slot.slabs);
  if (slab == nullptr) return;
  note_growth_locked(slab->range().bytes);
  slot.with_room.push_back(slab);
  slot.slabs_with_room += 1;
  slot.slabs += 1;
  slab_count_ += 1;
}

void Magazine::retire_locked(Slab* slab, List<Slab>& emptied) {
  Slot& slot = slots_[slab->size_class()];
  slot.with_room.remove(slab);
  slot.slabs_with_room -= 1;
  slot.slabs -= 1;
  slab_count_ -= 1;
  trapped_bytes_ -= slab->trapped_bytes();
  if (!slab->is_whole()) thinning_.note_emptied(slab->thinned_at, slab->range().bytes);
  note_growth_locked(-slab->range().bytes);
  emptied.push_back(slab);
}

// Stops at a block of another magazine, or at one that cannot come home.
// In a scattered chain the next block's slab is a branch that cannot be predicted, so there each
// block looks its slab up.
template <bool kInOrder>
Chain Magazine::put_locked(SizeClass size_class, Chain chain, List<Slab>& emptied) {
  while (!chain.empty()) {
    Slab* slab = page_map::slab_at(address_of(chain.head));
    if (slab == nullptr || slab->magazine() != this || slab->size_class() != size_class)
        [[unlikely]] {
      break;
    }
    const size_t out_before = slab->blocks_out();
    if (slab->put(chain, kInOrder ? chain.count : 1) == 0) [[unlikely]] {
      break;
    }
    if (slab->is_near_an_end(out_before)) [[unlikely]] {
      refile_locked(slab, out_before, emptied);
    }
  }
  return chain;
}

[[gnu::noinline]] void Magazine::refile_locked(Slab* slab, size_t out_before, List<Slab>& emptied) {
  Slot& slot = slots_[slab->size_class()];
  trapped_bytes_ += slab->trapped_bytes() - slab->trapped_bytes(out_before);
  if (out_before == slab->capacity()) {
    exhausted_.remove(slab);
    slot.with_room.push_back(slab);
    slot.slabs_with_room += 1;
  }
  // A rare class keeps its one small slab, so that a block that comes and goes stays cheap.
  if (slab->is_empty() && !(slot.slabs == 1 && slab->is_small())) retire_locked(slab, emptied);
}

void Magazine::send_home(SizeClass size_class, Chain chain, Returned& returned) {
  returned.block_bytes += chain.count * class_size(size_class);
  const bool in_order = is_in_order(chain, class_size(size_class));
  while (!chain.empty()) {
    const Slab* slab = page_map::slab_at(address_of(chain.head));
    if (slab == nullptr) abort_on(fault::kDoubleFree, chain.head);
    Magazine& home = *slab->magazine();
    const size_t before = chain.count;
    List<Slab> emptied;
    home.lock.lock();
    chain = in_order ? home.put_locked<true>(size_class, chain, emptied)
                     : home.put_locked<false>(size_class, chain, emptied);
    home.thinning_.note_returned((before - chain.count) * class_size(size_class));
    home.lock.unlock();
    if (chain.count == before) {
      abort_on(free_mark::is_set(chain.head) ? fault::kDoubleFree : fault::kWriteAfterFree,
               chain.head);
    }
    home.destroy_slabs(emptied, returned);
    returned.last_home = &home;
  }
}

// Outside the lock, since the page heap may make system calls.
void Magazine::destroy_slabs(List<Slab>& slabs, Returned& returned) {
  while (Slab* slab = slabs.pop_front()) {
    returned.emptied_slab_bytes += slab->range().bytes;
    returned.released_memory |= slab->destroy();
  }
}

void Magazine::note_lookup(const void* block) {
  Slab* slab = page_map::slab_at(address_of(block));
  if (!slab->has_earned_tag()) return;
  Guard guard(slab->magazine()->lock);
  slab->finish_granule();
}

void Magazine::release_empty_slabs() {
  List<Slab> emptied;
  {
    Guard guard(lock);
    for (Slot& slot : slots_) {
      Slab* slab = slot.with_room.first();
      if (slab != nullptr && slab->is_empty()) retire_locked(slab, emptied);
    }
  }
  Returned ignored;
  destroy_slabs(emptied, ignored);
}

void Magazine::release_trapped(bool all) {
  // The share of each slab keeps these scans linear in the frees that lead to them.
  const size_t allowed = 8 * MiB / Heap::magazine_count() + 256 * slab_count_;
  if (!all && (trapped_bytes_ <= allowed || !thinning_.is_due(thread_count))) return;
  Guard guard(lock);
  for (Slot& slot : slots_) {
    for (Slab& slab : slot.with_room) {
      if (!all && slab.trapped_bytes() == 0) continue;
      trapped_bytes_ -= slab.trapped_bytes();
      slab.release_free_granules();
      slab.thinned_at = thinning_.clock();
      trapped_bytes_ += slab.trapped_bytes();
    }
  }
}

Run* Magazine::create_run(const RunRequest& request) {
  if (unseen_run_ != nullptr && fill_history::wants_evidence(request.size)) {
    Guard guard(lock);
    if (const Run* run = unseen_run_) fill_history::observe_live(run->pages, request.size);
    unseen_run_ = nullptr;
  }
  Run* run = Run::create(*this, request);
  if (run == nullptr) return nullptr;
  Guard guard(lock);
  note_growth_locked(run->pages.bytes);
  runs_.push_front(run);
  if (run->size_class != kNoClass) shared_allowance_.note_miss(run->pages.bytes);
  // A program that asks for page alignment may be handling the block's faults itself.
  if (run->began_fresh && request.alignment < kPageSize) unseen_run_ = run;
  return run;
}

bool Magazine::resize_run(Run* run, size_t size) {
  Guard guard(lock);
  const size_t before = run->pages.bytes;
  const bool resized = run->resize(size);
  note_growth_locked(run->pages.bytes - before);
  return resized;
}

void Magazine::destroy_run(Run* run, Returned& returned) {
  {
    Guard guard(lock);
    runs_.remove(run);
    if (run == unseen_run_) unseen_run_ = nullptr;
    note_growth_locked(-run->pages.bytes);
  }
  returned.released_memory |= run->destroy();
}

void Magazine::destroy_runs(Run* first, Returned& returned) {
  while (Run* run = first) {
    first = run->next_cached;
    run->magazine->destroy_run(run, returned);
  }
}

bool Magazine::has_run_at(uintptr_t address) {
  Guard guard(lock);
  for (const Run& run : runs_) {
    if (address - run.pages.start < run.pages.bytes) return true;
  }
  return false;
}

void Magazine::destroy() {
  shared_allowance_.forget(SIZE_MAX);
  Returned ignored;
  for (Slot& slot : slots_) destroy_slabs(slot.with_room, ignored);
  destroy_slabs(exhausted_, ignored);
  while (!runs_.empty()) destroy_run(runs_.first(), ignored);
  heap_->note_growth(-reported_footprint_);
  if (SharedLists* lists = shared_.load(std::memory_order_acquire)) metadata::destroy(lists);
  metadata::destroy(this);
}

}  // namespace nz
