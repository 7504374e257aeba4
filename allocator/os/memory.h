// Virtual memory. No function here changes errno; those that return an address give 0 on failure.
#pragma once

#include "os/kernel.h"

namespace nz::os {

// Zeroed, readable and writable. `bytes` and `alignment` are multiples of the page size, or 0.
uintptr_t map(size_t bytes, size_t alignment = 0);
// Maps exactly there, or fails; never replaces a mapping.
enum class Placement { kMapped, kOccupied, kNoMemory };
Placement map_at(Range range);
// For tables that are touched sparsely.
uintptr_t map_without_huge_pages(size_t bytes);
bool unmap(Range range);
// May move the mapping. On failure the old one is unchanged.
uintptr_t remap(Range range, size_t new_bytes);

// Moves the pages to a new mapping of `new_bytes`, and leaves `range` mapped and empty. On failure,
// as on kernels before 5.7, its contents are unchanged.
uintptr_t move_out(Range range, size_t new_bytes);

// Gives the pages back and keeps the addresses. True if they now read as zero.
bool release(Range range);
bool advise_huge_pages(Range range, bool wanted);
bool forbid_access(Range range);
// Reads four bytes through the kernel, so that it cannot crash whatever other threads do.
enum class Word { kUnreadable, kZero, kNonzero };
Word peek(uintptr_t address);
inline bool is_readable(uintptr_t address) { return peek(address) != Word::kUnreadable; }
// For diagnostics only: glibc's malloc never makes this call.
size_t resident_bytes(Range range);

}  // namespace nz::os
