// Created zones, batches, purgeable blocks and the C++ adapters.
#include <barrier>
#include <map>
#include <nanozone/zone.hpp>
#include <utility>

#include "support.h"

using namespace blackbox;

namespace {

void churn(malloc_zone_t* zone, size_t count = 200) {
  Blocks blocks(count);
  for (size_t i = 0; i < count; ++i) {
    blocks.add(malloc_zone_malloc(zone, 16 + i % 7 * 100));
    fill(blocks[i], 16, i);
  }
  for (size_t i = 0; i < count; ++i) CHECK(is_filled(blocks[i], 16, i));
  blocks.free_all();
}

void every_call(malloc_zone_t* zone) {
  for (const size_t size : kSizes) {
    void* blocks[] = {malloc_zone_malloc(zone, size), malloc_zone_calloc(zone, size, 1),
                      malloc_zone_valloc(zone, size), malloc_zone_memalign(zone, kMiB, size),
                      malloc_zone_realloc(zone, nullptr, size)};
    CHECK(is_zero(blocks[1], size) && is_aligned(blocks[2], getpagesize()));
    CHECK(is_aligned(blocks[3], kMiB) && malloc_good_size(size) >= size);
    for (void* block : blocks) {
      CHECK(malloc_zone_from_ptr(block) == zone && malloc_size(block) >= size);
      CHECK(malloc_zone_claimed_address(zone, static_cast<char*>(block) + size - 1));
      fill(block, size, 1);
      block = realloc(block, 3 * size);
      CHECK(malloc_zone_from_ptr(block) == zone && is_filled(block, size, 1));
      block = malloc_zone_realloc(zone, block, 0);
      CHECK(malloc_size(block) > 0);
      size % 2 ? free(block) : malloc_zone_free(zone, block);
      CHECK(malloc_size(opaque(block)) == 0);
    }
  }
  errno = 0;
  CHECK(malloc_zone_calloc(zone, SIZE_MAX / 2, 4) == nullptr && errno == ENOMEM);
  CHECK(malloc_zone_malloc(zone, SIZE_MAX) == nullptr);
  CHECK(malloc_zone_memalign(zone, 24, 1) == nullptr && errno == EINVAL);
  malloc_zone_free(zone, nullptr);
}

void queries_take_any_pointer() {
  static char global[64];
  char local[64] = {};
  for (void* pointer : std::initializer_list<void*>{nullptr, global, local, MAP_FAILED}) {
    CHECK(malloc_size(pointer) == 0 && malloc_zone_from_ptr(pointer) == nullptr);
    CHECK(!malloc_claimed_address(pointer) && nanozone_owner(pointer) == NANOZONE_OWNER_NONE);
  }
  for (const size_t size : {size_t{48}, size_t{5000}, 300 * kKiB, kHugeSize}) {
    auto* block = static_cast<char*>(malloc(size));
    CHECK(malloc_size(block) == malloc_good_size(size));
    CHECK(malloc_size(block + 16) == 0 && malloc_claimed_address(block + size - 1));
    CHECK(!malloc_zone_claimed_address(new_zone(), block));
    // Every address near a block, whatever the pages there are used for.
    for (ptrdiff_t offset = -300000; offset < 300000; offset += 16) {
      const char* near = block + offset;
      CHECK((malloc_size(near) == 0) == (malloc_zone_from_ptr(near) == nullptr));
    }
    CHECK(reallocf(block, SIZE_MAX) == nullptr && malloc_size(block) == 0);
  }
}

void blocks_cross_threads() {
  malloc_zone_t* zone = new_zone();
  std::atomic<void*> slots[256] = {};
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (size_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 50000; ++i) {
        const size_t slot = random() % std::size(slots);
        void* block = malloc_zone_malloc(zone, 16 + random() % (i % 64 ? 600 : 90000));
        fill(block, 16, slot);
        block = slots[slot].exchange(block);
        CHECK(block == nullptr || is_filled(block, 16, slot));
        free(block);
        if (i % 5000 == 0) CHECK(malloc_zone_check(nullptr));
      }
    });
  }
  threads.clear();
  CHECK(statistics(zone).blocks == std::size(slots));
}

