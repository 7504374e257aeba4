#include <cstring>
#include <thread>

#include "harness/isolation.h"
#include "harness/model.h"
#include "harness/verify.h"
#include "pages/page_heap.h"
#include "pages/window.h"
#include "slabs/thread_cache.h"

namespace whitebox {
namespace {

using namespace nz;
using Blocks = std::vector<void*>;

// A magazine with no zone above it.
Magazine& start_magazine() {
  static Heap heap(Heap::Role::kDefault);
  window::place();
  free_mark::choose_key();
  return *heap.magazine_for(0);
}

// Makes the blocks live, as the hit path does.
Blocks unlink_all(Chain chain) {
  Blocks blocks(chain.count);
  for (void*& block : blocks) {
    VERIFY(free_mark::is_set(chain.head));
    block = std::exchange(chain.head, free_mark::link_of(chain.head));
    free_mark::clear(block);
  }
  VERIFY(chain.head == kEndOfChain);
  return blocks;
}

Chain link_all(const Blocks& blocks) {
  ChainBuilder chain;
  for (void* block : blocks) {
    free_mark::set(block, nullptr);
    chain.append(block);
  }
  return chain.finish();
}

Blocks take_all(Slab& slab) {
  ChainBuilder chain;
  slab.take(chain, SIZE_MAX);
  return unlink_all(chain.finish());
}

void put_all(Slab& slab, const Blocks& blocks) {
  Chain chain = link_all(blocks);
  slab.put(chain, chain.count);
  REQUIRE(chain.empty());
}

Blocks shuffled(Blocks blocks) {
  const Choose choose = seeded_choices(1);
  for (size_t i = 1; i < blocks.size(); ++i) std::swap(blocks[i], blocks[choose(i + 1)]);
  return blocks;
}

void for_each_kind_of_slab(const std::function<void(Slab& slab, size_t size)>& visit) {
  Magazine& magazine = start_magazine();
  for (SizeClass size_class = 1; size_class < kSlabClassCount; ++size_class) {
    for (const size_t siblings : {0, 2, 100}) {
      CAPTURE(size_class, siblings);
      Slab* slab = Slab::create(magazine, size_class, siblings);
      visit(*slab, class_size(size_class));
      slab->destroy();
    }
  }
  REQUIRE(page_heap::statistics().used == 0);
}

// The hit path of free accepts any unmarked multiple of the size in a tagged granule.
Blocks accepted_by_hit_path(Range range, size_t size) {
  Blocks blocks;
  for (uintptr_t address = (range.start + size - 1) / size * size; address < range.end();
       address += size) {
    void* block = pointer_to(address);
    size_t tag = kNoClass;
    window::classes.read(block, tag);
    if (tag != kNoClass && !free_mark::may_be_set(block)) blocks.push_back(block);
  }
  return blocks;
}

TEST_CASE("each size gets the smallest class that holds it, and little waste", "[slabs]") {
  REQUIRE(class_size(nano_class(0)) == 16);
  for (size_t size = 1; size <= kLargestNanoBlock; ++size) {
    REQUIRE(is_nano_class(nano_class(size)));
    REQUIRE(class_size(nano_class(size)) == align_up(size, 16));
  }
  for (size_t size = 1; size <= kLargestCachedRun; ++size) {
    const SizeClass size_class = helper_class(size);
    const size_t rounded = class_size(size_class);
    if (is_nano_class(size_class) || rounded < size || rounded % kQuantum != 0 ||
        (size > kQuantum && class_size(size_class - 1) >= size) ||
        (size > KiB && rounded - size > size / 8) ||
        is_run_class(size_class) != (size > kLargestSlabBlock)) {
      FAIL(size << " is rounded to " << rounded);
    }
  }
}

TEST_CASE("the class of an aligned size is as aligned", "[slabs]") {
  for (size_t alignment = kQuantum; alignment <= kLargestSlabBlock; alignment *= 2) {
    for (size_t size = alignment; size <= kLargestSlabBlock; size += alignment) {
      REQUIRE(class_size(helper_class(size)) % alignment == 0);
    }
  }
}

TEST_CASE("one multiplication tells multiples from all else, up to 48 bits", "[slabs]") {
  REQUIRE_FALSE(is_multiple(0, kDivisibilityKeys[kNoClass]));
  for (SizeClass size_class = 1; size_class < kSlabClassCount; ++size_class) {
    const size_t size = class_size(size_class);
    for (const uintptr_t end : {2 * size, uintptr_t{0x7f1234567890}, uintptr_t{1} << 48}) {
      for (uintptr_t address = end - 2 * size; address < end; ++address) {
        if (is_multiple(address, kDivisibilityKeys[size_class]) != (address % size == 0)) {
          FAIL(address << " and " << size);
        }
      }
    }
  }
}

ISOLATED_CASE("any changed bit, a swap or a copy breaks a free mark", "[slabs]") {
  for (int key = 0; key < 16; ++key) {
    free_mark::choose_key();
    REQUIRE_FALSE(free_mark::is_set(kEndOfChain));
    alignas(16) uintptr_t block[2];
    alignas(16) uintptr_t copy[2];
    for (const uintptr_t link : {uintptr_t{0}, address_of(copy), (uintptr_t{1} << 48) - 16}) {
      free_mark::set(block, pointer_to(link));
      REQUIRE((free_mark::is_set(block) && free_mark::may_be_set(block)));
      REQUIRE(free_mark::link_of(block) == pointer_to(link));
      for (unsigned bit = 0; bit < 128; ++bit) {
        block[bit / 64] ^= uintptr_t{1} << bit % 64;
        REQUIRE_FALSE(free_mark::is_set(block));
        block[bit / 64] ^= uintptr_t{1} << bit % 64;
      }
      memcpy(copy, block, sizeof block);
      REQUIRE_FALSE(free_mark::is_set(copy));
      std::swap(block[0], block[1]);
      REQUIRE_FALSE(free_mark::is_set(block));
      std::swap(block[0], block[1]);
      free_mark::clear(block);
      REQUIRE_FALSE((free_mark::is_set(block) || free_mark::may_be_set(block)));
    }
  }
}

ISOLATED_CASE("a chain splits in order, and stops at a block that was written to", "[slabs]") {
  const Blocks blocks = unlink_all(start_magazine().take(nano_class(16), 5));
  Chain rest = link_all(blocks);
  REQUIRE(unlink_all(split(rest, 2)) == Blocks(blocks.begin(), blocks.begin() + 2));
  REQUIRE(unlink_all(rest) == Blocks(blocks.begin() + 2, blocks.end()));
  rest = link_all(blocks);
  ++*static_cast<char*>(blocks[1]);
  REQUIRE(last_words([&] { split(rest, 3); }).starts_with("nanozone: write after free"));
}

ISOLATED_CASE("blocks leave a slab in address order, however they came back", "[slabs]") {
  for_each_kind_of_slab([](Slab& slab, size_t size) {
    const Blocks blocks = take_all(slab);
    REQUIRE(slab.is_exhausted());
    REQUIRE(address_of(blocks[0]) % size == 0);
    REQUIRE(address_of(blocks[0]) - slab.range().start < size);
    REQUIRE(slab.range().end() - address_of(blocks.back()) - size < size);
    REQUIRE(std::ranges::adjacent_find(blocks, [&](void* a, void* b) {
              return address_of(a) + size != address_of(b);
            }) == blocks.end());
    put_all(slab, shuffled(blocks));
    REQUIRE(slab.is_empty());
    REQUIRE(take_all(slab) == blocks);
  });
}

ISOLATED_CASE("a slab refuses a block that is home already", "[slabs]") {
  for_each_kind_of_slab([](Slab& slab, size_t /*size*/) {
    const Blocks blocks = take_all(slab);
    put_all(slab, {blocks.back()});
    Chain again = link_all({blocks.back()});
    slab.put(again, 1);
    REQUIRE(again.count == 1);
    REQUIRE(slab.blocks_out() == blocks.size() - 1);
  });
}

ISOLATED_CASE("only live blocks pass the hit path's test, at each age of a slab", "[slabs]") {
  for_each_kind_of_slab([](Slab& slab, size_t size) {
    REQUIRE(accepted_by_hit_path(slab.range(), size).empty());
    ChainBuilder chain;
    slab.take(chain, 1);
    Blocks live = unlink_all(chain.finish());
    if (slab.is_small()) {
      const Blocks accepted = accepted_by_hit_path(slab.range(), size);
      REQUIRE((accepted.empty() || accepted == live));
      slab.finish_granule();
    }
    REQUIRE(accepted_by_hit_path(slab.range(), size) == live);
    put_all(slab, take_all(slab));
    slab.release_free_granules();
    REQUIRE(accepted_by_hit_path(slab.range(), size) == live);
    std::ranges::copy(take_all(slab), std::back_inserter(live));
    REQUIRE(accepted_by_hit_path(slab.range(), size) == live);
  });
}

ISOLATED_CASE("thinning gives back all pages but those of live blocks", "[slabs]") {
  for_each_kind_of_slab([](Slab& slab, size_t size) {
    Blocks blocks = take_all(slab);
    const Contents survivor{blocks[blocks.size() / 2], size, 1, 8};
    survivor.write();
    std::erase(blocks, survivor.block);
    put_all(slab, blocks);
    const size_t trapped = slab.trapped_bytes();
    slab.release_free_granules();
    const Range pinned =
        outer({address_of(survivor.block), size}, std::max(kGranuleSize, os::page_size()));
    REQUIRE(fake_kernel::resident_bytes(slab.range()) <= pinned.bytes);
    // The estimate may miss that the survivor straddles two granules, but only once.
    REQUIRE(slab.released_bytes() + kGranuleSize >= trapped);
    REQUIRE(slab.trapped_bytes() == 0);
    REQUIRE(take_all(slab) == blocks);
    REQUIRE(survivor.is_intact());
  });
}

ISOLATED_CASE("a magazine returns its empty slabs to the page heap", "[slabs]") {
  Magazine& magazine = start_magazine();
  const SizeClass size_class = helper_class(700);
  Blocks blocks;
  while (blocks.size() < 5000) {
    std::ranges::copy(unlink_all(magazine.take(size_class, 100)), std::back_inserter(blocks));
  }
  const size_t used = page_heap::statistics().used;
  Returned returned;
  Magazine::send_home(size_class, link_all(shuffled(blocks)), returned);
  REQUIRE(returned.block_bytes == blocks.size() * class_size(size_class));
  REQUIRE(returned.emptied_slab_bytes == used - page_heap::statistics().used);
  REQUIRE(page_heap::statistics().used < used / 10);
  magazine.release_empty_slabs();
  REQUIRE(page_heap::statistics().used == 0);
}

ISOLATED_CASE("a thread's cache is a bounded LIFO", "[slabs]") {
  ThreadCache cache(start_magazine());
  const SizeClass size_class = nano_class(256);
  Blocks blocks(100000);
  for (void*& block : blocks) block = cache.pop(size_class);
  cache.push(size_class, blocks.back());
  REQUIRE(cache.pop(size_class) == blocks.back());
  for (void* block : blocks) cache.push(size_class, block);
  REQUIRE(cache.count(size_class) < blocks.size() / 20);
  cache.flush();
  REQUIRE(cache.count(size_class) == 0);
  cache.magazine().heap()->trim(Heap::Magazines::kAll);
  REQUIRE(page_heap::statistics().used == 0);
}

ISOLATED_CASE("among idle threads, only the first few busy ones get a large budget", "[slabs]") {
  const auto budget_after = [](size_t misses) {
    CachePolicy policy;
    for (size_t miss = 0; miss < misses; ++miss) {
      policy.note_event();
      policy.note_denial();
    }
    return policy.budget(1000);
  };
  REQUIRE(budget_after(100) < 64 * KiB);
  size_t total = 0;
  for (int thread = 0; thread < 10; ++thread) total += budget_after(50000);
  REQUIRE(total == 10 * (2 * MiB) + 32 * MiB);
}

TEST_CASE("shared lists keep classes apart, and refuse what they cannot hold", "[slabs]") {
  const auto lists = std::make_unique<SharedLists>();
  char first = 0;
  char second = 0;
  REQUIRE(lists->push(nano_class(16), {&first, 4}, 128));
  REQUIRE_FALSE(lists->push(nano_class(32), {&second, 3}, 128));
  REQUIRE(lists->push(nano_class(32), {&second, 2}, 128));
  REQUIRE(lists->count(nano_class(16)) == 4);
  REQUIRE(lists->pop(nano_class(16)).head == &first);
  REQUIRE(lists->pop(nano_class(16)).empty());
  REQUIRE(lists->pop(nano_class(32)).head == &second);
  size_t chains = 0;
  while (lists->push(1, {&first, 1}, SIZE_MAX)) ++chains;
  REQUIRE(lists->count(1) == chains);
  while (!lists->pop(1).empty()) --chains;
  REQUIRE(chains == 0);
  REQUIRE(lists->empty());
}

// The counters are plain, so ThreadSanitizer checks the lists' memory orders.
TEST_CASE("shared lists give each chain to one thread at a time", "[slabs][threads]") {
  in_child([] {
    constexpr size_t kRounds = 50000;
    const auto lists = std::make_unique<SharedLists>();
    size_t counters[4] = {};
    for (size_t& counter : counters) REQUIRE(lists->push(1, {&counter, 1}, SIZE_MAX));
    std::vector<std::jthread> threads(std::size(counters));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (size_t round = 0; round < kRounds; ++round) {
          const Chain chain = lists->pop(1);
          VERIFY(chain.count == 1);
          ++*static_cast<size_t*>(chain.head);
          VERIFY(lists->push(1, chain, SIZE_MAX));
        }
      });
    }
    threads.clear();
    REQUIRE(counters[0] + counters[1] + counters[2] + counters[3] == 4 * kRounds);
  });
}

}  // namespace
}  // namespace whitebox
