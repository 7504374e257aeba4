#include "slabs/magazine.h"

#include "pages/metadata.h"
#include "slabs/heap.h"
#include "support/options.h"
#include "support/report.h"

namespace nz {
namespace {

size_t most_shared_bytes() {
  if (options.space_efficient) return 128 * KiB;
  return std::max(16 * MiB / Heap::magazine_count(), 1 * MiB);
}

}  // namespace

SharedLists* Magazine::shared_lists_or_new() {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists != nullptr) return lists;
  static_assert(sizeof(SharedLists) > metadata::kLargestRecord, "it must come zeroed");
  auto* fresh = static_cast<SharedLists*>(metadata::allocate(sizeof(SharedLists)));
  if (fresh == nullptr || shared_.compare_exchange_strong(lists, fresh)) return fresh;
  metadata::destroy(fresh);
  return lists;
}

size_t Magazine::pop_shared(SizeClass size_class, void** end, size_t wanted) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return 0;
  if (shared_closed_) shared_closed_ = false;
  return lists->pop(size_class, end, wanted);
}

bool Magazine::push_shared(SizeClass size_class, void* const* items, size_t count,
                           Returned& returned) {
  SharedLists* lists = shared_closed_ ? nullptr : shared_lists_or_new();
  if (lists == nullptr) return false;
  if (lists->push(size_class, items, count, most_shared_bytes())) return true;
  shared_closed_ = true;
  drain_shared(returned);
  return false;
}

void Magazine::drain_shared(Returned& returned) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return;
  void* batch[SharedLists::kBatchCapacity];
  for (SizeClass size_class = 1; size_class < kClassCount && !lists->empty(); ++size_class) {
    while (const size_t count = lists->pop(size_class, std::end(batch), std::size(batch))) {
      send_home(size_class, std::end(batch) - count, count, returned);
    }
  }
}

size_t Magazine::shared_count(SizeClass size_class) const {
  const SharedLists* lists = shared_.load(std::memory_order_acquire);
  return lists ? lists->count(size_class) : 0;
}

size_t Magazine::take_locked(SizeClass size_class, void** blocks, size_t wanted) {
  Slot& slot = slots_[size_class];
  size_t count = 0;
  while (count < wanted && !slot.with_room.empty()) {
    Slab* slab = slot.with_room.first();
    count += slab->take(blocks + count, wanted - count);
    if (!slab->is_exhausted()) break;
    slot.with_room.remove(slab);
    slot.slabs_with_room -= 1;
    exhausted_.push_front(slab);
  }
  return count;
}

size_t Magazine::take_existing(SizeClass size_class, void** blocks, size_t wanted) {
  Guard guard(lock);
  return take_locked(size_class, blocks, wanted);
}

size_t Magazine::take(SizeClass size_class, void** items, size_t wanted) {
  if (is_run_class(size_class)) {
    items[0] = create_run({.size = class_size(size_class), .size_class = size_class});
    return items[0] != nullptr;
  }
  Slot& slot = slots_[size_class];
  if (slot.slabs_with_room == 0) {
    if (const size_t count = heap_->borrow(size_class, items, wanted)) return count;
  }
  Guard guard(lock);
  if (slot.with_room.empty()) {
    constexpr uint32_t kSmallSlabs = 2;
    const auto build = slot.slabs < kSmallSlabs ? Slab::Build::kSmall : Slab::Build::kFull;
    Slab* slab = Slab::create(*this, size_class, build, heap_->is_default());
    if (slab == nullptr) return 0;
    heap_->note_growth(slab->range().bytes);
    slot.with_room.push_back(slab);
    slot.slabs_with_room += 1;
    slot.slabs += 1;
  }
  return take_locked(size_class, items, wanted);
}

void Magazine::retire_locked(Slab* slab, List<Slab>& emptied) {
  Slot& slot = slots_[slab->size_class()];
  slot.with_room.remove(slab);
  slot.slabs_with_room -= 1;
  slot.slabs -= 1;
  emptied.push_back(slab);
}

