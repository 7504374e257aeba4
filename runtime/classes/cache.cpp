#include "classes/cache.h"

#include <bit>

#include "classes/methods.h"

namespace nanozone::objc {

constinit Bucket _objc_empty_cache = {};

namespace {

constexpr uintptr_t kEndMarker = 1;
constexpr size_t kFewestBuckets = 4;
// Up to this size a table grows rather than make a send probe twice, which costs half as much
// again.
constexpr size_t kMostBucketsToSeparate = 16;

// Precedes the buckets.
struct alignas(Bucket) TableHeader {
  Bucket* previous_table;
  uintptr_t padding;  // keeps each bucket within one cache line
};

TableHeader* header_of(Bucket* buckets) { return reinterpret_cast<TableHeader*>(buckets) - 1; }

std::span<Bucket> table_of(Class cls) { return {cls->buckets, size_t{cls->cache_mask} + 1}; }

// The search of the send routines. Ends at the selector's bucket or at an empty one.
Bucket* probe(Bucket* buckets, uint32_t mask, SEL selector) {
  Bucket* bucket = buckets + (reinterpret_cast<uintptr_t>(selector) & mask);
  for (;;) {
    SEL found = load_acquire(bucket->selector);
    if (!found || found == selector) return bucket;
    bucket = reinterpret_cast<uintptr_t>(found) == kEndMarker ? buckets : bucket + 1;
  }
}

// The least capacity at which the selector and the one in its first bucket would start apart, or 0.
size_t capacity_to_separate(Class cls, SEL selector) {
  const auto bits = reinterpret_cast<uintptr_t>(selector);
  const auto other = reinterpret_cast<uintptr_t>(cls->buckets[bits & cls->cache_mask].selector);
  const size_t differences = (bits ^ other) % kMostBucketsToSeparate;
  return other && differences ? size_t{2} << std::countr_zero(differences) : 0;
}

void grow_cache_locked(Class cls, size_t capacity) {
  auto* header = allocate<TableHeader>((capacity + 1) * sizeof(Bucket));
  header->previous_table = cls->buckets;
  auto* buckets = reinterpret_cast<Bucket*>(header + 1);
  buckets[capacity] = {reinterpret_cast<SEL>(kEndMarker), reinterpret_cast<IMP>(buckets)};
  for (const Bucket& bucket : table_of(cls))
    if (bucket.selector) *probe(buckets, capacity - 1, bucket.selector) = bucket;
  store_release(cls->buckets, buckets);
  store_release(cls->cache_mask, capacity - 1);
}

}  // namespace

IMP cached_imp(Class cls, SEL selector) {
  const uint32_t mask = load_acquire(cls->cache_mask);
  const Bucket* bucket = probe(load_acquire(cls->buckets), mask, selector);
  // An empty bucket may have been given to another selector since.
  if (load_acquire(bucket->selector) != selector) return nullptr;
  IMP imp = load_acquire(bucket->imp);
  return imp == objc_miss_from_cache ? nullptr : imp;
}

void fill_cache_locked(Class cls, SEL selector, IMP imp) {
  if (cached_imp(cls, selector)) return;
  // At most half full once it is past the smallest sizes, so that most sends need one probe.
  class_rw_t* rw = cls->rw();
  const size_t present = table_of(cls).size();
  const bool full = ++rw->cache_occupied > (cls->cache_mask ? cls->cache_mask / 2 + 2 : 0);
  const size_t capacity =
      std::max({kFewestBuckets, full ? 2 * present : present, capacity_to_separate(cls, selector)});
  if (capacity != present) grow_cache_locked(cls, capacity);
  Bucket* bucket = probe(cls->buckets, cls->cache_mask, selector);
  store_release(bucket->imp, imp);
  store_release(bucket->selector, selector);
}

void refresh_cache_locked(Class cls, SEL selector) {
  const std::span buckets =
      selector ? std::span(probe(cls->buckets, cls->cache_mask, selector), 1) : table_of(cls);
  for (Bucket& bucket : buckets)
    if (bucket.selector) store_release(bucket.imp, imp_for_cache_locked(cls, bucket.selector));
}

void suspend_cache_entry_locked(Class cls, SEL selector) {
  Bucket* bucket = probe(cls->buckets, cls->cache_mask, selector);
  if (bucket->selector) store_release(bucket->imp, objc_miss_from_cache);
}

void free_cache_locked(Class cls) {
  while (cls->buckets != &_objc_empty_cache) {
    TableHeader* header = header_of(cls->buckets);
    cls->buckets = header->previous_table;
    free(header);
  }
}

IMP imp_for_cache_locked(Class cls, SEL selector) {
  Method method = find_method_locked(cls, selector);
  return method ? method_imp_locked(method) : objc_forward_from_cache;
}

}  // namespace nanozone::objc
