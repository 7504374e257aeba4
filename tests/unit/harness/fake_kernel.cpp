#include "harness/fake_kernel.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <random>

#include "harness/range_set.h"
#include "harness/verify.h"
#include "pages/geometry.h"

namespace whitebox::fake_kernel {
namespace {

using namespace nz;

// The lower half is quiet; mappings without a usable hint grow down from the top.
constexpr size_t kSpaceBytes = 8 * GiB;
// Only a hint, which makes addresses repeat from run to run where it is taken.
constexpr uintptr_t kPreferredSpace = 64 * GiB;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct CallRecord {
  size_t made = 0;
  size_t refused_from = 0;
  size_t refused_to = 0;
};

struct State {
  std::mutex mutex;
  size_t page_size = 0;
  Range space;
  RangeSet taken;  // by anybody
  RangeSet mapped;
  RangeSet forbidden;
  RangeSet advised;
  std::map<long, CallRecord> calls;
  size_t refusals = 0;
  bool ignores_releases = false;
  std::mt19937_64 random;
};
// Never destroyed, since threads may outlive main.
State& state = *new State;

void replace_pages(Range range, int protection) {
  void* start = pointer_to(range.start);
  VERIFY(mmap(start, range.bytes, protection, kAnonymous | MAP_FIXED, -1, 0) == start);
}

// Unchecked, as the kernel's own reads are.
__attribute__((no_sanitize("address", "thread", "undefined"))) bool holds_data(uintptr_t page) {
  const auto* words = reinterpret_cast<const uint64_t*>(page);
  const size_t count = state.page_size / sizeof *words;
  uint64_t any = 0;
  for (size_t i = 0; i < count; ++i) any |= words[i];
  return any != 0;
}

bool is_resident(uintptr_t page) {
  return state.forbidden.bytes_in({page, 1}) == 0 && holds_data(page);
}

bool is_all_zero(Range range) {
  if (state.forbidden.bytes_in(range) != 0) return false;
  for (uintptr_t page = range.start; page < range.end(); page += state.page_size) {
    if (holds_data(page)) return false;
  }
  return true;
}

Range own_pages(uintptr_t start, size_t bytes) {
  VERIFY(start % state.page_size == 0 && bytes % state.page_size == 0 && bytes != 0);
  VERIFY(state.mapped.bytes_in({start, bytes}) == bytes);
  return {start, bytes};
}

bool is_vacant(Range range) {
  return range.start >= state.space.start && range.end() <= state.space.end() &&
         state.taken.bytes_in(range) == 0;
}

long map(uintptr_t hint, size_t bytes) {
  VERIFY(hint % state.page_size == 0 && bytes % state.page_size == 0 && bytes != 0);
  if (bytes > kSpaceBytes) return -ENOMEM;
  Range range{hint, bytes};
  if (!is_vacant(range)) range.start = state.taken.vacancy_below(state.space.end(), bytes);
  if (!is_vacant(range)) return -ENOMEM;
  replace_pages(range, PROT_READ | PROT_WRITE);
  state.taken.add(range);
  state.mapped.add(range);
  return static_cast<long>(range.start);
}

long unmap(Range range) {
  replace_pages(range, PROT_NONE);
  for (RangeSet* set : {&state.taken, &state.mapped, &state.forbidden, &state.advised}) {
    set->remove(range);
  }
  return 0;
}

// A real mremap would leave a hole in the reservation.
long copy_to_new_mapping(Range old, size_t bytes) {
  const long moved = map(0, bytes);
  for (size_t offset = 0; moved > 0 && offset < old.bytes; offset += state.page_size) {
    if (!holds_data(old.start + offset)) continue;
    memcpy(pointer_to(moved + offset), pointer_to(old.start + offset), state.page_size);
  }
  return moved;
}

long remap(Range old, size_t bytes) {
  VERIFY(bytes % state.page_size == 0 && bytes != 0);
  if (bytes < old.bytes) unmap({old.start + bytes, old.bytes - bytes});
  if (bytes <= old.bytes) return static_cast<long>(old.start);
  if (is_vacant({old.end(), bytes - old.bytes})) {
    map(old.end(), bytes - old.bytes);
    return static_cast<long>(old.start);
  }
  const long moved = copy_to_new_mapping(old, bytes);
  if (moved > 0) unmap(old);
  return moved;
}

long move_out(Range old, size_t bytes) {
  VERIFY(bytes == old.bytes);
  const long moved = copy_to_new_mapping(old, bytes);
  if (moved > 0) replace_pages(old, PROT_READ | PROT_WRITE);
  return moved;
}

long advise(Range range, uintptr_t advice) {
  if (advice == MADV_HUGEPAGE) {
    state.advised.add(range);
  } else if (advice == MADV_NOHUGEPAGE) {
    state.advised.remove(range);
  } else if (advice != MADV_COLD) {
    VERIFY(advice == MADV_DONTNEED);
    // Releasing zeros changes nothing that a reader could see, but ThreadSanitizer would count the
    // new mapping as a write.
    if (!state.ignores_releases && !is_all_zero(range))
      replace_pages(range, PROT_READ | PROT_WRITE);
  }
  return 0;
}

long forbid(Range range, uintptr_t protection) {
  VERIFY(protection == PROT_NONE);
  state.forbidden.add(range);
  return mprotect(pointer_to(range.start), range.bytes, PROT_NONE);
}

long report_residency(Range range, unsigned char* flags) {
  if (state.mapped.bytes_in(range) != range.bytes) return -ENOMEM;
  for (uintptr_t page = range.start; page < range.end(); page += state.page_size) {
    *flags++ = is_resident(page);
  }
  return 0;
}

long simulate(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
  const std::lock_guard guard(state.mutex);
  CallRecord& record = state.calls[number];
  const size_t ordinal = record.made++;
  if (ordinal >= record.refused_from && ordinal < record.refused_to) {
    ++state.refusals;
    return -ENOMEM;
  }
  switch (number) {
    case SYS_mmap:
      VERIFY(c == (PROT_READ | PROT_WRITE) && d == (MAP_PRIVATE | MAP_ANONYMOUS));
      return map(a, b);
    case SYS_munmap:
      return unmap(own_pages(a, b));
    case SYS_mremap:
      if (d == (MREMAP_MAYMOVE | MREMAP_DONTUNMAP)) return move_out(own_pages(a, b), c);
      VERIFY(d == MREMAP_MAYMOVE);
      return remap(own_pages(a, b), c);
    case SYS_madvise:
      if (a == 0 && c == MADV_COLD) return -ENOMEM;
      return advise(own_pages(a, b), c);
    case SYS_mprotect:
      return forbid(own_pages(a, b), c);
    case SYS_mincore:
      return report_residency({a, b}, pointer_to<unsigned char>(c));
    case SYS_getrandom:
      std::generate_n(pointer_to<uint8_t>(a), b, std::ref(state.random));
      return static_cast<long>(b);
    default:
      VERIFY(number == SYS_sched_getaffinity);
      *pointer_to<uint64_t>(c) = 0b11;
      return sizeof(uint64_t);
  }
}

// The rest go to the real kernel without the mutex, which would hide races from ThreadSanitizer.
bool is_simulated(long number) {
  return std::ranges::count(std::initializer_list<long>{SYS_mmap, SYS_munmap, SYS_mremap,
                                                        SYS_madvise, SYS_mprotect, SYS_mincore,
                                                        SYS_getrandom, SYS_sched_getaffinity},
                            number) != 0;
}

}  // namespace

void boot(size_t page_size) {
  VERIFY(state.page_size == 0 && page_size % getpagesize() == 0);
  state.page_size = page_size;
  void* space = mmap(pointer_to(kPreferredSpace), kSpaceBytes, PROT_NONE, kAnonymous, -1, 0);
  VERIFY(space != MAP_FAILED);
  state.space = inner({address_of(space), kSpaceBytes}, kChunkSize);
}

void refuse(long number, size_t skipped, size_t count) {
  const std::lock_guard guard(state.mutex);
  CallRecord& record = state.calls[number];
  record.refused_from = record.made + skipped;
  record.refused_to = record.refused_from + count;
}

void stop_refusing() {
  const std::lock_guard guard(state.mutex);
  for (auto& call : state.calls) call.second.refused_to = 0;
}

size_t refusals() {
  const std::lock_guard guard(state.mutex);
  return state.refusals;
}

size_t calls(long number) {
  const std::lock_guard guard(state.mutex);
  return state.calls[number].made;
}

void ignore_releases() {
  const std::lock_guard guard(state.mutex);
  state.ignores_releases = true;
}

void occupy(Range range) {
  const std::lock_guard guard(state.mutex);
  VERIFY(is_vacant(range));
  state.taken.add(range);
}

size_t mapped_bytes(Range range) {
  const std::lock_guard guard(state.mutex);
  return state.mapped.bytes_in(range);
}

size_t huge_advised_bytes(Range range) {
  const std::lock_guard guard(state.mutex);
  return state.advised.bytes_in(range);
}

size_t resident_bytes(Range range) {
  const std::lock_guard guard(state.mutex);
  size_t bytes = 0;
  state.mapped.for_each([&](Range mapping) {
    const uintptr_t end = std::min(mapping.end(), range.end());
    for (uintptr_t page = std::max(mapping.start, align_down(range.start, state.page_size));
         page < end; page += state.page_size) {
      bytes += is_resident(page) ? state.page_size : 0;
    }
  });
  return bytes;
}

}  // namespace whitebox::fake_kernel

namespace nz::os {

using namespace whitebox::fake_kernel;

long system_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                 uintptr_t f) {
  const int saved = errno;
  long result = 0;
  if (is_simulated(number)) {
    result = simulate(number, a, b, c, d);
  } else if ((result = syscall(number, a, b, c, d, e, f)) == -1) {
    result = -errno;
  }
  errno = saved;
  return result;
}

size_t page_size() { return state.page_size; }

Range quiet_addresses() { return {state.space.start, state.space.bytes / 2}; }

}  // namespace nz::os
