// A free block of a slab holds a link, then a check word: the key less the block's address and
// three times the link. A change to either word, a cursor's move in both, a swap or a copy
// elsewhere breaks the sum.
#pragma once

#include <bit>

#include "support/basics.h"

namespace nz::free_mark {

// Every check word has this top byte, which no pointer, small number or UTF-8 text has.
constexpr uint8_t kTopByte = 0xf9;

// Random below the top nine bits, and set before the first block exists.
NZ_HIDDEN extern constinit uintptr_t key;

void choose_key();

using Word [[gnu::may_alias]] = uintptr_t;

// A loop passes a copy of the key, since a store to a block could alias the variable.
NZ_INLINE void set(void* block, const void* link, uintptr_t key_copy = key) {
  const uintptr_t check = key_copy - address_of(block) - 3 * address_of(link);
  static_cast<Word*>(block)[0] = address_of(link);
  static_cast<Word*>(block)[1] = check;
}
NZ_INLINE void clear(void* block) { static_cast<Word*>(block)[1] = 0; }

// To be trusted only if the mark is set.
NZ_INLINE void* link_of(const void* block) {
  return pointer_to(static_cast<const Word*>(block)[0]);
}

NZ_INLINE bool is_set(const void* block, uintptr_t key_copy = key) {
  const auto* words = static_cast<const Word*>(block);
  return 3 * words[0] + words[1] + address_of(block) == key_copy;
}

// A filter for the hit path of free. One byte never stalls on the program's last store to a block.
NZ_INLINE bool may_be_set(const void* block) {
  static_assert(std::endian::native == std::endian::little);
  return static_cast<const uint8_t*>(block)[2 * sizeof(Word) - 1] == kTopByte;
}

}  // namespace nz::free_mark
