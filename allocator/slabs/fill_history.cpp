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
};
constinit Magnitude magnitudes[64];
constinit Relaxed<unsigned> sparse_streak;

constexpr unsigned kSkipsAfterSparse = 31;

bool is_zero_page(uintptr_t page) {
  const auto* words = pointer_to<const free_mark::Word>(page);
  for (size_t line = 0; line < kPageSize / sizeof *words; line += 8) {
    uintptr_t any = 0;
    for (size_t word = 0; word < 8; ++word) any |= words[line + word];
    if (any != 0) return false;
  }
  return true;
}

// Away from the ends, where stacks and headers are.
bool all_samples(Range block, bool (*test)(uintptr_t page)) {
  return std::ranges::all_of(std::initializer_list<size_t>{8, 3, 11, 5}, [&](size_t sixteenths) {
    return test(align_down(block.start + block.bytes / 16 * sixteenths, kPageSize));
  });
}

}  // namespace

bool was_barely_touched(Range pages) {
  Relaxed<unsigned>& to_skip = magnitudes[std::bit_width(pages.bytes)].reuses_to_skip;
  if (const unsigned left = to_skip) {
    to_skip = left - 1;
    return true;
  }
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

void observe(Range block) {
  const size_t order = std::bit_width(block.bytes);
  Magnitude& same = magnitudes[order];
  if (const unsigned to_skip = same.to_skip) {
    same.to_skip = to_skip - 1;
  } else if (looks_filled(block)) {
    filled_magnitudes = filled_magnitudes | uint64_t{1} << order;
    same.credit += block.bytes;
    // A growing array frees one size just after it has asked for twice that.
    for (const size_t near : {order - 1, order, order + 1, order + 2}) {
      Relaxed<size_t>& credit = magnitudes[near].credit;
      credit = std::max({size_t{credit}, size_t{1} << near, 4 * MiB});
    }
  } else {
    filled_magnitudes = filled_magnitudes & ~(uint64_t{1} << order);
    same.credit = 0;
    same.to_skip = kSkipsAfterSparse;
  }
}

page_heap::Density predict(size_t bytes) {
  return magnitudes[std::bit_width(bytes)].credit >= bytes ? page_heap::Density::kDense
                                                           : page_heap::Density::kSparse;
}

void spend(size_t bytes) {
  Relaxed<size_t>& credit = magnitudes[std::bit_width(bytes)].credit;
  credit = subtract_or_zero(credit, bytes);
}

}  // namespace nz::fill_history
