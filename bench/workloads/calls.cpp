// One thread calling the C functions in the patterns that programs do.
#include "workload.h"

namespace nanozone::bench {
namespace {

void pairs(State& state, Band band) {
  const auto sizes = Random().sizes(4096, band);
  measure(state, sizes.size(), [&] {
    for (const uint32_t size : sizes) std::free(take(size));
  });
}

enum class Order { kOldestFirst, kNewestFirst, kRandom };

void bursts(State& state, size_t count, Band band, Order order) {
  const auto sizes = Random().sizes(count, band);
  const auto shuffled = Random(2).permutation(count);
  std::vector<void*> blocks(count);
  measure(state, count, [&] {
    std::transform(sizes.begin(), sizes.end(), blocks.begin(), take);
    if (order == Order::kOldestFirst) {
      free_all(blocks);
    } else if (order == Order::kRandom) {
      for (const uint32_t index : shuffled) std::free(blocks[index]);
    } else {
      std::for_each(blocks.rbegin(), blocks.rend(), std::free);
    }
  });
}

// Writes to every page, so that clearing left to the kernel is paid for as well.
void* take_cleared(size_t size) {
  char* block = static_cast<char*>(std::calloc(1, size));
  for (size_t offset = 0; offset < size; offset += 4 * kKiB) use(block + offset);
  return block;
}

// As std::vector<char>(size) does.
void* take_and_clear(size_t size) { return fill(std::malloc(size), 0, size, 0); }

void* take_aligned(size_t size) { return use(std::aligned_alloc(64, (size + 63) / 64 * 64)); }

// As a reader does that cannot know how much will come.
void* take_and_trim(size_t size) {
  return std::realloc(fill(std::malloc(64 * kKiB), 0, size), size);
}

// Buffers that grow in random turns, each new part written, and start over at their final size.
template <typename Growth>
void grow(State& state, size_t buffer_count, size_t step_count, Band final_sizes, Growth growth) {
  struct Step {
    uint32_t buffer;
    uint32_t old_size;
    uint32_t new_size;  // 0 frees the buffer
  };
  Random random;
  auto limits = random.sizes(buffer_count, final_sizes);
  std::vector<uint32_t> sizes(buffer_count);
  std::vector<Step> steps(step_count);
  for (Step& step : steps) {
    const auto buffer = static_cast<uint32_t>(random.below(buffer_count));
    const bool finished = sizes[buffer] >= limits[buffer];
    step = {buffer, sizes[buffer], finished ? 0 : growth(sizes[buffer], random)};
    sizes[buffer] = step.new_size;
    if (finished) limits[buffer] = random.size(final_sizes);
  }
  std::vector<void*> buffers(buffer_count);
  measure(state, step_count, [&] {
    for (const Step step : steps) {
      void*& buffer = buffers[step.buffer];
      if (step.new_size == 0) {
        std::free(std::exchange(buffer, nullptr));
      } else {
        buffer = fill(std::realloc(buffer, step.new_size), step.old_size, step.new_size);
      }
    }
    for (void*& buffer : buffers) std::free(std::exchange(buffer, nullptr));
  });
}

uint32_t append(uint32_t size, Random& random) { return size + random.size({8, 64}); }
uint32_t by_half(uint32_t size, Random&) { return size + size / 2 + 16; }

}  // namespace

void add_call_workloads() {
  add("speed/pairs/64", 400, [](State& s) { pairs(s, {64, 64}); });
  add("speed/pairs/8-256", 400, [](State& s) { pairs(s, kTiny); });

  add("speed/pairs/2M", 40, [](State& s) { pairs(s, {2 * kMiB, 2 * kMiB}); });

  add("speed/bursts/8-256", 100, [](State& s) { bursts(s, 5000, kTiny, Order::kNewestFirst); });
  add("speed/bursts/8-256-long", 3,
      [](State& s) { bursts(s, 200000, kTiny, Order::kOldestFirst); });
  add("speed/bursts/8-256-shuffled", 3, [](State& s) { bursts(s, 100000, kTiny, Order::kRandom); });
  add("speed/bursts/8-256-shuffled-long", 1,
      [](State& s) { bursts(s, 500000, kTiny, Order::kRandom); });
  add("speed/bursts/4K-32K", 20, [](State& s) { bursts(s, 1000, kMiddle, Order::kRandom); });
  add("speed/bursts/257-4K", 40, [](State& s) { bursts(s, 2000, kSmall, Order::kOldestFirst); });

  add("speed/churn/8-256", 16, [](State& s) { churn(s, 4096, 65536, kTiny); });
  add("speed/churn/257-4K", 16, [](State& s) { churn(s, 2048, 32768, kSmall); });
  add("speed/churn/4K-32K", 12, [](State& s) { churn(s, 512, 16384, kMiddle); });
  add("speed/churn/32K-1M", 8, [](State& s) { churn(s, 64, 4096, kLarge); });

  add("speed/churn/aligned", 8, [](State& s) {
    churn<take_aligned>(s, 2048, 32768, {64, 8 * kKiB});
  });

  add("speed/calloc/8-1K", 16, [](State& s) { churn<take_cleared>(s, 1024, 32768, {8, kKiB}); });
  add("speed/calloc/1K-1M", 4, [](State& s) { churn<take_cleared>(s, 32, 512, {kKiB, kMiB}); });

  add("speed/realloc/append", 8, [](State& s) { grow(s, 64, 32768, {64, 16 * kKiB}, append); });
  add("speed/realloc/by-half", 2, [](State& s) {
    grow(s, 4, 1024, {4 * kKiB, 8 * kMiB}, by_half);
  });

  add("speed/realloc/trim", 4, [](State& s) {
    churn<take_and_trim>(s, 256, 4096, {64, 48 * kKiB});
  });

  add("speed/buffers/128K-2M", 4, [](State& s) {
    churn<take_filled>(s, 8, 64, {128 * kKiB, 2 * kMiB});
  });
  add("speed/buffers/2M-32M", 2, [](State& s) {
    churn<take_filled>(s, 2, 8, {2 * kMiB, 32 * kMiB});
  });
  add("speed/buffers/32M-128M", 1, [](State& s) {
    churn<take_filled>(s, 2, 4, {32 * kMiB, 128 * kMiB});
  });
  add("speed/buffers/cleared", 1, [](State& s) {
    churn<take_and_clear>(s, 12, 48, {kMiB, 16 * kMiB});
  });
}

}  // namespace nanozone::bench
