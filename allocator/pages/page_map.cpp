#include "pages/page_map.h"

#include <algorithm>
#include <utility>

#include "os/memory.h"

namespace nz::page_map {

NZ_TABLE constinit std::atomic<Branch*> root[(size_t{1} << kAddressBits) / kBranchCoverage];

namespace {

constinit Lock growth_lock;

// Nodes come straight from the kernel, so they start zeroed and cost only what is touched.
template <typename Node>
class NodeSupply {
 public:
  bool stock() {
    if (spare_ == nullptr) spare_ = map();
    return spare_ != nullptr;
  }
  bool fill(std::atomic<Node*>& slot, bool may_use_spare) {
    if (slot.load(std::memory_order_relaxed) != nullptr) return true;
    Node* node = may_use_spare ? std::exchange(spare_, nullptr) : map();
    slot.store(node, std::memory_order_release);
    return node != nullptr;
  }

 private:
  static Node* map() {
    return pointer_to<Node>(os::map_without_huge_pages(align_up(sizeof(Node), os::page_size())));
  }
  Node* spare_ = nullptr;
};
constinit NodeSupply<Branch> branches;
constinit NodeSupply<Leaf> leaves;

bool add_leaf(uintptr_t address, bool may_use_spare) {
  if (address >> kAddressBits) return false;
  std::atomic<Branch*>& branch = root[address / kBranchCoverage];
  return branches.fill(branch, may_use_spare) &&
         leaves.fill(branch.load()->leaves[address % kBranchCoverage / kLeafCoverage],
                     may_use_spare);
}

Relaxed<uint8_t>& chunk_entry(Leaf* leaf, uintptr_t address) {
  return leaf->chunks[chunk_index(address)];
}

void release_whole_pages(const void* entries, size_t bytes) {
  const Range pages = inner({address_of(entries), bytes}, os::page_size());
  if (pages.bytes == 0) return;
  // Where releasing does nothing, its probe is left behind in the first entry.
  if (!os::release(pages)) *pointer_to<char>(pages.start) = 0;
}

}  // namespace

Chunk chunk_at(uintptr_t address) {
  Leaf* leaf = leaf_of(address);
  return leaf ? Chunk{uint8_t{chunk_entry(leaf, address)}} : Chunk::kUnmapped;
}

bool cover(Range range) {
  const Range whole = outer(range, kLeafCoverage);
  for (uintptr_t address = whole.start; address < whole.end(); address += kLeafCoverage) {
    if (leaf_of(address) != nullptr) continue;
    Guard guard(growth_lock);
    if (!add_leaf(address, false)) return false;
  }
  return true;
}

// The lock is held from here to cover_reserved, so that nobody else uses the spares.
bool reserve() {
  growth_lock.lock();
  if (branches.stock() && leaves.stock()) return true;
  growth_lock.unlock();
  return false;
}

void cover_reserved(uintptr_t address) {
  add_leaf(address, true);
  growth_lock.unlock();
}

void set_slab(Range range, Slab* slab) {
  for (uintptr_t address = range.start; address < range.end(); address += kGranuleSize) {
    granule_entry(leaf_of(address), address).store(slab, std::memory_order_release);
  }
}

void set_chunks(Range range, Chunk state) {
  for (uintptr_t address = range.start; address < range.end(); address += kChunkSize) {
    chunk_entry(leaf_of(address), address) = static_cast<uint8_t>(state);
  }
}

void set_shard(Range chunks, size_t shard) {
  for (uintptr_t address = chunks.start; address < chunks.end(); address += kChunkSize) {
    leaf_of(address)->shards[chunk_index(address)] = shard;
  }
}

void release_entries(Range range) {
  for (uintptr_t address = range.start; address < range.end();) {
    const size_t bytes = std::min(range.end(), align_up(address + 1, kLeafCoverage)) - address;
    Leaf* leaf = leaf_of(address);
    release_whole_pages(&page_entry(leaf, address), bytes / kPageSize * sizeof(uintptr_t));
    release_whole_pages(&granule_entry(leaf, address), bytes / kGranuleSize * sizeof(Slab*));
    address += bytes;
  }
}

void for_each_lock(LockAction action) { (growth_lock.*action)(); }

}  // namespace nz::page_map
