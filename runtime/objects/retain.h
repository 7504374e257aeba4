// Reference counts. Retain and release are each one compare-and-swap on the isa word, and the
// last release of an object that was never weakly referenced needs none.
#pragma once

#include "messages/send.h"
#include "objects/destroy.h"

namespace nanozone::objc {

// The word with an object's count and flags. An object with a plain isa has one in a side table,
// made on demand.
uintptr_t& side_state(id object);
inline uintptr_t& state_word(id object) {
  return is_packed(load_relaxed(isa_word(object))) ? isa_word(object) : side_state(object);
}

// The flags of an object that is being destroyed, and the end of its side-table entries.
uintptr_t current_state(id object);
void forget_counts(id object, uintptr_t state);

// Whether an object with this isa word may be retained and released without a message.
inline bool has_root_counting(uintptr_t word) {
  return is_packed(word) && usually(class_in(word)->traits() & objc_class::kRootRetainRelease);
}

inline bool has_root_counting(id object) {
  return has_root_counting(load_relaxed(isa_word(object)));
}

// Aborts with a message that starts with `fault`, if it can tell that the object has been freed.
void require_object(id object, const char* fault);

// NSObject's methods. The object is in memory.
id root_retain(id object);
bool root_try_retain(id object);  // fails once the object is deallocating
void root_release(id object);
uintptr_t root_retain_count(id object);

id retain_slowly(id object);
void release_slowly(id object);

// One attempt at the common case, given the isa word as last read.
[[gnu::always_inline]] inline bool retain_inline(id object, uintptr_t word) {
  uintptr_t raised;
  return has_root_counting(word) &&
         usually(!__builtin_add_overflow(word, isa::kCountOne, &raised)) &&
         usually(compare_exchange(isa_word(object), word, raised));
}

[[gnu::always_inline]] inline id retain(id object) {
  if (!is_in_memory(object) || retain_inline(object, load_relaxed(isa_word(object)))) return object;
  return retain_slowly(object);
}

[[gnu::always_inline]] inline void release(id object) {
  if (!is_in_memory(object)) return;
  uintptr_t word = load_acquire(isa_word(object));
  if (!has_root_counting(word)) return release_slowly(object);
  static_assert(isa::kWeaklyReferenced < isa::kDeallocating &&
                isa::kDeallocating < isa::kHasSideCount && isa::kHasSideCount < isa::kCountOne);
  if (usually(word < isa::kWeaklyReferenced)) {
    // The caller has the only reference, strong or weak, so nothing can race with this store.
    const bool root_deallocates = class_in(word)->traits() & objc_class::kRootDealloc;
    store_release(isa_word(object), word | isa::kDeallocating);
    return usually(root_deallocates) ? root_dealloc(object, word)
                                     : send<void>(object, "dealloc"_sel);
  }
  if (usually(word >= isa::kCountOne) &&
      usually(compare_exchange(isa_word(object), word, word - isa::kCountOne)))
    return;
  release_slowly(object);
}

void counts_at_fork(ForkPhase phase);

}  // namespace nanozone::objc
