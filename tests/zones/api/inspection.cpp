// Enumeration, heap checks and statistics.
#include <malloc.h>

#include <latch>
#include <map>

#include "support.h"

using namespace blackbox;

namespace {

using Ranges = std::map<uintptr_t, size_t>;

Ranges enumerate(malloc_zone_t* zone, unsigned mask) {
  Ranges found;
  const auto record = [](task_t, void* context, unsigned, vm_range_t* ranges, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      CHECK(static_cast<Ranges*>(context)->emplace(ranges[i].address, ranges[i].size).second);
    }
  };
  CHECK(zone->introspect->enumerator(mach_task_self(), &found, mask, address_of(zone), nullptr,
                                     record) == KERN_SUCCESS);
  return found;
}

// Leaves a random third of many blocks, and returns those.
Ranges populate(malloc_zone_t* zone) {
  std::mt19937 random(1);
  std::vector<void*> blocks(6000);
  for (void*& block : blocks) block = malloc_zone_malloc(zone, random() % (16 << random() % 15));
  blocks[0] = malloc_zone_realloc(zone, blocks[0], kHugeSize);
  Ranges live;
  for (void* block : blocks) {
    if (block == blocks[0] || random() % 3 == 0) {
      live[address_of(block)] = malloc_size(block);
    } else {
      free(block);
    }
  }
  return live;
}

void enumeration_is_exact() {
  malloc_zone_t* zone = new_zone();
  const Ranges live = populate(zone);
  CHECK(enumerate(zone, MALLOC_PTR_IN_USE_RANGE_TYPE) == live);
  malloc_zone_pressure_relief(zone, 0);
  CHECK(enumerate(zone, MALLOC_PTR_IN_USE_RANGE_TYPE) == live);
  const Ranges regions = enumerate(zone, MALLOC_PTR_REGION_RANGE_TYPE);
  for (const auto& [start, size] : live) {
    const auto region = std::prev(regions.upper_bound(start));
    CHECK(start + size <= region->first + region->second);
  }
  CHECK(enumerate(zone, MALLOC_ADMIN_REGION_RANGE_TYPE).contains(address_of(zone)));
  const Ranges in_default = populate(malloc_default_zone());
  const Ranges found = enumerate(malloc_default_zone(), MALLOC_PTR_IN_USE_RANGE_TYPE);
  CHECK(std::ranges::includes(found, in_default));
}

void introspection_under_force_lock() {
  malloc_zone_t* zone = new_zone();
  const malloc_introspection_t& table = *zone->introspect;
  const Ranges live = populate(zone);
  table.force_lock(zone);
  CHECK(enumerate(zone, MALLOC_PTR_IN_USE_RANGE_TYPE) == live && table.check(zone));
  CHECK(table.zone_locked(zone));
  table.force_unlock(zone);
  CHECK(!table.zone_locked(zone));
}

enum class Place { kOwnCache, kEndedThread, kSlab };

void check_finds_write_after_free(malloc_zone_t* zone, Place place) {
  for (const size_t size : {48, 1000}) {
    void* blocks[100];
    const auto take_and_free = [&] {
      for (void*& block : blocks) block = malloc_zone_malloc(zone, size);
      // One block stays, to keep the slab.
      for (void*& block : blocks) free(&block == blocks + 98 ? nullptr : block);
    };
    place == Place::kEndedThread ? std::thread(take_and_free).join() : take_and_free();
    if (place == Place::kSlab) malloc_zone_pressure_relief(zone, 0);
    auto* freed = static_cast<char*>(blocks[99]);
    *opaque(freed) ^= 1;
    const std::string report = reports_of([] { CHECK(!malloc_zone_check(nullptr)); });
    CHECK(mentions(report, "heap check: write after free at %p\n", freed));
    *opaque(freed) ^= 1;
    CHECK(malloc_zone_check(zone));
  }
}

void check_finds_damage_in(Place place) {
  check_finds_write_after_free(malloc_default_zone(), place);
  check_finds_write_after_free(new_zone(), place);
}

void printing() {
  malloc_zone_t* zone = new_zone();
  malloc_set_zone_name(zone, "two\nlines");
  char* block = static_cast<char*>(malloc_zone_malloc(zone, 40));
  const std::string listing = reports_of([&] { malloc_zone_print(nullptr, true); });
  CHECK(mentions(listing, "%s: 1 blocks, 48 bytes", R"(zone "two\u000alines")") &&
        mentions(listing, "%p 48\n", block));
  CHECK(mentions(reports_of([&] { malloc_zone_log(zone, block); }), "%p is a block of 48 bytes",
                 block));
  CHECK(
      mentions(reports_of([&] { malloc_zone_print_ptr_info(block + 1); }), "%p is not", block + 1));
  CHECK(reports_of([] { malloc_printf("%5000d", 1); }) == std::string(4999, ' ') + "1");
}

