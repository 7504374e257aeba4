// What every workload is made of. A workload does the same calls under every allocator: its
// random choices are drawn beforehand from a fixed seed.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace nanozone::bench {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kGiB = 1024 * kMiB;

using benchmark::State;

// For sweeps, whose cost per pass spans too many orders of magnitude for a fixed count.
constexpr int kUntilTimeIsUp = 0;
// For work that is about the first time.
constexpr int kOnce = -1;

bool is_quick_run();

// `name` is SUITE/KIND/CASE. `passes` is its length in a quick run.
void add(const std::string& name, int passes, const std::function<void(State&)>& body);

void add_call_workloads();
void add_start_workloads();
void add_structure_workloads();
void add_sweep_workloads();
void add_thread_workloads();
void add_tide_workloads();
void add_zone_workloads();

// Times `pass`, which does `operations` of whatever the workload counts.
template <typename Pass>
void measure_without_warming(State& state, size_t operations, Pass pass) {
  for ([[maybe_unused]] auto iteration : state) pass();
  state.counters["operations"] = static_cast<double>(operations);
}

// The same after one untimed pass.
template <typename Pass>
void measure(State& state, size_t operations, Pass pass) {
  pass();
  measure_without_warming(state, operations, pass);
}

// Writes the first byte, as any program would, where the compiler cannot drop the allocation.
inline void* use(void* block) {
  *static_cast<volatile char*>(block) = 1;
  return block;
}

inline void* take(size_t size) { return use(std::malloc(size)); }

inline void* fill(void* block, size_t from, size_t to, char byte = 'x') {
  std::memset(static_cast<char*>(block) + from, byte, to - from);
  benchmark::DoNotOptimize(block);
  return block;
}

inline void* take_filled(size_t size) { return fill(std::malloc(size), 0, size); }

inline void free_all(const std::vector<void*>& blocks) {
  for (void* block : blocks) std::free(block);
}

struct Band {
  size_t smallest;
  size_t largest;
};

constexpr Band kTiny{8, 256};
constexpr Band kSmall{257, 4 * kKiB};
constexpr Band kMiddle{4 * kKiB, 32 * kKiB};
constexpr Band kLarge{32 * kKiB, kMiB};

class Random {
 public:
  explicit Random(uint64_t seed = 1) : engine_(seed) {}

  size_t below(size_t limit) { return engine_() % limit; }

  // Each doubling is equally likely, since programs ask for small sizes most.
  uint32_t size(Band band) {
    const double fraction = static_cast<double>(engine_() >> 11) * 0x1p-53;
    const auto smallest = static_cast<double>(band.smallest);
    return static_cast<uint32_t>(
        smallest * std::pow(static_cast<double>(band.largest + 1) / smallest, fraction));
  }

  std::vector<uint32_t> sizes(size_t count, Band band) {
    std::vector<uint32_t> result(count);
    for (uint32_t& value : result) value = size(band);
    return result;
  }

  std::vector<uint32_t> permutation(size_t count) {
    std::vector<uint32_t> result(count);
    std::iota(result.begin(), result.end(), 0);
    std::shuffle(result.begin(), result.end(), engine_);
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

// A fixed series of steps, each of which replaces a random live block by one of a random size.
class Churn {
 public:
  Churn(size_t live_blocks, size_t steps, Band band) : steps_(steps) {
    Random random;
    first_sizes_ = random.sizes(live_blocks, band);
    for (Step& step : steps_) {
      step = {static_cast<uint32_t>(random.below(live_blocks)), random.size(band)};
    }
  }

  size_t steps() const { return steps_.size(); }

  template <auto allocate = take>
  std::vector<void*> populate() const {
    std::vector<void*> blocks(first_sizes_.size());
    std::transform(first_sizes_.begin(), first_sizes_.end(), blocks.begin(), allocate);
    return blocks;
  }

  template <auto allocate = take>
  void run(std::vector<void*>& live) const {
    void** const blocks = live.data();
    for (const Step step : steps_) {
      std::free(blocks[step.slot]);
      blocks[step.slot] = allocate(step.size);
    }
  }

 private:
  struct Step {
    uint32_t slot;
    uint32_t size;
  };

  std::vector<uint32_t> first_sizes_;
  std::vector<Step> steps_;
};

template <auto allocate = take>
void churn(State& state, size_t live_blocks, size_t steps, Band band) {
  const Churn churn(live_blocks, steps, band);
  auto blocks = churn.populate<allocate>();
  measure(state, steps, [&] { churn.run<allocate>(blocks); });
  free_all(blocks);
}

}  // namespace nanozone::bench
