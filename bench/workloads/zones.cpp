// Work that zones can do in bulk. An allocator without them does it with malloc and free.
#include "workload.h"
#include "zone_api.h"

namespace nanozone::bench {
namespace {

void batches(State& state, unsigned count, size_t size) {
  std::vector<void*> blocks(count);
  if (!have_zones()) {
    return measure(state, count, [&] {
      for (void*& block : blocks) block = take(size);
      free_all(blocks);
    });
  }
  malloc_zone_t* zone = malloc_default_zone();
  measure(state, count, [&] {
    for (unsigned taken = 0; taken < count;) {
      const unsigned more = malloc_zone_batch_malloc(zone, size, &blocks[taken], count - taken);
      if (more == 0) std::abort();
      taken += more;
    }
    for (void* block : blocks) use(block);
    malloc_zone_batch_free(zone, blocks.data(), count);
  });
}

void fill_and_destroy(State& state, size_t count, Band band) {
  const auto sizes = Random().sizes(count, band);
  std::vector<void*> blocks(count);
  measure(state, count, [&] {
    if (!have_zones()) {
      std::transform(sizes.begin(), sizes.end(), blocks.begin(), take);
      return free_all(blocks);
    }
    malloc_zone_t* zone = malloc_create_zone(0, 0);
    std::transform(sizes.begin(), sizes.end(), blocks.begin(),
                   [zone](size_t size) { return use(malloc_zone_malloc(zone, size)); });
    malloc_destroy_zone(zone);
  });
}

}  // namespace

void add_zone_workloads() {
  add("zones/batch/64-of-32", 30000, [](State& s) { batches(s, 64, 32); });
  add("zones/batch/1000-of-64", 2000, [](State& s) { batches(s, 1000, 64); });
  add("zones/batch/10000-of-128", 150, [](State& s) { batches(s, 10000, 128); });
  add("zones/destroy/1000-of-8-256", 1000, [](State& s) { fill_and_destroy(s, 1000, kTiny); });
  add("zones/destroy/100000-of-8-256", 10, [](State& s) { fill_and_destroy(s, 100000, kTiny); });
  add("zones/destroy/10000-of-8-4K", 50, [](State& s) {
    fill_and_destroy(s, 10000, {8, 4 * kKiB});
  });
}

}  // namespace nanozone::bench
