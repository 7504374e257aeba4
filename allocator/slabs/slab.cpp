#include "slabs/slab.h"

#include <cstring>
#include <utility>

#include "pages/metadata.h"
#include "pages/page_heap.h"
#include "pages/page_map.h"
#include "pages/window.h"
#include "slabs/heap.h"

namespace nz {
namespace {

// Up to one block is lost to starting at a multiple of the size, hence many blocks to a slab. One
// live block pins its slab, hence few bytes. In a huge page the unused end of a class's last slab
// is resident too, so they grow by steps.
size_t slab_bytes(size_t block_size, size_t siblings) {
  const size_t steps = subtract_or_zero(siblings + 1, Slab::kSmallSlabs);
  const size_t most = std::clamp(64 * block_size, 32 * KiB, 512 * KiB);
  return align_up(std::clamp(steps * 32 * KiB, 4 * block_size, most),
                  std::max(kGranuleSize, os::page_size()));
}

}  // namespace

Slab* Slab::create(Magazine& magazine, SizeClass size_class, size_t siblings) {
  using enum page_heap::Density;
  const size_t size = class_size(size_class);
  const size_t bytes = slab_bytes(size, siblings);
  const bool small = siblings < kSmallSlabs;
  const uintptr_t start =
      page_heap::allocate({bytes, kGranuleSize, small ? kSparse : kDense}).start;
  if (start == 0) return nullptr;
  const size_t lead = (size - start % size) % size;
  const size_t capacity = (bytes - lead) / size;
  void* record = metadata::allocate(record_bytes(capacity));
  if (record == nullptr) {
    page_heap::free({start, bytes});
    return nullptr;
  }
  auto* slab = new (record) Slab;
  slab->magazine_ = &magazine;
  slab->heap_ = magazine.heap();
  slab->first_block_ = start + lead;
  slab->reciprocal_ = UINT32_MAX / size + 1;
  slab->lead_ = lead;
  slab->capacity_ = capacity;
  slab->granules_ = bytes / kGranuleSize;
  slab->granules_per_block_ =
      (size + kGranuleSize - 1) / kGranuleSize + (size > KiB && !std::has_single_bit(size));
  slab->size_class_ = size_class;
  slab->small_ = small;
  memset(slab->bits(), 0, record_bytes(capacity) - sizeof(Slab));
  page_map::set_slab({start, bytes}, slab);
  return slab;
}

bool Slab::destroy() {
  const Range pages = range();
  untag(pages);
  page_map::set_slab(pages, nullptr);
  metadata::free(this, record_bytes(capacity_));
  return page_heap::free(pages);
}

void Slab::tag(Range granules) const {
  if (granules.bytes == 0) return;
  heap_->is_default() ? window::classes.write(granules, size_class_)
                      : window::set_owners(granules, OwnerTag::of(heap_, size_class_));
}

void Slab::untag(Range granules) const {
  heap_->is_default() ? window::classes.write(granules, kNoClass)
                      : window::owners.write(granules, 0);
}

size_t Slab::mark(Range range) {
  const size_t size = class_size(size_class_);
  const uintptr_t key = free_mark::key;
  size_t count = 0;
  for (uintptr_t block = range.start; block < range.end(); block += size, ++count) {
    free_mark::set(pointer_to(block), pointer_to(block + size), key);
  }
  return count;
}

// The hit path of free trusts any multiple of the size in a tagged granule that lacks the mark, so
// a granule is tagged only once all of them have it, the stub after the last block included.
void Slab::mark_up_to(uintptr_t end) {
  const size_t size = class_size(size_class_);
  const uintptr_t from = address_of(block_at(marked_));
  const size_t count = mark({from, end - from});
  marked_ = std::min<size_t>(marked_ + count, capacity_);
  const uintptr_t unfinished = std::max(align_down(from - size, kGranuleSize), range().start);
  const uintptr_t unmarked = std::min(from + count * size, range().end());
  tag(inner({unfinished, unmarked - unfinished}, kGranuleSize));
}

void Slab::finish_granule() {
  if (is_whole()) mark_up_to(align_up(address_of(block_at(marked_)), kGranuleSize));
}

bool Slab::is_free(Range granule) const {
  const size_t size = class_size(size_class_);
  const size_t end = (subtract_or_zero(granule.end(), first_block_) + size - 1) / size;
  for (size_t index = subtract_or_zero(granule.start, first_block_) / size;
       index < std::min<size_t>(end, capacity_); ++index) {
    if (!is_home(index)) return false;
  }
  return true;
}

void Slab::release_free_granules() {
  Range pending;
  for (size_t index = 0; index <= granules_; ++index) {
    const Range granule{range().start + index * kGranuleSize, kGranuleSize};
    if (index < granules_ && (released_ >> index & 1) == 0 && is_free(granule)) {
      released_ = released_ | uint32_t{1} << index;
      released_count_ += 1;
      pending = {granule.start - pending.bytes, pending.bytes + kGranuleSize};
    } else if (pending.bytes != 0) {
      untag(pending);
      const Range pages = inner(std::exchange(pending, {}), os::page_size());
      if (pages.bytes != 0) page_heap::discard(pages);
    }
  }
  // Or its magazine would scan for these again and again.
  straddled_ += trapped_bytes() / kGranuleSize;
}

void Slab::restore_granules() {
  const size_t size = class_size(size_class_);
  for (uint32_t released = released_; released != 0; released &= released - 1) {
    const uintptr_t start = range().start + std::countr_zero(released) * kGranuleSize;
    const uintptr_t first = (start + size - 1) / size * size;
    mark({first, subtract_or_zero(start + kGranuleSize, first)});
    tag({start, kGranuleSize});
  }
  released_ = 0;
  released_count_ = 0;
}

// Marking has linked each block to the next, so this need not visit them.
void Slab::carve(ChainBuilder& chain, size_t count) {
  const size_t last = carved_ + count - 1;
  if (last >= marked_) {
    const size_t unit = is_small() ? kPageSize : kGranuleSize;
    mark_up_to(align_up(address_of(block_at(last)) + 1, unit));
  }
  chain.append(block_at(carved_), block_at(last), count);
  carved_ += count;
  carved_bytes_ = carved_ * class_size(size_class_);
}

void Slab::take_returned(ChainBuilder& chain, size_t count) {
  const size_t size = class_size(size_class_);
  for (size_t word = first_word_; count != 0; ++word) {
    const uintptr_t base = first_block_ + word * 64 * size;
    uint64_t set = bits()[word];
    for (; set != 0 && count != 0; set &= set - 1, --count) {
      chain.append(pointer_to(base + std::countr_zero(set) * size));
    }
    bits()[word] = set;
    first_word_ = word;
  }
}

void Slab::take(ChainBuilder& chain, size_t wanted) {
  const size_t count = std::min<size_t>(wanted - chain.count(), capacity_ - out_);
  const size_t returned = std::min<size_t>(count, carved_ - out_);
  if (!is_whole()) restore_granules();
  straddled_ = 0;
  take_returned(chain, returned);
  if (count != returned) carve(chain, count - returned);
  out_ += count;
}

}  // namespace nz