// Stops at a block of another magazine, or at one that cannot come home.
size_t Magazine::put_locked(SizeClass size_class, void* const* blocks, size_t count,
                            List<Slab>& emptied) {
  Slot& slot = slots_[size_class];
  size_t done = 0;
  while (done < count) {
    Slab* slab = page_map::slab_at(address_of(blocks[done]));
    if (slab == nullptr || slab->magazine() != this || slab->size_class() != size_class) break;
    const bool was_exhausted = slab->is_exhausted();
    const size_t taken = slab->put(blocks + done, count - done);
    if (taken == 0) break;
    done += taken;
    if (was_exhausted) {
      exhausted_.remove(slab);
      slot.with_room.push_back(slab);
      slot.slabs_with_room += 1;
    }
    // A rare class keeps its one small slab, so that a block that comes and goes stays cheap.
    if (slab->is_empty() && !(slot.slabs == 1 && slab->is_small())) retire_locked(slab, emptied);
  }
  return done;
}

void Magazine::send_home(SizeClass size_class, void* const* items, size_t count,
                         Returned& returned) {
  if (is_run_class(size_class)) {
    for (size_t i = 0; i < count; ++i) {
      home_of(size_class, items[i]).destroy_run(static_cast<Run*>(items[i]), returned);
    }
    return;
  }
  returned.block_bytes += count * class_size(size_class);
  while (count != 0) {
    const Slab* slab = page_map::slab_at(address_of(items[0]));
    if (slab == nullptr) abort_on(fault::kDoubleFree, items[0]);
    Magazine& home = *slab->magazine();
    List<Slab> emptied;
    home.lock.lock();
    const size_t done = home.put_locked(size_class, items, count, emptied);
    home.lock.unlock();
    // Its mark was overwritten between the two frees, or they raced.
    if (done == 0) abort_on(fault::kDoubleFree, items[0]);
    home.destroy_slabs(emptied, returned);
    items += done;
    count -= done;
  }
}

// Outside the lock, since the page heap may make system calls.
void Magazine::destroy_slabs(List<Slab>& slabs, Returned& returned) {
  while (Slab* slab = slabs.pop_front()) {
    const size_t bytes = slab->range().bytes;
    heap_->note_shrinkage(bytes);
    returned.emptied_slab_bytes += bytes;
    returned.released_memory |= slab->destroy();
  }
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

Run* Magazine::create_run(const RunRequest& request) {
  Run* run = Run::create(*this, request);
  if (run == nullptr) return nullptr;
  heap_->note_growth(run->pages.bytes);
  Guard guard(lock);
  runs_.push_front(run);
  return run;
}

bool Magazine::resize_run(Run* run, size_t size) {
  Guard guard(lock);
  heap_->note_shrinkage(run->pages.bytes);
  const bool resized = run->resize(size);
  heap_->note_growth(run->pages.bytes);
  return resized;
}

void Magazine::destroy_run(Run* run, Returned& returned) {
  {
    Guard guard(lock);
    runs_.remove(run);
  }
  heap_->note_shrinkage(run->pages.bytes);
  returned.run_bytes += run->pages.bytes;
  returned.released_memory |= run->destroy();
}

bool Magazine::has_run_at(uintptr_t address) {
  Guard guard(lock);
  for (const Run& run : runs_) {
    if (address - run.pages.start < run.pages.bytes) return true;
  }
  return false;
}

void Magazine::destroy() {
  Returned ignored;
  for (Slot& slot : slots_) destroy_slabs(slot.with_room, ignored);
  destroy_slabs(exhausted_, ignored);
  while (!runs_.empty()) destroy_run(runs_.first(), ignored);
  if (SharedLists* lists = shared_.load(std::memory_order_acquire)) metadata::destroy(lists);
  metadata::destroy(this);
}

}  // namespace nz
