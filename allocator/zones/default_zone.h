// The default zone, as libc's entry points use it.
//
// Each function here is the built-in zone's hit path, inlined: no atomic, no call, no frame.
// Whatever it cannot settle goes the long way, through the zone API. A replaced default zone or a
// debug option needs no test of its own: it empties the two tables that these paths read anyway.
#pragma once

#include <cstring>

#include "pages/window.h"
#include "slabs/threads.h"
#include "zones/growth.h"
#include "zones/zone.h"

namespace nz {

// The stand-in that malloc_default_zone returns. It forwards to the first registered zone.
NZ_HIDDEN extern constinit malloc_zone_t default_zone;

// By quanta: the nano zone's slot, then the helper zone's class; all kNoClass while closed.
NZ_HIDDEN extern constinit Relaxed<uint8_t> class_for_quanta[quanta_of(kLargestSlabBlock) + 1];

// While sampled, free's is open, and malloc's is closed with a short way round it.
enum class HitPaths : uint8_t { kClosed, kSampled, kOpen };
void set_hit_paths(HitPaths state);

void* malloc_miss(size_t size);
void* calloc_miss(size_t count, size_t size);
void* memalign_miss(size_t alignment, size_t size);
void* realloc_move(void* block, size_t size, SizeClass size_class);
void* realloc_miss(void* pointer, size_t size);
void free_miss(void* pointer);
// A free that names its faults as realloc's.
void free_for_realloc(void* pointer);
size_t usable_size_miss(const void* pointer);

NZ_INLINE uintptr_t logger_address() { return reinterpret_cast<uintptr_t>(malloc_logger); }

NZ_INLINE void* try_malloc(size_t size) {
  // No function lies in the lowest 32 KiB, so one comparison tests for a logger too.
  if ((size | logger_address()) > kLargestSlabBlock) [[unlikely]] {
    return nullptr;
  }
  return threads::default_cache->try_pop(class_for_quanta[quanta_of(size)]);
}

// Whether `pointer` is a live block of one of the built-in zone's slabs, and nobody is logging.
NZ_INLINE bool is_plain_block(const void* pointer, SizeClass& size_class) {
  return window::classes.read(pointer, size_class) &&
         threads::default_cache->is_surely_live(size_class, pointer) &&
         NZ_LIKELY(logger_address() == 0);
}

NZ_INLINE bool try_free(void* pointer) {
  ThreadCache* cache = threads::default_cache;
  SizeClass size_class = kNoClass;
  return NZ_LIKELY(window::classes.read(pointer, size_class)) &&
         cache->is_surely_live(size_class, pointer) && NZ_LIKELY(logger_address() == 0) &&
         cache->try_push(size_class, pointer);
}

// Clears whole quanta. Overlapping stores cover the commonest sizes with two branches.
NZ_INLINE void* clear_block(void* block, size_t size) {
  auto* bytes = static_cast<char*>(block);
  if (size > 4 * kQuantum) return memset(block, 0, size);
  const size_t last = subtract_or_zero(size, 1) & ~(kQuantum - 1);
  const size_t half = last / 2 & ~(kQuantum - 1);
  // Written out, since g++ -O2 leaves a loop over the offsets, and keeps them on the stack.
  __builtin_memset(bytes, 0, kQuantum);
  __builtin_memset(bytes + half, 0, kQuantum);
  __builtin_memset(bytes + last - half, 0, kQuantum);
  __builtin_memset(bytes + last, 0, kQuantum);
  return block;
}

NZ_INLINE void* default_malloc(size_t size) {
  if (void* block = try_malloc(size)) [[likely]] {
    return block;
  }
  return malloc_miss(size);
}

NZ_INLINE void* default_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) [[likely]] {
    if (void* block = try_malloc(bytes)) [[likely]] {
      return clear_block(block, bytes);
    }
  }
  return calloc_miss(count, size);
}

// `alignment` is a power of two.
NZ_INLINE void* default_memalign(size_t alignment, size_t size) {
  if (alignment <= kQuantum) return default_malloc(size);
  // The helper's classes, which have their own for the nano zone's sizes.
  if (((size - 1) | (alignment - 1) | logger_address()) < kLargestSlabBlock) [[likely]] {
    const SizeClass size_class = class_for_quanta[align_up(size, alignment) / kQuantum];
    const size_t skip = is_nano_class(size_class) ? kNanoSlots : 0;
    if (void* block = threads::default_cache->try_pop(size_class + skip)) return block;
  }
  return memalign_miss(alignment, size);
}

NZ_INLINE void default_free(void* pointer) {
  if (!try_free(pointer)) [[unlikely]] {
    free_miss(pointer);
  }
}

// `pointer` is not null and `size` not 0.
NZ_INLINE void* default_realloc(void* pointer, size_t size) {
  SizeClass size_class = kNoClass;
  if (!is_plain_block(pointer, size_class)) [[unlikely]] {
    return realloc_miss(pointer, size);
  }
  if (fits_in_place(class_size(size_class), size)) return pointer;
  return realloc_move(pointer, size, size_class);
}

NZ_INLINE size_t default_usable_size(const void* pointer) {
  SizeClass size_class = kNoClass;
  return is_plain_block(pointer, size_class) ? class_size(size_class) : usable_size_miss(pointer);
}

}  // namespace nz
