#include "slabs/heap.h"

#include "pages/metadata.h"

namespace nz {
namespace {

using CacheEntry = Relaxed<ThreadCache*>;

constexpr size_t table_bytes(size_t count) { return (count + 1) * sizeof(CacheEntry); }

}  // namespace

constinit Heap::Footprint Heap::footprint_of_all_;

void Heap::choose_magazine_count(size_t processors) {
  magazine_count_ = std::clamp<size_t>(2 * processors, 4, kMostMagazines);
}

Magazine* Heap::magazine_for(size_t thread_index) {
  std::atomic<Magazine*>& entry = magazines_[thread_index % magazine_count()];
  if (Magazine* magazine = entry.load(std::memory_order_acquire)) return magazine;
  Guard guard(creation_lock_);
  if (entry.load(std::memory_order_relaxed) == nullptr) {
    entry.store(metadata::create<Magazine>(*this), std::memory_order_release);
  }
  return entry.load(std::memory_order_relaxed);
}

Chain Heap::borrow(SizeClass size_class, size_t wanted) {
  Chain chain;
  for_each_magazine([&](Magazine& magazine) {
    if (chain.empty() && magazine.has_blocks_to_spare(size_class)) {
      chain = magazine.take_existing(size_class, wanted);
    }
  });
  return chain;
}

void Heap::trim(Magazines which) {
  const bool all = which == Magazines::kAll;
  Returned ignored;
  for_each_magazine([&](Magazine& magazine) {
    if (magazine.take_demand() && !all) return;
    magazine.drain_shared(ignored);
    magazine.forget_experience(all ? SIZE_MAX : 1 * MiB);
    if (!all) magazine.release_empty_slabs();
  });
  // Only now, since a chain in one magazine's lists may hold blocks of any other.
  if (all) for_each_magazine([](Magazine& magazine) { magazine.release_empty_slabs(); });
}

void Heap::release_trapped(bool all) {
  for_each_magazine([&](Magazine& magazine) { magazine.release_trapped(all); });
}

void Heap::destroy() {
  for_each_magazine([](Magazine& magazine) { magazine.destroy(); });
  CacheEntry* table = caches_.load(std::memory_order_relaxed);
  for (size_t count = cache_count(); table != nullptr; count /= 2) {
    auto* older = reinterpret_cast<CacheEntry*>(static_cast<ThreadCache*>(table[count]));
    metadata::free(table, table_bytes(count));
    table = older;
  }
}

bool Heap::set_cache(size_t thread_index, ThreadCache* cache) {
  while (thread_index >= cache_count()) {
    const size_t count = std::max(2 * cache_count(), kFirstCacheCount);
    auto* table = static_cast<CacheEntry*>(metadata::allocate(table_bytes(count)));
    if (table == nullptr) return false;
    for (size_t i = 0; i < count; ++i) table[i] = cache_of(i);
    table[count] = reinterpret_cast<ThreadCache*>(caches_.load(std::memory_order_relaxed));
    caches_.store(table, std::memory_order_release);
    cache_count_.store(count, std::memory_order_release);
  }
  caches_.load(std::memory_order_relaxed)[thread_index] = cache;
  return true;
}

bool Heap::deserves_caches() {
  constexpr uint32_t kCallsBeforeCaching = 32;
  if (uncached_calls_ >= kCallsBeforeCaching) return true;
  uncached_calls_ += 1;
  return false;
}

void Heap::note_growth(size_t bytes) {
  for (Footprint* footprint : {&footprint_, &footprint_of_all_}) {
    const size_t total = footprint->bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
    if (total > footprint->peak) footprint->peak = total;
  }
}

void Heap::for_each_lock(LockAction action) {
  // Taken first and given up last, or a magazine made meanwhile would be unlocked under its user.
  if (action == &Lock::lock) creation_lock_.lock();
  for_each_magazine([&](Magazine& magazine) { (magazine.lock.*action)(); });
  if (action == &Lock::unlock) creation_lock_.unlock();
}

}  // namespace nz
