#include "glibc_heap.h"

#include <malloc.h>
#include <unistd.h>

#include "os/memory.h"
#include "zones/ownership.h"

namespace nz {
namespace {

// glibc's free accepts some wild pointers, so a block is passed on only if its header, its place
// and its neighbour all agree with glibc's malloc/malloc.c and malloc/arena.c.
constexpr size_t kPreviousInUse = 1;
constexpr size_t kIsMapped = 2;
constexpr size_t kInOtherArena = 4;
constexpr size_t kHeader = 16;
constexpr size_t kArenaHeapSize = 64 * MiB;

struct Chunk {
  size_t previous_size;
  size_t size_and_flags;
};

struct ArenaHeap {
  uintptr_t arena;
  uintptr_t previous;
  size_t size;
  size_t accessible_size;
};

// Found at start-up: a search takes a lock that a forked child may inherit held, and the wrapper of
// dlopen may later point these names at us.
struct Glibc {
  LoadedLibrary library;
  uintptr_t first_break = 0;
  void (*free)(void*) = nullptr;
  void* (*realloc)(void*, size_t) = nullptr;
  struct mallinfo2 (*summarize)() = nullptr;
};
constinit Glibc original;

Range arena_heap_around(uintptr_t address) {
  const uintptr_t start = align_down(address, kArenaHeapSize);
  if (!os::is_readable(start)) return {};
  const ArenaHeap& heap = *pointer_to<ArenaHeap>(start);
  // An arena lies right after the header of its first heap.
  const size_t arena_offset = heap.arena % kArenaHeapSize;
  const bool plausible = arena_offset >= sizeof heap && arena_offset <= 4 * sizeof heap &&
                         heap.previous % kArenaHeapSize == 0 && heap.size <= heap.accessible_size &&
                         heap.accessible_size <= kArenaHeapSize;
  return plausible ? Range{start, heap.size} : Range{};
}

// When the break cannot move, the main arena goes on in mappings. Its chunks lead from one to the
// next, up to a page's end: there lies the arena's top chunk, or the fence that replaced it.
Range main_arena_mapping_from(uintptr_t start) {
  const struct mallinfo2 summary = original.summarize();
  for (uintptr_t at = start; at - start < summary.arena && os::is_readable(at);) {
    const size_t word = pointer_to<Chunk>(at)->size_and_flags;
    const size_t size = word & ~kPreviousInUse;
    if (size == 0 || size % kHeader != 0 || size > summary.arena) break;
    at += size;
    if (at % os::page_size() == 0 && (size == kHeader || size == summary.keepcost))
      return {start, at - start};
  }
  return {};
}

Range heap_around(uintptr_t start, bool in_other_arena) {
  if (in_other_arena) return arena_heap_around(start);
  const Range below_break{original.first_break, address_of(sbrk(0)) - original.first_break};
  return start - below_break.start < below_break.bytes ? below_break
                                                       : main_arena_mapping_from(start);
}

size_t size_in_glibc(malloc_zone_t* /*zone*/, const void* pointer) {
  const uintptr_t start = address_of(pointer) - kHeader;
  if (start % kHeader != 0 || !os::is_readable(start)) return 0;
  const Chunk& chunk = *pointer_to<Chunk>(start);
  const size_t size = align_down(chunk.size_and_flags, 8);
  if (size < 2 * kHeader || size % kHeader != 0 || size > kLargestRequest) return 0;
  if (chunk.size_and_flags & kIsMapped) {
    const bool whole_pages =
        ((start - chunk.previous_size) | (start + size)) % os::page_size() == 0;
    const bool plausible = chunk.size_and_flags % 8 == kIsMapped && whole_pages &&
                           os::is_readable(start - chunk.previous_size) &&
                           os::is_readable(start + size - 1) && size <= original.summarize().hblkhd;
    return plausible ? size - kHeader : 0;
  }
  const Range heap = heap_around(start, (chunk.size_and_flags & kInOtherArena) != 0);
  if (start < heap.start || start + size + kHeader > heap.end()) return 0;
  const bool in_use = pointer_to<Chunk>(start + size)->size_and_flags & kPreviousInUse;
  return in_use ? size - sizeof chunk.size_and_flags : 0;
}

constinit malloc_zone_t glibc_zone = [] {
  malloc_zone_t zone{};
  zone.size = size_in_glibc;
  zone.free = [](malloc_zone_t*, void* pointer) { original.free(pointer); };
  zone.realloc = [](malloc_zone_t*, void* pointer, size_t size) {
    return original.realloc(pointer, size);
  };
  zone.zone_name = "glibc";
  return zone;
}();

}  // namespace

const LoadedLibrary& glibc() { return original.library; }

void adopt_glibc_heap() {
  const LoadedLibrary libc = LoadedLibrary::defining("gnu_get_libc_version");
  original = {libc, address_of(sbrk(0)), libc.function<void(void*)>("__libc_free"),
              libc.function<void*(void*, size_t)>("__libc_realloc"),
              libc.function<struct mallinfo2()>("mallinfo2")};
  // A static program has no other heap.
  if (original.summarize != nullptr) foreign_zone = &glibc_zone;
}

}  // namespace nz
