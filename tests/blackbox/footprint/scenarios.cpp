#include "footprint/scenarios.h"

#include <malloc.h>
#include <semaphore.h>
#include <unistd.h>

#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "harness/mappings.h"

namespace blackbox {
namespace {

constexpr size_t kSmallest = 16;
constexpr int kDoublings = 16;

size_t at_rest() {
  sleep(1);
  return resident_bytes();
}

size_t peak() { return process_status("VmHWM") * kKiB; }

// Returns when each thread has done its work. The threads never exit.
void work_and_park(int threads, bool at_once, const std::function<void(int)>& work) {
  static sem_t done;
  sem_init(&done, 0, 0);
  for (int index = 0; index < threads; ++index) {
    std::thread([&work, index] {
      work(index);
      sem_post(&done);
      while (true) pause();
    }).detach();
    if (!at_once) sem_wait(&done);
  }
  for (int index = 0; at_once && index < threads; ++index) sem_wait(&done);
}

void take_mixed(Blocks& blocks, size_t bytes, Mix mix, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> doubling(0, kDoublings);
  // With even bytes, a size's chance goes as its inverse square.
  std::uniform_real_distribution<double> inverse(std::exp2(-kDoublings), 1);
  for (size_t taken = 0; taken < bytes;) {
    const double scale = mix == Mix::kEvenCounts ? exp2(doubling(random)) : 1 / inverse(random);
    const auto size = static_cast<size_t>(kSmallest * scale);
    blocks.add(touched_block(size));
    taken += size;
  }
}

}  // namespace

size_t small_program() {
  std::map<int, std::string> lines;
  for (int i = 0; i < 1000; ++i) lines[i] = std::string(i % 200, 'x') + std::to_string(i);
  std::string text;
  for (const auto& [number, line] : lines) text += line;
  opaque(text.data());
  return peak();
}

size_t rest_after_mixed_heap(const MixedHeap& heap) {
  const auto work = [&](int thread) {
    const size_t share = heap.bytes / heap.threads;
    for (int cycle = 0; cycle < heap.cycles; ++cycle) {
      Blocks blocks(share / kSmallest);
      take_mixed(blocks, share, heap.mix, thread * heap.cycles + cycle);
      blocks.free_all(heap.order);
    }
  };
  heap.threads == 1 ? work(0) : work_and_park(heap.threads, true, work);
  return at_rest();
}

size_t rest_with_survivors(size_t bytes, size_t block_size, size_t one_in, Order order) {
  {
    Blocks blocks(bytes / block_size);
    blocks.take(bytes / block_size, block_size);
    for (size_t i = 0; i < blocks.size(); i += one_in) blocks[i] = nullptr;
    blocks.free_all(order);
  }
  return at_rest();
}

size_t rest_with_parked_threads(int threads, size_t bytes_per_size, size_t largest, bool at_once) {
  work_and_park(threads, at_once, [&](int) {
    Blocks blocks(bytes_per_size / kSmallest + 1);
    for (size_t size = kSmallest; size <= largest; size += std::max(kSmallest, size / 16)) {
      blocks.take((bytes_per_size + size - 1) / size, size);
      blocks.free_all(Order::kRandom);
    }
  });
  return at_rest();
}

size_t rest_with_barely_touched(size_t stacks, size_t stack_size, size_t table_size,
                                bool huge_pages_always) {
  constexpr size_t kUsedStack = 8 * kKiB;
  constexpr size_t kTableStride = 256 * kKiB;
  Blocks blocks(stacks);
  const auto use_stack = [&](void* stack) {
    CHECK(stack != nullptr);
    fill(static_cast<char*>(stack) + stack_size - kUsedStack, kUsedStack, 0);
  };
  for (size_t i = 0; i < stacks; ++i) {
    blocks.add(malloc(stack_size));
    if (!huge_pages_always) use_stack(blocks[i]);
  }
  auto* table = static_cast<char*>(calloc(table_size, 1));
  CHECK(table != nullptr);
  if (huge_pages_always) {
    imitate_huge_pages_always();
    for (void* stack : blocks) use_stack(stack);
  }
  for (size_t i = 0; i < table_size; i += kTableStride) opaque(table)[i] = 1;
  return at_rest();
}

size_t peak_of_sizes_in_turn(size_t bytes, const std::vector<size_t>& sizes, Order order) {
  for (size_t size : sizes) {
    Blocks blocks(bytes / size);
    blocks.take(bytes / size, size);
    blocks.free_all(order);
  }
  return peak();
}

size_t peak_of_handover(size_t bytes, size_t block_size, int takers, Order order) {
  const size_t count = bytes / block_size;
  Blocks blocks(count);
  blocks.take(count, block_size);
  work_and_park(takers, false, [&](int) {
    blocks.free_all(order);
    blocks.take(count, block_size);
  });
  return peak();
}

size_t after_trim(int threads, Trimmer trimmer) {
  constexpr size_t kBytes = 200 * kMiB;
  constexpr size_t kPins = 64;
  // Several cycles, since an allocator may keep more once it has seen memory wanted again.
  work_and_park(threads, true, [&](int thread) {
    for (int cycle = 0; cycle < 4; ++cycle) {
      Blocks blocks(kBytes / kSmallest);
      take_mixed(blocks, kBytes / threads, Mix::kEvenCounts, thread);
      for (size_t pin = 0; pin < kPins / 4 / threads; ++pin) touched_block(kSmallest);
      blocks.free_all(Order::kRandom);
    }
  });
  const auto trim = [] { malloc_trim(0); };
  trimmer == Trimmer::kMainThread ? trim() : run_on_thread(trim);
  return resident_bytes();
}

size_t growth_of_long_run(size_t bytes, int phases) {
  constexpr size_t kPhaseSizes[] = {64, 3000, 208, 100000, 700, 20000, kMiB};
  constexpr int kPhaseThreads[] = {1, 8, 2, 16, 4};
  constexpr int kShares = 16;
  constexpr size_t kSurvivorsPerShare = 8;
  std::deque<Blocks> shares;
  for (int i = 0; i < kShares; ++i) shares.emplace_back(bytes / kShares / kSmallest);
  // Each size meets each thread count once before anything is counted. A single phase's figure
  // depends on how its threads happened to interleave, so the halves are compared by their means.
  constexpr int kWarmUp = std::size(kPhaseSizes) * std::size(kPhaseThreads);
  size_t sums[2] = {};
  for (int phase = 0; phase < kWarmUp + phases; ++phase) {
    const size_t size = kPhaseSizes[phase % std::size(kPhaseSizes)];
    const int thread_count = kPhaseThreads[phase % std::size(kPhaseThreads)];
    const auto replace = [&](Blocks& share) {
      // A few blocks outlive their phase, and pin whatever the allocator put them in.
      void* survivors[kSurvivorsPerShare] = {};
      share.arrange(Order::kRandom);
      const size_t kept = std::min(kSurvivorsPerShare, share.size() / 64);
      std::swap_ranges(survivors, survivors + kept, share.begin());
      share.free_all();
      share.take(bytes / kShares / size, size);
      for (size_t i = 0; i < kept; ++i) share.add(survivors[i]);
    };
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) {
      threads.emplace_back([&, thread] {
        for (int share = thread; share < kShares; share += thread_count) replace(shares[share]);
      });
    }
    for (std::thread& thread : threads) thread.join();
    if (phase >= kWarmUp) sums[phase - kWarmUp >= phases / 2 ? 1 : 0] += resident_bytes();
  }
  return (sums[1] - std::min(sums[0], sums[1])) / (phases / 2);
}

}  // namespace blackbox
