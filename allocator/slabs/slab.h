#pragma once

#include <bit>

#include "pages/geometry.h"
#include "slabs/free_mark.h"
#include "slabs/size_classes.h"

namespace nz {

class Magazine;

// Pages cut into blocks of one class, with a bit for each block that is home. Blocks therefore
// come back without being touched, and go out again in address order. Its magazine's lock guards
// it.
class Slab {
 public:
  // A class starts with small slabs, which cost little if it stays rare.
  enum class Build : uint8_t { kSmall, kFull };

  // Null when memory has run out. `tagged` slabs appear in the window's flat table.
  static Slab* create(Magazine& magazine, SizeClass size_class, Build build, bool tagged);
  // Returns whether the page heap gave memory back.
  bool destroy();

  Magazine* magazine() const { return magazine_; }
  SizeClass size_class() const { return size_class_; }
  Range range() const { return {first_block_ - lead_, granules_ * kGranuleSize}; }
  bool is_small() const { return build_ == Build::kSmall; }
  bool is_empty() const { return out_ == 0; }
  bool is_exhausted() const { return out_ == capacity_; }
  Range marked_range() const { return {first_block_, marked_bytes_}; }
  bool holds(const void* block) const { return address_of(block) - first_block_ < marked_bytes_; }

  // Stores up to `wanted` blocks, all marked as free, and returns how many.
  size_t take(void** blocks, size_t wanted);

  // Takes back the leading blocks that it holds and returns how many. It stops early at one that
  // is home already.
  NZ_INLINE size_t put(void* const* blocks, size_t count) {
    const uintptr_t first = first_block_;
    const size_t span = marked_bytes_;
    const uint64_t reciprocal = reciprocal_;
    size_t done = 0;
    for (; done < count; ++done) {
      const size_t offset = address_of(blocks[done]) - first;
      if (offset >= span) break;
      const size_t index = offset * reciprocal >> 32;
      const uint64_t word = bits()[index / 64];
      if (word >> index % 64 & 1) break;
      bits()[index / 64] = word | uint64_t{1} << index % 64;
    }
    out_ -= done;
    first_word_ = 0;
    return done;
  }

  // Calls visit(block, is_home) for each block that has ever been marked.
  template <typename Visit>
  void for_each_block(Visit visit) const {
    for (size_t index = 0; index < marked_; ++index) {
      visit(block_at(index), (bits()[index / 64] >> index % 64 & 1) != 0);
    }
  }
  size_t blocks_out() const { return out_; }

  Slab* next = nullptr;
  Slab* previous = nullptr;

 private:
  Slab() = default;

  static size_t record_bytes(size_t capacity) { return sizeof(Slab) + (capacity + 63) / 64 * 8; }
  uint64_t* bits() { return reinterpret_cast<uint64_t*>(this + 1); }
  const uint64_t* bits() const { return reinterpret_cast<const uint64_t*>(this + 1); }
  void* block_at(size_t index) const {
    return pointer_to(first_block_ + index * class_size(size_class_));
  }
  void mark_more(size_t wanted);

  Magazine* magazine_ = nullptr;
  uintptr_t first_block_ = 0;
  // Blocks are marked as they are first needed, so untouched pages stay untouched.
  Relaxed<uint32_t> marked_bytes_;
  uint32_t reciprocal_ = 0;
  uint16_t lead_ = 0;  // bytes before the first block
  uint16_t capacity_ = 0;
  uint16_t marked_ = 0;
  uint16_t out_ = 0;
  uint8_t first_word_ = 0;  // no earlier word has a bit set
  uint8_t granules_ = 0;
  uint8_t size_class_ = 0;
  Build build_ = Build::kSmall;
  bool tagged_ = false;
};

}  // namespace nz
