#pragma once

#include "os/memory.h"
#include "pages/geometry.h"

namespace nz {

// A tag for each granule upwards from a base address. The tags lie `kDistance` below the base, so
// that one address locates both, and are mapped only as far as they are needed.
template <typename Tag, size_t kDistance>
class FlatTable {
 public:
  // Once, at start-up.
  void place(uintptr_t base) { base_ = base; }
  uintptr_t base() const { return base_; }

  // False for an address that the table does not cover.
  NZ_INLINE bool read(const void* pointer, size_t& tag) const {
    const Relaxed<Tag>* all = tags();
    const size_t granule = granule_of(address_of(pointer));
    if (granule >= visible_.load(std::memory_order_acquire)) [[unlikely]] {
      return false;
    }
    tag = all[granule];
    return true;
  }

  bool reaches(uintptr_t end) const { return granule_of(end) <= mapped(); }

  // Does nothing where the table does not reach.
  void write(Range granules, Tag tag) {
    for (uintptr_t address = granules.start; address < granules.end(); address += kGranuleSize) {
      if (granule_of(address) < mapped()) tags()[granule_of(address)] = tag;
    }
  }

  // These two need one lock. If the table cannot grow, it merely covers less.
  void extend(uintptr_t end) {
    // A multiple of any page size.
    constexpr size_t kStep = 64 * KiB / sizeof(Tag);
    if (reaches(end)) return;
    const size_t needed = align_up(granule_of(end), kStep);
    const Range more{address_of(tags() + mapped()), (needed - mapped()) * sizeof(Tag)};
    if (os::map_at(more) != os::Placement::kMapped) return;
    mapped_.store(needed, std::memory_order_release);
    set_hidden(hidden_);
  }
  // A hidden table can be written, but covers no address for a reader.
  void set_hidden(bool hidden) {
    hidden_ = hidden;
    visible_.store(hidden ? 0 : mapped(), std::memory_order_release);
  }

 private:
  NZ_INLINE Relaxed<Tag>* tags() const { return pointer_to<Relaxed<Tag>>(base_ - kDistance); }
  NZ_INLINE size_t granule_of(uintptr_t address) const { return (address - base_) / kGranuleSize; }
  size_t mapped() const { return mapped_.load(std::memory_order_acquire); }

  uintptr_t base_ = 0;
  // Counts of tags. Release and acquire: whoever sees a count sees those tags mapped.
  std::atomic<size_t> visible_{0};
  std::atomic<size_t> mapped_{0};
  bool hidden_ = false;
};

}  // namespace nz