void destroy_gives_memory_back() {
  const size_t before = resident_bytes();
  const size_t blocks = statistics().blocks;
  malloc_zone_t* zone = new_zone();
  void* last = nullptr;
  for (const size_t size : {size_t{64}, size_t{5000}, 300 * kKiB, 40 * kMiB}) {
    for (size_t done = 0; done < 40 * kMiB; done += size) {
      last = memset(malloc_zone_malloc(zone, size), 1, size);
    }
  }
  malloc_destroy_zone(zone);
  CHECK(malloc_size(last) == 0 && statistics().blocks == blocks && all_zones().size() == 1);
  CHECK_AT_MOST(resident_bytes(), before + 32 * kMiB);
}

// Some of its users end as it is destroyed, and one goes on to the next zone.
void destroy_beside_its_users() {
  constexpr int kRounds = 300;
  malloc_zone_t* zone = nullptr;
  std::barrier step(3);
  const auto use_zone = [&] {
    step.arrive_and_wait();
    churn(zone);
    step.arrive_and_wait();
  };
  const std::jthread lasting([&] {
    for (int round = 0; round < kRounds; ++round) use_zone();
  });
  for (int round = 0; round < kRounds; ++round) {
    zone = new_zone();
    const std::jthread ending(use_zone);
    use_zone();
    CHECK(statistics(zone).blocks == 0);
    malloc_destroy_zone(zone);
  }
  CHECK(malloc_zone_check(nullptr));
}

void thousands_are_cheap() {
  constexpr size_t kCount = 10000;
  std::vector<malloc_zone_t*> zones(kCount);
  const size_t before = resident_bytes();
  const auto measure = [&](const char* state, size_t most) {
    const size_t each = (std::max(resident_bytes(), before) - before) / kCount;
    printf("%s: %zu bytes a zone\n", state, each);
    CHECK_AT_MOST(each, most);
  };
  for (malloc_zone_t*& zone : zones) malloc_set_zone_name(zone = new_zone(), "one of many");
  measure("empty", 3 * kKiB);
  for (malloc_zone_t* zone : zones) fill(malloc_zone_malloc(zone, 64), 64, 0);
  measure("with one block", 8 * kKiB + getpagesize());
  CHECK(all_zones().size() == kCount + 1);
  for (malloc_zone_t* zone : zones) malloc_destroy_zone(zone);
  measure("destroyed", 3 * kKiB);
}

void names_are_copied() {
  malloc_zone_t* zone = new_zone();
  CHECK(malloc_get_zone_name(zone) == nullptr);
  std::string name(20000, 'n');
  malloc_set_zone_name(zone, name.c_str());
  name[0] = 'x';
  malloc_set_zone_name(zone, malloc_get_zone_name(zone) + 1);
  CHECK(malloc_get_zone_name(zone) == name.substr(1));
  CHECK(strcmp(malloc_get_zone_name(malloc_default_zone()), "DefaultMallocZone") == 0);
}

void fork_beside_zones() {
  static malloc_zone_t* shared = new_zone();
  const Background user([] { churn(shared); });
  const Background creator([] { churn(nanozone::Zone("brief").get()); });
  const Background counter([] { statistics(); });
  for (int round = 0; round < 40; ++round) {
    run_in_child([] {
      churn(shared);
      run_on_thread([] { churn(shared); });
      CHECK(malloc_zone_check(nullptr));
      malloc_destroy_zone(shared);
      churn(new_zone());
    });
  }
}

void batches(malloc_zone_t* zone) {
  for (const size_t size : {0, 1, 64, 256, 257, 5000, 70000}) {
    std::vector<void*> blocks(size > 5000 ? 50 : 3000);
    const size_t before = statistics(zone).blocks;
    CHECK(malloc_zone_batch_malloc(zone, size, blocks.data(), 0) == 0);
    CHECK(malloc_zone_batch_malloc(zone, size, blocks.data(), blocks.size()) == blocks.size());
    CHECK(statistics(zone).blocks == before + blocks.size());
    for (void* block : blocks) fill(block, size, address_of(block));
    for (void* block : blocks) {
      CHECK(malloc_zone_from_ptr(block) == zone && is_filled(block, size, address_of(block)));
    }
    free(std::exchange(blocks[7], nullptr));
    std::shuffle(blocks.begin(), blocks.begin() + 40, std::mt19937(size));
    malloc_zone_batch_free(zone, blocks.data(), blocks.size());
    CHECK(statistics(zone).blocks == before && malloc_zone_check(zone));
  }
}

