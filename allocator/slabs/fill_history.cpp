#include "slabs/fill_history.h"

#include <algorithm>
#include <bit>

#include "os/memory.h"
#include "slabs/free_mark.h"

namespace nz::fill_history {

constinit Relaxed<uint64_t> filled_magnitudes;

namespace {

// Updates may be lost between threads, which only makes a guess a little staler.
struct Magnitude {
  Relaxed<size_t> credit;
  // Reading an untouched page costs a fault, so after a sparse block some go unread.
  Relaxed<unsigned> to_skip;
  Relaxed<unsigned> reuses_to_skip;
  Relaxed<unsigned> live_to_skip;
  Relaxed<unsigned> tripwires;
};
NZ_TABLE constinit Magnitude magnitudes[64];
constinit Relaxed<unsigned> sparse_streak;
constinit Relaxed<size_t> filled_while_live;

constexpr unsigned kSkipsAfterSparse = 31;
constexpr uintptr_t kTripwire = 0x6e7a6e7a;

Magnitude& magnitude_of(size_t bytes) { return magnitudes[std::bit_width(bytes)]; }

bool has_credit(size_t bytes) { return magnitude_of(bytes).credit >= bytes; }

bool count_down(Relaxed<unsigned>& counter) {
  const unsigned left = counter;
  if (left != 0) counter = left - 1;
  return left != 0;
}

bool is_zero_page(uintptr_t page) {
  const auto* words = pointer_to<const free_mark::Word>(page);
  for (size_t line = 0; line < kPageSize / sizeof *words; line += 8) {
    uintptr_t any = 0;
    for (size_t word = 0; word < 8; ++word) any |= words[line + word];
    if (any != 0) return false;
  }
  return true;
}

// A few scattered words, since a page of data may have zeros at any fixed stride.
bool shows_data(uintptr_t page) {
  return std::ranges::any_of(
      std::initializer_list<size_t>{0, 1160, 2324, 3504},
      [&](size_t offset) { return os::peek(page + offset) == os::Word::kNonzero; });
}

uintptr_t page_at(Range block, size_t sixteenths) {
  return align_down(block.start + block.bytes / 16 * sixteenths, kPageSize);
}

// Away from the ends, where stacks and headers are.
bool all_samples(Range block, bool (*test)(uintptr_t page)) {
  return std::ranges::all_of(std::initializer_list<size_t>{8, 3, 11, 5},
                             [&](size_t sixteenths) { return test(page_at(block, sixteenths)); });
}

uintptr_t tripwire_of(Range block) { return page_at(block, 11); }

bool is_tripped(Range block) {
  return os::is_readable(tripwire_of(block)) &&
         *pointer_to<const free_mark::Word>(tripwire_of(block)) != kTripwire;
}

void note_filled(size_t bytes) {
  const size_t order = std::bit_width(bytes);
  filled_magnitudes = filled_magnitudes | uint64_t{1} << order;
  magnitudes[order].credit += bytes;
  // A growing array frees one size just after it has asked for twice that.
  for (const size_t near : {order - 1, order, order + 1, order + 2}) {
    Relaxed<size_t>& credit = magnitudes[near].credit;
    credit = std::max({size_t{credit}, size_t{1} << near, 4 * MiB});
  }
}

void note_sparse(size_t bytes) {
  filled_magnitudes = filled_magnitudes & ~(uint64_t{1} << std::bit_width(bytes));
  magnitude_of(bytes).credit = 0;
  magnitude_of(bytes).to_skip = kSkipsAfterSparse;
}

}  // namespace

bool was_barely_touched(Range pages) {
  Relaxed<unsigned>& to_skip = magnitude_of(pages.bytes).reuses_to_skip;
  if (count_down(to_skip)) return true;
  if (all_samples(pages, [](uintptr_t page) { return !is_zero_page(page); })) {
    sparse_streak = 0;
    return false;
  }
  // Only after a streak, since dropping filled pages costs far more than reading them.
  sparse_streak += 1;
  if (sparse_streak > kSkipsAfterSparse) to_skip = kSkipsAfterSparse;
  return true;
}

bool looks_filled(Range block) {
  return all_samples(block,
                     [](uintptr_t page) { return os::is_readable(page) && !is_zero_page(page); });
}

bool set_tripwire(Range block) {
  if (!count_down(magnitude_of(block.bytes).tripwires)) return false;
  *pointer_to<free_mark::Word>(tripwire_of(block)) = kTripwire;
  return true;
}

void observe(Range block, bool has_tripwire) {
  Magnitude& same = magnitude_of(block.bytes);
  if (!has_tripwire && count_down(same.to_skip)) return;
  const bool filled = has_tripwire ? is_tripped(block) : looks_filled(block);
  filled ? note_filled(block.bytes) : note_sparse(block.bytes);
  // While they are tripped, every fresh block gets one: a block without would count as sparse.
  same.tripwires = has_tripwire ? (filled ? kSkipsAfterSparse : 0) : !filled;
}

// Beside the cost of a large block, a look at the last one is nothing.
bool wants_evidence(size_t bytes) { return bytes >= 256 * KiB || !has_credit(bytes); }

void observe_live(Range block, size_t next_bytes) {
  Magnitude& same = magnitude_of(block.bytes);
  Magnitude& next = magnitude_of(next_bytes);
  if (count_down(same.live_to_skip)) return;
  if (!all_samples(block, shows_data)) {
    // It may yet be filled, so this is no reason to take credit away.
    same.live_to_skip = kSkipsAfterSparse / 4;
    return;
  }
  note_filled(block.bytes);
  // A program that is filling blocks of many sizes will fill one of a size not seen before.
  filled_while_live += block.bytes;
  if (!has_credit(next_bytes) && next_bytes <= filled_while_live && next.to_skip == 0 &&
      next.live_to_skip == 0) {
    next.credit = next_bytes;
    filled_while_live -= next_bytes;
  }
}

page_heap::Density predict(size_t bytes) {
  using enum page_heap::Density;
  return has_credit(bytes) ? kDense : kSparse;
}

void spend(size_t bytes) {
  Relaxed<size_t>& credit = magnitude_of(bytes).credit;
  credit = subtract_or_zero(credit, bytes);
}

}  // namespace nz::fill_history
