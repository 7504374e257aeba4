#include "diagnostics/tracker.h"

#include <bit>

namespace nz::diagnostics::tracker {
namespace {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// Open addressing with linear probing, at most half full.
class BlockTable {
 public:
  Entry* find(uintptr_t block) const {
    Entry* entry = capacity_ != 0 ? probe(block) : nullptr;
    return entry && entry->block != 0 ? entry : nullptr;
  }

  bool insert(const Entry& entry) {
    if (2 * count_ >= capacity_ && !grow()) return false;
    *probe(entry.block) = entry;
    ++count_;
    return true;
  }

  // Closes the gap, by moving back each later entry that the gap would hide.
  void erase(Entry* entry) {
    size_t gap = entry - entries_;
    for (size_t at = wrap(gap + 1); entries_[at].block != 0; at = wrap(at + 1)) {
      if (wrap(at - home_of(entries_[at].block)) < wrap(at - gap)) continue;
      entries_[gap] = entries_[at];
      gap = at;
    }
    entries_[gap] = {};
    --count_;
  }

 private:
  size_t wrap(size_t index) const { return index & (capacity_ - 1); }
  size_t home_of(uintptr_t block) const { return wrap(block / 16 * kGoldenRatio >> 24); }

  Entry* probe(uintptr_t block) const {
    size_t at = home_of(block);
    while (entries_[at].block != 0 && entries_[at].block != block) at = wrap(at + 1);
    return &entries_[at];
  }

  bool grow() {
    constexpr size_t kFirstCapacity = 1024;
    static_assert(kFirstCapacity * sizeof(Entry) > metadata::kLargestRecord, "it must come zeroed");
    const size_t capacity = std::max(2 * capacity_, kFirstCapacity);
    auto* larger = static_cast<Entry*>(metadata::allocate(capacity * sizeof(Entry)));
    if (larger == nullptr) return false;
    const std::span<Entry> old(entries_, capacity_);
    entries_ = larger;
    capacity_ = capacity;
    for (const Entry& entry : old) {
      if (entry.block != 0) *probe(entry.block) = entry;
    }
    if (!old.empty()) metadata::free(old.data(), old.size_bytes());
    return true;
  }

  Entry* entries_ = nullptr;
  size_t capacity_ = 0;
  size_t count_ = 0;
};

constexpr size_t kSiteBuckets = 1 << 16;

constinit Lock lock;
constinit BlockTable blocks;
constinit Site** site_buckets = nullptr;

Site* site_for(Frames frames, uint32_t size_band) {
  if (site_buckets == nullptr) {
    site_buckets = static_cast<Site**>(metadata::allocate(kSiteBuckets * sizeof(Site*)));
    if (site_buckets == nullptr) return nullptr;
  }
  uint64_t hash = size_band;
  for (const uintptr_t frame : frames) hash = (std::rotl(hash, 23) ^ frame) * kGoldenRatio;
  Site*& bucket = site_buckets[(hash >> 32) % kSiteBuckets];
  for (Site* site = bucket; site != nullptr; site = site->next_in_bucket) {
    if (site->size_band == size_band && std::ranges::equal(site->frames(), frames)) return site;
  }
  void* record = metadata::allocate(sizeof(Site) + frames.size_bytes());
  if (record == nullptr) return nullptr;
  bucket = new (record) Site{bucket, static_cast<uint32_t>(frames.size()), size_band, {}, {}};
  std::ranges::copy(frames, reinterpret_cast<uintptr_t*>(bucket + 1));
  return bucket;
}

void count(Tally& tally, const Entry& entry) {
  if (entry.sampled) tally += {1, entry.size};
}

}  // namespace

void add(const void* block, size_t size, Frames frames, bool sampled) {
  Guard guard(lock);
  const Entry entry{address_of(block), site_for(frames, sampled ? std::bit_width(size) : 0), size,
                    sampled};
  if (entry.site == nullptr || !blocks.insert(entry)) return;
  count(entry.site->sampled_live, entry);
  count(entry.site->sampled_ever, entry);
}

void restore(const Entry& entry) {
  Guard guard(lock);
  if (blocks.insert(entry)) count(entry.site->sampled_live, entry);
}

void remove(const void* block) {
  Guard guard(lock);
  Entry* entry = blocks.find(address_of(block));
  if (entry == nullptr) return;
  if (entry->sampled) {
    entry->site->sampled_live.blocks -= 1;
    entry->site->sampled_live.bytes -= entry->size;
  }
  blocks.erase(entry);
}

Entry find(const void* block) {
  Guard guard(lock);
  const Entry* entry = blocks.find(address_of(block));
  return entry ? *entry : Entry{};
}

void list_sampled_sites(ScratchArray<SiteTally>& sites) {
  Guard guard(lock);
  for (const Site* site : std::span(site_buckets, site_buckets ? kSiteBuckets : 0)) {
    for (; site != nullptr; site = site->next_in_bucket) {
      if (site->sampled_ever.blocks != 0)
        sites.push_back({site, site->sampled_live, site->sampled_ever});
    }
  }
}

void for_each_lock(LockAction action) { (lock.*action)(); }

}  // namespace nz::diagnostics::tracker
