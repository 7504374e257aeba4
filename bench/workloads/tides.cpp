// Heaps that grow, shrink and change their mix of sizes.
#include <deque>
#include <list>
#include <unordered_map>

#include "workload.h"

namespace nanozone::bench {
namespace {

// A program that reads its data in: the heap only grows, and nothing has been learned yet.
void load(State& state, size_t bytes, Band band) {
  Random random;
  std::vector<uint32_t> sizes;
  for (size_t total = 0; total < bytes; total += sizes.back()) sizes.push_back(random.size(band));
  std::vector<void*> blocks(sizes.size());
  measure_without_warming(state, sizes.size(), [&] {
    std::transform(sizes.begin(), sizes.end(), blocks.begin(), take_filled);
  });
  free_all(blocks);
}

// Messages wait in a queue whose length swells and falls.
void backlog(State& state) {
  constexpr size_t kWaves = 8;
  Random random;
  const auto lengths = random.sizes(kWaves, {2000, 40000});
  const auto sizes = random.sizes(40000, {32, 2 * kKiB});
  std::deque<std::string> queue;
  measure(state, 2 * std::reduce(lengths.begin(), lengths.end()), [&] {
    for (const uint32_t length : lengths) {
      for (size_t i = 0; i < length; ++i) {
        queue.emplace_back(sizes[i], 'x');
        queue.emplace_back(sizes[length - 1 - i], 'x');
        queue.pop_front();
      }
      queue.clear();
    }
  });
}

// A cache with a bound on its bytes, whose values grow from pass to pass and then start over.
void drifting_cache(State& state) {
  constexpr size_t kSteps = 60000;
  constexpr size_t kCapacity = 12 * kMiB;
  struct Entry {
    uint32_t key;
    std::string value;
  };
  Random random;
  const auto keys = random.sizes(kSteps, {1000, 1000000});
  const auto sizes = random.sizes(kSteps, {32, 256});
  std::list<Entry> by_age;
  std::unordered_map<uint32_t, std::list<Entry>::iterator> by_key;
  size_t bytes = 0;
  size_t passes = 0;
  measure(state, kSteps, [&] {
    const size_t scale = 1 + passes++ % 4 * 3;
    for (size_t step = 0; step < kSteps; ++step) {
      const auto [found, is_new] = by_key.try_emplace(keys[step]);
      if (!is_new) {
        bytes -= found->second->value.size();
        by_age.erase(found->second);
      }
      found->second =
          by_age.insert(by_age.end(), {keys[step], std::string(sizes[step] * scale, 'x')});
      for (bytes += by_age.back().value.size(); bytes > kCapacity; by_age.pop_front()) {
        bytes -= by_age.front().value.size();
        by_key.erase(by_age.front().key);
      }
    }
  });
}

}  // namespace

void add_tide_workloads() {
  add("speed/load/8-4K", kOnce, [](State& s) { load(s, 96 * kMiB, {8, 4 * kKiB}); });
  add("speed/load/32K-1M", kOnce, [](State& s) { load(s, 256 * kMiB, kLarge); });
  add("speed/load/2M-64M", kOnce, [](State& s) { load(s, 512 * kMiB, {2 * kMiB, 64 * kMiB}); });
  add("speed/queues/backlog", 1, backlog);
  add("speed/queues/drifting-cache", 2, drifting_cache);
}

}  // namespace nanozone::bench
