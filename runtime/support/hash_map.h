// The runtime's one hash table. Unlike the standard ones it is valid as zeroed static memory, is
// never destroyed at exit while threads still use it, and allocates nothing while it is small,
// which is what makes weak references and @synchronized cheap.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string_view>

#include "support/report.h"

namespace nanozone::objc {

struct Nothing {};

// A `const char*` key is compared as text, any other by address. Null is not a key. Values are
// moved as bytes, and start as zeroes. An insertion or erasure invalidates pointers to entries.
template <class Key, class Value = Nothing>
class HashMap {
 public:
  struct Entry {
    Key key;
    [[no_unique_address]] Value value;
  };

  size_t size() const { return size_; }

  [[gnu::always_inline]] Entry* find(Key key) {
    Entry* entry = probe(key);
    return entry->key ? entry : nullptr;
  }

  // The key's value, or zero.
  Value get(Key key) { return probe(key)->value; }

  // The key's entry, which is added if there is none.
  [[gnu::always_inline]] Entry& insert(Key key) {
    Entry* entry = probe(key);
    if (entry->key) return *entry;
    if (++size_ * 4 > capacity() * 3) [[unlikely]] {
      resize(capacity() * 2);
      entry = probe(key);
    }
    entry->key = key;
    return *entry;
  }

  Value& operator[](Key key) { return insert(key).value; }

  [[gnu::always_inline]] void erase(Entry* entry) {
    if (--size_ != 0) entry = close_gap(entry);
    *entry = {};
    if (heap_ && size_ * 16 <= capacity()) [[unlikely]]
      resize(size_ <= 1 ? kInline : capacity() / 4);
  }

  void erase(Key key) {
    if (Entry* entry = find(key)) erase(entry);
  }

  template <class Predicate>
  void erase_if(Predicate doomed) {
    if (size_ == 0) return;
    HashMap kept;
    for_each([&](Entry& entry) {
      if (!doomed(entry)) kept.insert(entry.key) = entry;
    });
    clear();
    *this = kept;
  }

  void reserve(size_t count) {
    if (count * 4 > capacity() * 3) resize(std::bit_ceil(count + count / 3 + 1));
  }

  void clear() {
    free(heap_);
    *this = {};
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Entry *entry = entries(), *end = entry + capacity(); entry != end; ++entry)
      if (entry->key) visit(*entry);
  }

 private:
  static constexpr size_t kInline = 4;
  static constexpr bool kText = std::is_same_v<Key, const char*>;

  size_t mask() const { return heap_mask_ | (kInline - 1); }
  size_t capacity() const { return mask() + 1; }
  Entry* entries() { return heap_ ? heap_ : inline_; }

  static size_t hash(Key key) {
    if constexpr (kText) return std::hash<std::string_view>()(key);
    return reinterpret_cast<uintptr_t>(key) * 0x9e3779b97f4a7c15 >> 32;
  }

  static bool same(Key a, Key b) {
    if constexpr (kText) return strcmp(a, b) == 0;
    return a == b;
  }

  // The key's entry, or the empty one where it would go.
  [[gnu::always_inline]] Entry* probe(Key key) {
    Entry* table = entries();
    for (size_t index = hash(key);; ++index) {
      Entry* entry = &table[index & mask()];
      if (!entry->key || same(entry->key, key)) return entry;
    }
  }

  // Moves back the entries that had probed past `gap`, and returns the one left over.
  [[gnu::noinline]] Entry* close_gap(Entry* gap) {
    Entry* table = entries();
    size_t hole = gap - table;
    for (size_t next = (hole + 1) & mask(); table[next].key; next = (next + 1) & mask()) {
      if (((next - hash(table[next].key)) & mask()) < ((next - hole) & mask())) continue;
      table[hole] = table[next];
      hole = next;
    }
    return &table[hole];
  }

  [[gnu::noinline]] void resize(size_t new_capacity) {
    HashMap old = *this;
    *this = {};
    size_ = old.size_;
    if (new_capacity > kInline) {
      heap_ = static_cast<Entry*>(allocate_zeroed(new_capacity * sizeof(Entry)));
      heap_mask_ = new_capacity - 1;
    }
    old.for_each([this](Entry& entry) { *probe(entry.key) = entry; });
    free(old.heap_);
  }

  Entry* heap_ = nullptr;
  size_t heap_mask_ = 0;
  size_t size_ = 0;
  Entry inline_[kInline] = {};
};

}  // namespace nanozone::objc
