// A free block of a slab holds its own address, then the key less that address. The second word
// shows a double free; their sum shows a write after free. The lists that lead to free blocks lie
// in metadata, so there is no link in a block to corrupt.
#pragma once

#include "support/basics.h"

namespace nz::free_mark {

// Random, and set before the first block exists. Its top bit is set and its low bit odd, so that a
// mark is never zero, a small number or an aligned pointer.
NZ_HIDDEN extern constinit uintptr_t key;

void choose_key();

using Word [[gnu::may_alias]] = uintptr_t;

NZ_INLINE void set(void* block) {
  // Read first: a store to a block could alias the key.
  const uintptr_t mark = key - address_of(block);
  static_cast<Word*>(block)[0] = address_of(block);
  static_cast<Word*>(block)[1] = mark;
}
NZ_INLINE void clear(void* block) { static_cast<Word*>(block)[1] = 0; }

NZ_INLINE bool is_set(const void* block) {
  return static_cast<const Word*>(block)[1] == key - address_of(block);
}
NZ_INLINE bool is_intact(const void* block) {
  return static_cast<const Word*>(block)[0] + static_cast<const Word*>(block)[1] == key;
}

}  // namespace nz::free_mark
