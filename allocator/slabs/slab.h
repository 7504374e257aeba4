#pragma once

#include <bit>

#include "pages/geometry.h"
#include "slabs/chain.h"
#include "slabs/size_classes.h"

namespace nz {

class Heap;
class Magazine;

// What the window's table of owners says of a granule of a created heap.
struct OwnerTag {
  static uintptr_t of(const Heap* heap, SizeClass size_class) {
    return address_of(heap) << 8 | size_class;
  }
  NZ_INLINE Heap& heap() const { return *pointer_to<Heap>(value >> 8); }
  NZ_INLINE SizeClass size_class() const { return value & 0xff; }

  uintptr_t value = 0;
};

// Pages cut into blocks of one class, with a bit for each block that has come home. They go out
// again in address order, whatever order they came back in. Its magazine's lock guards it.
class Slab {
 public:
  // A class starts with small slabs, which cost little if it stays rare.
  static constexpr size_t kSmallSlabs = 2;

  // Null when memory has run out. Its class has `siblings` other slabs in the magazine.
  static Slab* create(Magazine& magazine, SizeClass size_class, size_t siblings);
  // Returns whether the page heap gave memory back.
  bool destroy();

  Magazine* magazine() const { return magazine_; }
  Heap* heap() const { return heap_; }
  SizeClass size_class() const { return size_class_; }
  Range range() const { return {first_block_ - lead_, granules_ * kGranuleSize}; }
  bool is_small() const { return small_; }
  bool is_empty() const { return out_ == 0; }
  bool is_exhausted() const { return out_ == capacity_; }
  // The blocks that have ever been out.
  Range carved_range() const { return {first_block_, carved_bytes_}; }
  bool holds(const void* block) const { return address_of(block) - first_block_ < carved_bytes_; }

  // Whether the mark of a block that it holds can be believed.
  bool is_marked_if_free(const void* block) const {
    return (released_ >> (address_of(block) - range().start) / kGranuleSize & 1) == 0;
  }
  bool is_whole() const { return released_ == 0; }

  // In a thinly used slab, about this many bytes lie in resident granules that no block which
  // is out touches. A fuller one is better left in its huge page.
  size_t trapped_bytes(size_t out) const {
    const size_t pinned =
        released_bytes() + (straddled_ + out * granules_per_block_) * kGranuleSize;
    const bool thin = carved_ == capacity_ && 4 * out <= capacity_;
    return thin ? subtract_or_zero(range().bytes, pinned) : 0;
  }
  size_t trapped_bytes() const { return trapped_bytes(out_); }
  // False if, since `out_before`, it has been neither exhausted nor thin enough to trap a byte.
  bool is_near_an_end(size_t out_before) const {
    return out_before == capacity_ || out_ < granules_;
  }
  // Gives back every granule that no block which is out touches.
  void release_free_granules();
  size_t released_bytes() const { return released_count_ * kGranuleSize; }

  // A small slab is marked a page at a time, so its newest blocks are not in a flat table yet.
  // This counts a lookup that missed there, with no lock; true once those cost more than marking.
  bool has_earned_tag() {
    constexpr uint8_t kLookupsPerGranule = 128;
    if (!is_small()) return false;
    slow_lookups_ += 1;
    return slow_lookups_ % kLookupsPerGranule == 0;
  }
  void finish_granule();

  // Adds blocks until `chain` has `wanted` or none is left.
  void take(ChainBuilder& chain, size_t wanted);

  // Takes back the leading blocks of `chain` that it holds, `most` of them at most, and returns how
  // many. It stops early at one that has been written to, or is home already.
  NZ_INLINE size_t put(Chain& chain, size_t most) {
    const Range carved = carved_range();
    const uint64_t reciprocal = reciprocal_;
    const uintptr_t key = free_mark::key;
    void* block = chain.head;
    size_t done = 0;
    for (; done != most; ++done) {
      const size_t offset = address_of(block) - carved.start;
      if (offset >= carved.bytes || !free_mark::is_set(block, key)) break;
      const size_t index = offset * reciprocal >> 32;
      const uint64_t word = bits()[index / 64];
      if (word >> index % 64 & 1) break;
      block = free_mark::link_of(block);
      bits()[index / 64] = word | uint64_t{1} << index % 64;
    }
    out_ -= done;
    first_word_ = 0;
    chain = {block, chain.count - done};
    return done;
  }

  // Calls visit(block, is_home) for each block that is out, or has the free mark.
  template <typename Visit>
  void for_each_block(Visit visit) const {
    for (size_t index = 0; index < marked_; ++index) {
      void* block = block_at(index);
      if (is_marked_if_free(block)) visit(block, index >= carved_ || is_home(index));
    }
  }
  size_t capacity() const { return capacity_; }
  size_t blocks_out() const { return out_; }
  size_t blocks_home() const { return marked_ - out_; }

 private:
  Slab() = default;

  static size_t record_bytes(size_t capacity) { return sizeof(Slab) + (capacity + 63) / 64 * 8; }
  uint64_t* bits() { return reinterpret_cast<uint64_t*>(this + 1); }
  const uint64_t* bits() const { return reinterpret_cast<const uint64_t*>(this + 1); }
  void* block_at(size_t index) const {
    return pointer_to(first_block_ + index * class_size(size_class_));
  }
  bool is_home(size_t index) const { return (bits()[index / 64] >> index % 64 & 1) != 0; }
  bool is_free(Range granule) const;
  size_t mark(Range range);
  void tag(Range granules) const;
  void untag(Range granules) const;
  void restore_granules();
  void take_returned(ChainBuilder& chain, size_t count);
  void carve(ChainBuilder& chain, size_t count);
  void mark_up_to(uintptr_t end);

  Magazine* magazine_ = nullptr;
  Heap* heap_ = nullptr;  // the magazine's, one load closer
  uintptr_t first_block_ = 0;
  Relaxed<uint32_t> carved_bytes_;
  uint32_t reciprocal_ = 0;
  // A bit for each granule that has been given back, and so has lost its marks.
  Relaxed<uint32_t> released_;
  uint16_t lead_ = 0;  // bytes before the first block
  uint16_t capacity_ = 0;
  // Blocks are marked a little ahead of being carved, so untouched pages stay untouched.
  uint16_t marked_ = 0;
  uint16_t carved_ = 0;
  uint16_t out_ = 0;
  uint8_t first_word_ = 0;  // no earlier word has a bit set
  uint8_t granules_ = 0;
  uint8_t released_count_ = 0;
  uint8_t granules_per_block_ = 0;  // the most that one is likely to touch
  uint8_t straddled_ = 0;           // granules that a release found pinned beyond that estimate
  uint8_t size_class_ = 0;
  bool small_ = false;
  Relaxed<uint8_t> slow_lookups_;

  // Last, so that all of the above share one cache line.
 public:
  uint16_t thinned_at = 0;  // by its magazine's ThinningPolicy::clock
  Slab* next = nullptr;
  Slab* previous = nullptr;
};

}  // namespace nz