void batch_with_a_repeat() {
  malloc_zone_t* zone = new_zone();
  churn(zone);
  void* blocks[9];
  CHECK(malloc_zone_batch_malloc(zone, 16, blocks, 8) == 8);
  expect_fault_at(blocks[8] = blocks[3]);
  malloc_zone_batch_free(zone, blocks, 9);
}

void purgeable_blocks() {
  malloc_zone_t* zone = malloc_default_purgeable_zone();
  CHECK(zone == malloc_default_purgeable_zone());
  for (const size_t size : {size_t{100}, kMiB, 40 * kMiB}) {
    void* kept = malloc_zone_malloc(zone, size);
    void* offered = malloc_zone_malloc(zone, size);
    void* ordinary = malloc(size);
    for (void* block : {kept, offered, ordinary}) {
      fill(block, size, 2);
      malloc_make_purgeable(block);
    }
    CHECK(malloc_make_nonpurgeable(kept) == 0);
    CHECK(malloc_zone_pressure_relief(nullptr, 0) >= size);
    CHECK(malloc_make_nonpurgeable(offered) != 0);
    CHECK(malloc_make_nonpurgeable(offered) == 0);
    CHECK(malloc_make_nonpurgeable(ordinary) == 0);
    CHECK(is_filled(kept, size, 2) && is_filled(ordinary, size, 2) && is_zero(offered, size));
    for (void* block : {kept, offered, ordinary}) free(block);
  }
}

template <typename Exception, typename Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

void handle_owns_its_zone() {
  nanozone::Zone first("first");
  void* block = malloc_zone_malloc(first, 100);
  nanozone::Zone second = std::move(first);
  CHECK(second.statistics().blocks == 1 && all_zones().size() == 2);
  second = nanozone::Zone();
  CHECK(malloc_size(block) == 0 && all_zones().size() == 2);
  malloc_destroy_zone(second.release());
  CHECK(second.get() == nullptr && all_zones().size() == 1);
}

void resource_serves_containers() {
  const nanozone::Zone zone;
  nanozone::ZoneResource resource(zone);
  std::pmr::map<int, std::pmr::string> words(&resource);
  words[1].assign(100, 'w');
  CHECK(malloc_zone_from_ptr(words[1].data()) == zone && zone.statistics().blocks == 2);
  for (size_t alignment = 1; alignment <= kMiB; alignment *= 2) {
    CHECK(is_aligned(resource.allocate(0, alignment), alignment));
  }
  CHECK(resource == nanozone::ZoneResource(zone));
  CHECK(resource != nanozone::ZoneResource(new_zone()));
  nanozone_set_limit(zone, 1);
  CHECK(throws<std::bad_alloc>([&] { words[2]; }));
}

void allocator_serves_containers() {
  struct alignas(256) Wide {};
  using Vector = std::vector<Wide, nanozone::ZoneAllocator<Wide>>;
  const nanozone::Zone one;
  const nanozone::Zone other;
  Vector a(3, one);
  Vector b(other);
  b = std::move(a);
  CHECK(is_aligned(b.data(), 256) && malloc_zone_from_ptr(b.data()) == other);
  Vector c(1);
  c.swap(b);
  CHECK(c.get_allocator().zone() == other && b.get_allocator().zone() == malloc_default_zone());
  CHECK(throws<std::bad_array_new_length>(
      [&] { free(c.get_allocator().allocate(opaque(SIZE_MAX / 8))); }));
}

const Cases kCreated("created",
                     {
                         {"every-call", [] { every_call(new_zone()); }},
                         {"every-call-on-the-default", [] { every_call(malloc_default_zone()); }},
                         {"every-call-on-the-purgeable",
                          [] { every_call(malloc_default_purgeable_zone()); }},
                         {"queries", queries_take_any_pointer},
                         {"across-threads", blocks_cross_threads},
                         {"destroy-gives-back", destroy_gives_memory_back},
                         {"destroy-beside-users", destroy_beside_its_users},
                         {"thousands", thousands_are_cheap},
                         {"names", names_are_copied},
                         {"fork", fork_beside_zones},
                         {"batches", [] { batches(new_zone()); }},
                         {"batches-on-the-default", [] { batches(malloc_default_zone()); }},
                         {"batch-with-a-repeat", batch_with_a_repeat, {"double free"}},
                         {"purgeable", purgeable_blocks},
                         {"handle", handle_owns_its_zone},
                         {"resource", resource_serves_containers},
                         {"allocator", allocator_serves_containers},
                     });

}  // namespace

int main(int argc, char** argv) { return run_cases(argc, argv); }
