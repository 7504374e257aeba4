// The same work at every scale, to show cliffs.
#include <unistd.h>

#include <memory_resource>

#include "workload.h"
#include "zone_api.h"

namespace nanozone::bench {
namespace {

std::string size_label(size_t size) {
  const char* unit = "BKMG";
  for (; size >= kKiB; size /= kKiB) ++unit;
  return std::to_string(size) + *unit;
}

// Two blocks are live at once, and only their first bytes are written.
template <typename Allocate, typename Release>
void time_size(State& state, size_t size, Allocate allocate, Release release) {
  const size_t rounds = size < kMiB ? 256 : 1;
  measure(state, 2 * rounds, [&] {
    for (size_t round = 0; round < rounds; ++round) {
      void* first = use(allocate());
      void* second = use(allocate());
      release(first);
      release(second);
    }
  });
}

constexpr auto kFree = [](void* block) { std::free(block); };

void through_malloc(State& state, size_t size) {
  time_size(
      state, size, [=] { return std::malloc(size); }, kFree);
}

void through_calloc(State& state, size_t size) {
  time_size(
      state, size, [=] { return std::calloc(1, size); }, kFree);
}

void through_realloc(State& state, size_t size) {
  time_size(
      state, size, [=] { return std::realloc(take((size + 1) / 2), size); }, kFree);
}

void through_aligned(State& state, size_t size) {
  const auto allocate = [=] {
    void* block = nullptr;
    return posix_memalign(&block, 64, size) == 0 ? block : nullptr;
  };
  time_size(state, size, allocate, kFree);
}

void through_new(State& state, size_t size) {
  time_size(
      state, size, [=] { return operator new(size); },
      [=](void* block) { operator delete(block, size); });
}

void through_zone(State& state, size_t size) {
  if (!have_zones()) return through_malloc(state, size);
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  time_size(
      state, size, [=] { return malloc_zone_malloc(zone, size); },
      [=](void* block) { malloc_zone_free(zone, block); });
  malloc_destroy_zone(zone);
}

void time_resource(State& state, size_t size, std::pmr::memory_resource* resource) {
  // As in a container, the compiler does not know which resource it has.
  benchmark::DoNotOptimize(resource);
  time_size(
      state, size, [=] { return resource->allocate(size); },
      [=](void* block) { resource->deallocate(block, size); });
}

void through_pmr(State& state, size_t size) {
  if (!have_zones()) return time_resource(state, size, std::pmr::new_delete_resource());
  const Zone zone;
  ZoneResource resource(zone);
  time_resource(state, size, &resource);
}

void churn_heap(State& state, size_t bytes) {
  constexpr Band kSizes{16, 4 * kKiB};
  constexpr size_t kMeanSize = 736;
  churn(state, bytes / kMeanSize, 256 * kKiB, kSizes);
}

}  // namespace

void add_sweep_workloads() {
  const std::pair<std::string, void (*)(State&, size_t)> interfaces[] = {
      {"malloc", through_malloc},   {"calloc", through_calloc}, {"realloc", through_realloc},
      {"aligned", through_aligned}, {"new", through_new},       {"zone", through_zone},
      {"pmr", through_pmr}};
  for (const auto& interface : interfaces) {
    for (size_t size = 1; size <= kGiB; size *= is_quick_run() ? 8 : 2) {
      add("sizes/" + interface.first + '/' + size_label(size), kUntilTimeIsUp,
          [interface, size](State& s) { interface.second(s, size); });
    }
  }
  const size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const size_t largest_heap = std::min(is_quick_run() ? 512 * kMiB : 8 * kGiB, memory / 2);
  for (size_t bytes = kMiB; bytes <= largest_heap; bytes *= is_quick_run() ? 8 : 2) {
    add("scaling/heap/" + size_label(bytes), 1, [=](State& s) { churn_heap(s, bytes); });
  }
}

}  // namespace nanozone::bench
