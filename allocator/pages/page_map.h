// From any address to the record that covers it: a radix tree that only grows. Reads take no lock.
#pragma once

#include "pages/geometry.h"
#include "support/lock.h"

namespace nz {

struct FreeSpan;
struct Run;
class Slab;

namespace page_map {

constexpr unsigned kAddressBits = 48;
constexpr size_t kLeafCoverage = 128 * MiB;
constexpr size_t kBranchCoverage = 1024 * kLeafCoverage;

enum class Chunk : uint8_t { kUnmapped, kMapped, kAdvisedHuge };

struct Leaf {
  // A run at its first page; a free span, tagged, at its first and last.
  std::atomic<uintptr_t> pages[kLeafCoverage / kPageSize];
  std::atomic<Slab*> granules[kLeafCoverage / kGranuleSize];
  Relaxed<uint8_t> chunks[kLeafCoverage / kChunkSize];
  Relaxed<uint8_t> shards[kLeafCoverage / kChunkSize];
};
struct Branch {
  std::atomic<Leaf*> leaves[kBranchCoverage / kLeafCoverage];
};
NZ_HIDDEN extern constinit std::atomic<Branch*> root[(size_t{1} << kAddressBits) / kBranchCoverage];

constexpr uintptr_t kFreeSpanTag = 1;

NZ_INLINE Leaf* leaf_of(uintptr_t address) {
  if (address >> kAddressBits) [[unlikely]] {
    return nullptr;
  }
  Branch* branch = root[address / kBranchCoverage].load(std::memory_order_acquire);
  if (branch == nullptr) [[unlikely]] {
    return nullptr;
  }
  return branch->leaves[address % kBranchCoverage / kLeafCoverage].load(std::memory_order_acquire);
}

NZ_INLINE std::atomic<uintptr_t>& page_entry(Leaf* leaf, uintptr_t address) {
  return leaf->pages[address % kLeafCoverage / kPageSize];
}
NZ_INLINE std::atomic<Slab*>& granule_entry(Leaf* leaf, uintptr_t address) {
  return leaf->granules[address % kLeafCoverage / kGranuleSize];
}
NZ_INLINE size_t chunk_index(uintptr_t address) { return address % kLeafCoverage / kChunkSize; }
NZ_INLINE uintptr_t page_value(uintptr_t address) {
  Leaf* leaf = leaf_of(address);
  return leaf ? page_entry(leaf, address).load(std::memory_order_acquire) : 0;
}

NZ_INLINE Slab* slab_at(uintptr_t address) {
  Leaf* leaf = leaf_of(address);
  return NZ_LIKELY(leaf) ? granule_entry(leaf, address).load(std::memory_order_acquire) : nullptr;
}
NZ_INLINE Run* run_at(uintptr_t address) {
  const uintptr_t value = page_value(address);
  return value & kFreeSpanTag ? nullptr : pointer_to<Run>(value);
}
inline FreeSpan* free_span_at(uintptr_t address) {
  const uintptr_t value = page_value(address);
  return value & kFreeSpanTag ? pointer_to<FreeSpan>(value - kFreeSpanTag) : nullptr;
}
Chunk chunk_at(uintptr_t address);
// The shard of the page heap that last mapped the chunk.
NZ_INLINE size_t shard_at(uintptr_t address) {
  return leaf_of(address)->shards[chunk_index(address)];
}

// Makes room for the entries of `range`, which the setters below need. False when out of memory.
bool cover(Range range);
// Sets aside what `cover` needs for one page anywhere, for a caller that cannot undo its work.
// Each success is paired with one cover_reserved.
bool reserve();
void cover_reserved(uintptr_t address);

inline void set_run(uintptr_t address, Run* run) {
  page_entry(leaf_of(address), address).store(address_of(run), std::memory_order_release);
}
inline void set_free_span(uintptr_t address, FreeSpan* span) {
  page_entry(leaf_of(address), address)
      .store(span ? address_of(span) + kFreeSpanTag : 0, std::memory_order_release);
}
void set_slab(Range range, Slab* slab);
void set_chunks(Range range, Chunk state);
void set_shard(Range chunks, size_t shard);
// Gives back the memory of the entries of `range`, which are all null.
void release_entries(Range range);

void for_each_lock(LockAction action);

}  // namespace page_map
}  // namespace nz
