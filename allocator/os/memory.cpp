#include "os/memory.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

namespace nz::os {
namespace {

uintptr_t address_or_zero(long result) { return result < 0 ? 0 : result; }

uintptr_t map_near(uintptr_t hint, size_t bytes) {
  return address_or_zero(system_call(SYS_mmap, hint, bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

bool advise(Range range, int advice) {
  return system_call(SYS_madvise, range.start, range.bytes, advice) == 0;
}

// qemu-user reports success for any advice, even on unmapped addresses, and follows it only on some
// ranges. It also takes the range that MREMAP_DONTUNMAP leaves behind for unmapped.
bool has_real_advice() { return !advise({0, page_size()}, MADV_COLD); }

constinit std::atomic<bool> release_is_known_to_clear{false};

}  // namespace

uintptr_t map(size_t bytes, size_t alignment) {
  const size_t slack = alignment > page_size() ? alignment - page_size() : 0;
  if (bytes + slack < bytes) return 0;
  const uintptr_t mapped = map_near(0, bytes + slack);
  if (mapped == 0 || slack == 0) return mapped;
  const size_t head = -mapped & (alignment - 1);
  if (head != 0) unmap({mapped, head});
  if (head != slack) unmap({mapped + head + bytes, slack - head});
  return mapped + head;
}

// A plain hint, since kernels before 4.17 and some emulators ignore MAP_FIXED_NOREPLACE.
Placement map_at(Range range) {
  const uintptr_t mapped = map_near(range.start, range.bytes);
  if (mapped == range.start) return Placement::kMapped;
  if (mapped == 0) return Placement::kNoMemory;
  unmap({mapped, range.bytes});
  return Placement::kOccupied;
}

uintptr_t map_without_huge_pages(size_t bytes) {
  const uintptr_t start = map(bytes);
  if (start != 0) advise_huge_pages({start, bytes}, false);
  return start;
}

bool unmap(Range range) { return system_call(SYS_munmap, range.start, range.bytes) == 0; }

uintptr_t remap(Range range, size_t new_bytes) {
  return address_or_zero(
      system_call(SYS_mremap, range.start, range.bytes, new_bytes, MREMAP_MAYMOVE));
}

uintptr_t move_out(Range range, size_t new_bytes) {
  // The move would unlock the whole mapping that it takes from. This advice fails on a locked one.
  if (!advise({range.start, page_size()}, MADV_COLD) || !has_real_advice()) return 0;
  const uintptr_t moved = address_or_zero(system_call(
      SYS_mremap, range.start, range.bytes, range.bytes, MREMAP_MAYMOVE | MREMAP_DONTUNMAP));
  if (moved == 0) return 0;
  if (const uintptr_t grown = remap({moved, range.bytes}, new_bytes)) return grown;
  memcpy(reinterpret_cast<void*>(range.start), reinterpret_cast<void*>(moved), range.bytes);
  unmap({moved, range.bytes});
  return 0;
}

// Some emulators report success and do nothing, so success counts only after a probe.
bool release(Range range) {
  if (release_is_known_to_clear.load(std::memory_order_relaxed)) {
    return advise(range, MADV_DONTNEED);
  }
  auto* probe = reinterpret_cast<volatile char*>(range.start);
  *probe = 1;
  if (!advise(range, MADV_DONTNEED) || *probe != 0 || !has_real_advice()) return false;
  release_is_known_to_clear.store(true, std::memory_order_relaxed);
  return true;
}

bool advise_huge_pages(Range range, bool wanted) {
  return advise(range, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool forbid_access(Range range) {
  return system_call(SYS_mprotect, range.start, range.bytes, PROT_NONE) == 0;
}

// A requeue of no waiters only compares the word, and seccomp lists that admit malloc admit futex.
Word peek(uintptr_t address) {
  const uintptr_t word = address & ~uintptr_t{3};
  const long result = system_call(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0);
  if (result == -EAGAIN) return Word::kNonzero;
  return result == 0 ? Word::kZero : Word::kUnreadable;
}

size_t resident_bytes(Range range) {
  unsigned char flags[512];
  size_t pages = 0;
  for (uintptr_t start = range.start; start < range.end(); start += sizeof flags * page_size()) {
    const size_t bytes = std::min(range.end() - start, sizeof flags * page_size());
    if (system_call(SYS_mincore, start, bytes, reinterpret_cast<uintptr_t>(flags)) != 0) continue;
    for (size_t page = 0; page < bytes / page_size(); ++page) pages += flags[page] & 1;
  }
  return pages * page_size();
}

}  // namespace nz::os
