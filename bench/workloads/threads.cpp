// Workloads of several threads. All are timed by the wall clock.
#include <array>
#include <atomic>
#include <barrier>
#include <thread>

#include "workload.h"

namespace nanozone::bench {
namespace {

// Threads that outlive the passes, so that starting them is not timed.
class Team {
 public:
  Team(size_t size, const std::function<void(size_t member)>& work)
      : gate_(static_cast<ptrdiff_t>(size + 1)) {
    for (size_t member = 0; member < size; ++member) {
      threads_.emplace_back([this, member, work] {
        for (gate_.arrive_and_wait(); !finished_; gate_.arrive_and_wait()) {
          work(member);
          gate_.arrive_and_wait();
        }
      });
    }
  }

  ~Team() {
    finished_ = true;
    gate_.arrive_and_wait();
  }

  void run_pass() {
    gate_.arrive_and_wait();
    gate_.arrive_and_wait();
  }

 private:
  std::barrier<> gate_;
  bool finished_ = false;
  std::vector<std::jthread> threads_;
};

// One thread allocates and another frees. Blocks cross in parcels to keep the queue's cost small.
void handoff(State& state, size_t parcel_count, Band band) {
  constexpr size_t kParcelSize = 256;
  struct alignas(128) Parcel {
    std::array<void*, kParcelSize> blocks;
    std::atomic<bool> full;
  };
  std::array<Parcel, 16> ring{};
  const auto sizes = Random().sizes(kParcelSize * ring.size(), band);
  Team team(2, [&](size_t member) {
    const bool producer = member == 0;
    for (size_t sent = 0; sent < parcel_count; ++sent) {
      Parcel& parcel = ring[sent % ring.size()];
      while (parcel.full.load(std::memory_order_acquire) == producer) std::this_thread::yield();
      if (producer) {
        const uint32_t* size = &sizes[sent % ring.size() * kParcelSize];
        for (void*& block : parcel.blocks) block = take(*size++);
      } else {
        for (void* block : parcel.blocks) {
          benchmark::DoNotOptimize(*static_cast<const char*>(block));
          std::free(block);
        }
      }
      parcel.full.store(producer, std::memory_order_release);
    }
  });
  measure(state, parcel_count * kParcelSize, [&] { team.run_pass(); });
}

// A thread for each task, two at a time. A task leaves a few results, which outlive it.
void short_threads(State& state) {
  constexpr size_t kTasks = 16;
  constexpr size_t kResults = 16;
  const Churn churn(256, 4096, {8, 4 * kKiB});
  const auto task = [&](std::vector<void*>& results) {
    results = churn.populate();
    churn.run(results);
    std::for_each(results.begin() + kResults, results.end(), std::free);
    results.resize(kResults);
  };
  measure(state, kTasks * churn.steps(), [&] {
    std::array<std::vector<void*>, kTasks> results;
    for (size_t i = 0; i < kTasks; i += 2) {
      const std::jthread first(task, std::ref(results[i]));
      const std::jthread second(task, std::ref(results[i + 1]));
    }
    std::for_each(results.begin(), results.end(), free_all);
  });
}

// Each thread churns a set of blocks. With `migrate`, the sets move to the next thread after every
// pass, as a server's connections do.
void crowd(State& state, size_t threads, size_t steps_each, Band band, bool migrate) {
  const Churn churn(512, steps_each, band);
  std::vector<std::vector<void*>> sets(threads);
  Team team(threads, [&](size_t member) {
    if (sets[member].empty()) sets[member] = churn.populate();
    churn.run(sets[member]);
  });
  measure(state, threads * steps_each, [&] {
    team.run_pass();
    if (migrate) std::rotate(sets.begin(), sets.begin() + 1, sets.end());
  });
  std::for_each(sets.begin(), sets.end(), free_all);
}

// One thread works while a pool of others waits.
void among_idle_threads(State& state, Band band) {
  Team idle(200, [](size_t /*member*/) { std::free(take(64)); });
  idle.run_pass();
  churn(state, 512, 16384, band);
}

// A thread on each core builds a few MiB and drops them, as for one large request after another.
void swings(State& state, size_t count, Band band) {
  constexpr size_t kSwings = 4;
  const size_t threads = std::thread::hardware_concurrency();
  const auto sizes = Random().sizes(count, band);
  std::vector<std::vector<void*>> sets(threads, std::vector<void*>(count));
  Team team(threads, [&](size_t member) {
    for (size_t swing = 0; swing < kSwings; ++swing) {
      std::transform(sizes.begin(), sizes.end(), sets[member].begin(), take);
      free_all(sets[member]);
    }
  });
  measure(state, threads * kSwings * count, [&] { team.run_pass(); });
}

}  // namespace

void add_thread_workloads() {
  const size_t many = std::max(64U, 8 * std::thread::hardware_concurrency());
  add("speed/handoff/8-256", 2, [](State& s) { handoff(s, 1024, kTiny); });
  add("speed/handoff/257-4K", 2, [](State& s) { handoff(s, 256, kSmall); });
  add("speed/handoff/4K-32K", 2, [](State& s) { handoff(s, 128, kMiddle); });
  add("speed/handoff/32K-128K", 2, [](State& s) { handoff(s, 32, {32 * kKiB, 128 * kKiB}); });
  add("speed/short-threads/8-4K", 6, short_threads);
  add("speed/crowd/private", 3, [=](State& s) { crowd(s, many, 8192, {8, kKiB}, false); });
  add("speed/crowd/migrating", 3, [=](State& s) { crowd(s, many, 8192, {8, kKiB}, true); });
  add("speed/crowd/mostly-idle", 12, [](State& s) { among_idle_threads(s, {kKiB, 128 * kKiB}); });
  add("speed/swings/8-32K", 6, [](State& s) { swings(s, 4000, {8, 32 * kKiB}); });
  add("speed/swings/1M-4M", 100, [](State& s) { swings(s, 8, {kMiB, 4 * kMiB}); });
  for (size_t threads = 1; threads <= 256; threads *= 2) {
    add("scaling/threads/" + std::to_string(threads),
        static_cast<int>(std::max<size_t>(64 / threads, 1)), [=](State& s) {
          crowd(s, threads, 32768, {8, kKiB}, false);
        });
  }
}

}  // namespace nanozone::bench
