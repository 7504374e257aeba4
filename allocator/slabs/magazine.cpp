// A magazine's slabs.
#include "slabs/magazine.h"

#include <utility>

#include "pages/metadata.h"
#include "slabs/heap.h"
#include "support/report.h"

namespace nz {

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

// All threads share the heap's count, so it hears of a shrinkage only when that is large, and of a
// return to an earlier size in large steps.
void Magazine::note_growth_locked(size_t bytes) {
  constexpr size_t kMostOverstated = 64 * MiB;
  footprint_ += bytes;
  peak_footprint_ = std::max(peak_footprint_, footprint_);
  if (reported_footprint_ - footprint_ <= kMostOverstated) return;
  const size_t report = std::min(footprint_ + kMostOverstated / 2, peak_footprint_);
  heap_->note_growth(report - std::exchange(reported_footprint_, report));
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
