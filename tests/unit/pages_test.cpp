#include <sys/syscall.h>

#include <cstring>
#include <thread>

#include "harness/isolation.h"
#include "harness/model.h"
#include "pages/free_spans.h"
#include "pages/huge_page_advice.h"
#include "pages/page_heap.h"
#include "pages/page_map.h"
#include "pages/window.h"

namespace whitebox {
namespace {

using namespace nz;
using enum page_heap::Density;
using enum Residency;

// A multiple of every page size.
constexpr size_t kUnit = 64 * KiB;

Range take(size_t bytes, page_heap::Density density = kSparse) {
  if (window::classes.base() == 0) window::place();
  const Range range{page_heap::allocate({bytes, os::page_size(), density}).start, bytes};
  REQUIRE(range.start != 0);
  return range;
}

std::vector<Range> take_many(size_t total, size_t each, page_heap::Density density = kSparse) {
  std::vector<Range> ranges(total / each);
  for (Range& range : ranges) range = take(each, density);
  return ranges;
}

void free_all(const std::vector<Range>& ranges) {
  for (const Range range : ranges) page_heap::free(range);
}

void fill(Range range) { Contents{pointer_to(range.start), range.bytes}.write(); }

ISOLATED_CASE("free spans merge only with neighbours of their own residency", "[pages]") {
  const uintptr_t base = window::map_chunks(kChunkSize);
  const auto unit = [&](size_t index) { return Range{base + index * kUnit, kUnit}; };
  FreeSpans spans;
  spans.add(unit(0), kClean, true);
  spans.add(unit(2), kClean, true);
  spans.add(unit(3), kDirty, false);
  REQUIRE(spans.find(kClean, 2 * kUnit, kUnit) == nullptr);
  FreeSpan* merged = spans.add(unit(1), kClean, false);
  REQUIRE(merged->range.start == base);
  REQUIRE(merged->range.bytes == 3 * kUnit);
  REQUIRE_FALSE(merged->zeroed);
  REQUIRE(spans.find(kClean, 2 * kUnit, kUnit) == merged);
  REQUIRE(spans.end_of_free(base, base + kChunkSize) == unit(3).end());

  REQUIRE(spans.prepare());
  REQUIRE(spans.claim(merged, {unit(1).start, 3 * kUnit}).clean_bytes == 2 * kUnit);
  REQUIRE(spans.bytes(kClean) == kUnit);
  REQUIRE(spans.bytes(kDirty) == 0);
}

ISOLATED_CASE("pages freed in any order coalesce, and go out again in address order", "[pages]") {
  std::vector<Range> ranges = take_many(MiB, kUnit);
  const uintptr_t base = ranges[0].start;
  for (size_t i = 0; i < ranges.size(); ++i) page_heap::free(ranges[i * 7 % ranges.size()]);
  const Range whole = take(MiB);
  REQUIRE(whole.start == base);
  page_heap::free(whole);
  for (size_t i = 0; i < ranges.size(); ++i) REQUIRE(take(kUnit).start == base + i * kUnit);
}

ISOLATED_CASE("a range grows in place only into free pages", "[pages]") {
  const Range first = take(kUnit);
  const Range second = take(kUnit);
  REQUIRE(second.start == first.end());
  REQUIRE_FALSE(page_heap::allocate_at(second, kSparse));
  page_heap::free(second);
  const Range more{first.end(), 3 * kChunkSize};
  REQUIRE(page_heap::allocate_at(more, kSparse));
  REQUIRE(fake_kernel::mapped_bytes(more) == more.bytes);
  REQUIRE(page_heap::statistics().used == first.bytes + more.bytes);
}

ISOLATED_CASE("pages count as zero when fresh, and after a release that works", "[pages]") {
  const auto is_zeroed_after_release = [] {
    const page_heap::Request request{MiB, os::page_size()};
    const page_heap::Pages fresh = page_heap::allocate(request);
    REQUIRE(fresh.zeroed);
    fill({fresh.start, MiB});
    page_heap::free({fresh.start, MiB});
    const page_heap::Pages reused = page_heap::allocate(request);
    REQUIRE(reused.start == fresh.start);
    REQUIRE_FALSE(reused.zeroed);
    page_heap::free({reused.start, MiB});
    page_heap::release_all();
    const page_heap::Pages released = page_heap::allocate(request);
    REQUIRE(released.start == fresh.start);
    return released.zeroed;
  };
  in_child([&] { REQUIRE(is_zeroed_after_release()); });
  in_child([&] {
    fake_kernel::refuse(SYS_madvise);
    REQUIRE_FALSE(is_zeroed_after_release());
  });
  fake_kernel::ignore_releases();
  REQUIRE_FALSE(is_zeroed_after_release());
}

ISOLATED_CASE("random requests get aligned, separate pages, and the books balance", "[pages]") {
  window::place();
  const Choose choose = seeded_choices(1);
  std::vector<Contents> live(100);
  RangeSet used;
  for (size_t step = 0; step < 1500; ++step) {
    Contents& slot = live[choose(live.size())];
    if (slot.block != nullptr) {
      REQUIRE(slot.is_intact());
      used.remove({address_of(slot.block), slot.bytes});
      page_heap::free({address_of(slot.block), slot.bytes});
    }
    if (choose(200) == 0) page_heap::release_all();
    if (choose(200) == 0) page_heap::unmap_all();
    const page_heap::Request request{align_up(1 + choose(16 * KiB << choose(10)), os::page_size()),
                                     kPageSize << choose(1 + choose(12)),
                                     choose(2) != 0 ? kDense : kSparse, choose(2) * MiB};
    const page_heap::Pages pages = page_heap::allocate(request);
    const Range range{pages.start, request.bytes};
    REQUIRE(range.start % std::max(request.alignment, os::page_size()) == 0);
    REQUIRE(fake_kernel::mapped_bytes(range) == range.bytes);
    REQUIRE(used.bytes_in(range) == 0);
    slot = {pointer_to(range.start), range.bytes, step, kUnit};
    REQUIRE((!pages.zeroed || reads_as_zero(slot.block, slot.bytes)));
    slot.write();
    used.add(range);
    const page_heap::Statistics books = page_heap::statistics();
    REQUIRE(books.used == used.bytes_in(fake_kernel::kEverywhere));
    REQUIRE(books.used + books.kept + books.released ==
            fake_kernel::mapped_bytes(
                {window::classes.base(), os::quiet_addresses().end() - window::classes.base()}));
  }
}

ISOLATED_CASE("freeing a large heap gives most of it back, in few calls", "[pages]") {
  constexpr size_t kHeap = 512 * MiB;
  const std::vector<Range> ranges = take_many(kHeap, 4 * kUnit);
  for (const Range range : ranges) *pointer_to<char>(range.start) = 1;
  const size_t calls = fake_kernel::calls(SYS_madvise);
  free_all(ranges);
  REQUIRE(fake_kernel::calls(SYS_madvise) - calls < ranges.size() / 4);
  const size_t kept = page_heap::statistics().kept;
  REQUIRE(kept < kHeap / 10);
  REQUIRE(fake_kernel::mapped_bytes() < kHeap / 4);
  const auto resident_count = [&] {
    return std::ranges::count_if(ranges, [](Range range) {
      return fake_kernel::resident_bytes({range.start, 1}) != 0;
    });
  };
  REQUIRE(resident_count() * ranges[0].bytes <= kept);
  page_heap::release_all();
  REQUIRE(page_heap::statistics().kept == 0);
  REQUIRE(resident_count() == 0);
  page_heap::unmap_all();
  REQUIRE(page_heap::statistics().released == 0);
}

ISOLATED_CASE("the allowance grows for a swing that repeats, until a full release", "[pages]") {
  const auto kept_after_swing = [] {
    free_all(take_many(32 * MiB, MiB));
    return page_heap::statistics().kept;
  };
  const size_t at_first = kept_after_swing();
  REQUIRE(at_first < 32 * MiB);
  for (int round = 0; round < 8; ++round) kept_after_swing();
  const size_t learned = kept_after_swing();
  REQUIRE(learned > at_first);
  page_heap::release_all();
  REQUIRE(kept_after_swing() < learned);
}

ISOLATED_CASE("threads that swing once each teach the allowance nothing, unless they are many",
              "[pages][threads]") {
  const auto kept_after_threads = [](int count) {
    for (; count != 0; --count) std::jthread([] { free_all(take_many(32 * MiB, MiB)); });
    return page_heap::statistics().kept;
  };
  REQUIRE(kept_after_threads(8) <= 9 * MiB);
  REQUIRE(kept_after_threads(16) == 32 * MiB);
}

ISOLATED_CASE("a least allowance keeps free pages", "[pages]") {
  page_heap::set_least_allowance(256 * MiB);
  free_all(take_many(200 * MiB, MiB));
  REQUIRE(page_heap::statistics().kept == 200 * MiB);
}

ISOLATED_CASE("huge pages are asked for only where a grown heap is dense", "[pages]") {
  take_many(256 * KiB, kUnit, kDense);
  REQUIRE(fake_kernel::huge_advised_bytes() == 0);
  const std::vector<Range> sparse = take_many(32 * MiB, 4 * MiB);
  REQUIRE(fake_kernel::huge_advised_bytes() == 0);
  size_t advised = 0;
  for (const Range range : take_many(32 * MiB, kUnit, kDense)) {
    advised += fake_kernel::huge_advised_bytes(range);
  }
  REQUIRE(advised > 24 * MiB);
  for (const Range range : sparse) REQUIRE(fake_kernel::huge_advised_bytes(range) == 0);
}

ISOLATED_CASE("the advice is withdrawn from a chunk that is partly released", "[pages]") {
  const std::vector<Range> ranges = take_many(32 * MiB, kUnit, kDense);
  const Range last = ranges.back();
  REQUIRE(fake_kernel::huge_advised_bytes(last) != 0);
  in_child([&] {
    REQUIRE(page_heap::discard(last));
    REQUIRE(fake_kernel::huge_advised_bytes(outer(last, kChunkSize)) == 0);
  });
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (i % 8 != 0) page_heap::free(ranges[i]);
  }
  page_heap::release_all();
  REQUIRE(fake_kernel::huge_advised_bytes() == 0);
}

ISOLATED_CASE("scattered advice does not split the heap into a mapping for each chunk", "[pages]") {
  constexpr size_t kChunks = 1800;
  const Range heap{window::map_chunks(kChunks * kChunkSize), kChunks * kChunkSize};
  const auto chunk = [&](size_t index) {
    return Range{heap.start + index * kChunkSize, kChunkSize};
  };
  const auto is_advised = [&](size_t index) {
    return fake_kernel::huge_advised_bytes(chunk(index)) != 0;
  };
  const auto edges = [&] {
    size_t count = 0;
    for (size_t i = 0; i < kChunks; ++i) count += is_advised(i) != is_advised(i + 1);
    return count;
  };
  namespace advice = huge_page_advice;
  for (size_t i = 0; i < kChunks; i += 2) {
    const bool granted = advice::advise(chunk(i));
    REQUIRE(granted == is_advised(i));
  }
  REQUIRE(edges() < kChunks / 2);
  advice::withdraw(heap);
  REQUIRE(advice::advise(heap));
  for (size_t i = 0; i < kChunks; i += 2) {
    advice::withdraw(chunk(i));
    REQUIRE_FALSE(is_advised(i));
  }
  REQUIRE(edges() < kChunks / 2);
}

ISOLATED_CASE("the flat table covers the window alone, unless it is hidden", "[pages]") {
  const Range range = take(kUnit);
  window::classes.write(range, 5);
  size_t tag = 0;
  REQUIRE((window::classes.read(pointer_to(range.end() - 1), tag) && tag == 5));
  REQUIRE((window::classes.read(pointer_to(range.end()), tag) && tag == 0));
  for (const uintptr_t outside : {uintptr_t{0}, window::classes.base() - 1, UINTPTR_MAX}) {
    REQUIRE_FALSE(window::classes.read(pointer_to(outside), tag));
  }
  window::set_hidden(true);
  REQUIRE_FALSE(window::classes.read(pointer_to(range.start), tag));
}

ISOLATED_CASE("the heap steps over a stranger's mapping, and outgrows its window", "[pages]") {
  const Range first = take(kChunkSize);
  fake_kernel::occupy({first.end(), kUnit});
  REQUIRE_FALSE(page_heap::allocate_at({first.end(), kUnit}, kSparse));
  const Range second = take(kChunkSize);
  size_t tag = 0;
  REQUIRE(window::classes.read(pointer_to(second.start), tag));
  const Range outside = take(os::quiet_addresses().bytes / 2);
  REQUIRE_FALSE(window::classes.read(pointer_to(outside.start), tag));
  REQUIRE(page_map::chunk_at(outside.end() - 1) == page_map::Chunk::kMapped);
}

ISOLATED_CASE("the page map answers for any address", "[pages]") {
  const Range range = take(kUnit);
  for (const uintptr_t address : {uintptr_t{0}, range.start - 1, range.start + (uintptr_t{1} << 48),
                                  (uintptr_t{1} << 48) - 1, UINTPTR_MAX}) {
    REQUIRE(page_map::chunk_at(address) == page_map::Chunk::kUnmapped);
    REQUIRE(page_map::slab_at(address) == nullptr);
    REQUIRE(page_map::run_at(address) == nullptr);
  }
  REQUIRE_FALSE(page_map::cover({uintptr_t{1} << page_map::kAddressBits, 1}));
}

ISOLATED_CASE("records of any size are aligned, separate and used again", "[pages]") {
  const auto make_and_free_records = [] {
    std::vector<Contents> records;
    for (size_t bytes = 8; bytes < 3 * metadata::kLargestRecord; bytes += 8 + bytes / 64 * 8) {
      for (int copy = 0; copy < 12; ++copy) {
        records.push_back({metadata::allocate(bytes), bytes, records.size() << 20, 8});
        REQUIRE(address_of(records.back().block) % 64 == 0);
        records.back().write();
      }
    }
    for (const Contents& record : records) {
      REQUIRE(record.is_intact());
      metadata::free(record.block, record.bytes);
    }
    return fake_kernel::mapped_bytes();
  };
  const size_t mapped = make_and_free_records();
  REQUIRE(make_and_free_records() == mapped);
}

}  // namespace
}  // namespace whitebox