// The bytes in use, on which every interface must agree.
size_t bytes_in_use() {
  const nanozone_statistics_t whole = statistics();
  malloc_statistics_t zones;
  malloc_zone_statistics(nullptr, &zones);
  const struct mallinfo2 info = mallinfo2();
  CHECK(zones.blocks_in_use == whole.blocks && zones.size_in_use == whole.in_use);
  CHECK(zones.max_size_in_use >= whole.in_use && zones.size_allocated >= whole.in_use);
  CHECK(mstats().chunks_used == whole.blocks && mstats().bytes_used == whole.in_use);
  CHECK(info.uordblks + info.hblkhd == whole.in_use && info.arena == info.uordblks + info.fordblks);
  CHECK(mentions(reports_of(malloc_stats), "in use bytes     = %10zu\nmax", whole.in_use));
  return whole.in_use;
}

// The other thread is alive, with full caches, and each frees blocks of the other's.
void statistics_are_exact(malloc_zone_t* zone) {
  constexpr size_t kCount = 20000;
  Blocks blocks(kCount);
  std::latch begin(1);
  std::latch done(1);
  std::latch end(1);
  const std::jthread other([&] {
    begin.wait();
    for (size_t i = 0; i < kCount; i += 2) blocks[i] = realloc(blocks[i], 1 + i * 7 % 3000);
    done.count_down();
    end.wait();
  });
  const size_t before = bytes_in_use();
  const nanozone_statistics_t zone_before = statistics(zone);
  for (size_t i = 0; i < kCount; ++i)
    blocks.add(malloc_zone_malloc(zone, i % 100 ? i % 900 : i * 20));
  blocks[1] = realloc(blocks[1], kHugeSize);
  begin.count_down();
  done.wait();
  size_t total = 0;
  for (void* block : blocks) total += malloc_size(block);
  CHECK(bytes_in_use() == before + total && statistics(zone).in_use == zone_before.in_use + total);
  CHECK(statistics(zone).blocks == zone_before.blocks + kCount);
  blocks.free_all(Order::kRandom);
  CHECK(bytes_in_use() == before && statistics(zone).peak >= total && statistics(zone).cached > 0);
  end.count_down();
}

void resident_and_released() {
  malloc_zone_t* zone = new_zone();
  void* sparse = malloc_zone_calloc(zone, kHugeSize, 1);
  memset(sparse, 1, 4 * kMiB);
  CHECK(statistics(zone).resident == 4 * kMiB);
  Blocks blocks(2000);
  blocks.take(2000, 20000);
  const size_t resident = statistics().resident;
  CHECK(resident >= 2000 * 20000);
  for (size_t i = 0; i < blocks.size(); ++i) free(i % 100 ? blocks[i] : nullptr);
  malloc_zone_pressure_relief(nullptr, 0);
  CHECK(statistics().resident < resident / 2 && statistics().released > 0);
}

void xml_lists_free_blocks() {
  free(malloc(96));
  void* huge = malloc(kHugeSize);
  const std::string xml = reports_of([] { CHECK(malloc_info(0, stderr) == 0); });
  CHECK(mentions(xml, R"(<size from="%d" to="%d" total=")", 96, 96));
  CHECK(mentions(xml, R"(<total type="mmap" count="1" size="%zu"/>)", malloc_size(huge)));
}

void report_on_request() {
  const auto written = [](nanozone_format_t format) {
    return reports_of([=] { CHECK(nanozone_write_statistics(STDERR_FILENO, format) == 0); });
  };
  const size_t blocks = statistics().blocks;
  CHECK(mentions(written(NANOZONE_TEXT), "nanozone: %zu blocks", blocks));
  CHECK(mentions(written(NANOZONE_JSON), R"({"blocks": %zu,)", blocks));
  CHECK(nanozone_write_statistics(-1, NANOZONE_TEXT) == -1 && errno == EBADF);
}

const Cases kInspection(
    "inspection",
    {
        {"enumeration", enumeration_is_exact},
        {"under-force-lock", introspection_under_force_lock},
        {"check-own-cache", [] { check_finds_damage_in(Place::kOwnCache); }},
        {"check-ended-thread", [] { check_finds_damage_in(Place::kEndedThread); }},
        {"check-slab", [] { check_finds_damage_in(Place::kSlab); }},
        {"printing", printing},
        {"statistics-of-the-default", [] { statistics_are_exact(malloc_default_zone()); }},
        {"statistics-of-a-zone", [] { statistics_are_exact(new_zone()); }},
        {"resident-and-released", resident_and_released},
        {"xml", xml_lists_free_blocks},
        {"report-on-request", report_on_request},
    });

}  // namespace
