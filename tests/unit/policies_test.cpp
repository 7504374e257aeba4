// What the caches learn from a program's swings.
#include <optional>

#include "harness/isolation.h"
#include "pages/page_heap.h"
#include "pages/window.h"
#include "slabs/heap.h"
#include "slabs/thread_cache.h"

namespace whitebox {
namespace {

using namespace nz;

constexpr size_t kManyThreads = 8;

// Two threads' caches on magazines of their own, driven from one thread.
struct Handoff {
  Handoff() {
    window::place();
    free_mark::choose_key();
    Heap::choose_magazine_count(2);
    producer.emplace(*heap.magazine_for(0));
    consumer.emplace(*heap.magazine_for(1));
  }

  // Returns how many runs the producer had to create.
  size_t pass_runs(size_t count, SizeClass size_class) {
    const RunRequest request{.size = class_size(size_class), .size_class = size_class};
    size_t created = 0;
    std::vector<Run*> runs(count);
    for (Run*& run : runs) {
      run = producer->pop_run(request);
      created += run == nullptr;
      if (run == nullptr) run = producer->magazine().create_run(request);
      run->hand_out(request.size);
      run->observe_fill();
    }
    for (Run* run : runs) consumer->push_run(run);
    return created;
  }

  // Returns the bytes that waited in the producer's shared lists afterwards.
  size_t pass_scattered_blocks(size_t count, SizeClass size_class) {
    std::vector<void*> blocks(count);
    for (void*& block : blocks) block = producer->pop(size_class);
    for (size_t i = 0; i < count; ++i) consumer->push(size_class, blocks[i * 997 % count]);
    return producer->magazine().shared_count(size_class) * class_size(size_class);
  }

  Heap heap{Heap::Role::kDefault};
  std::optional<ThreadCache> producer;
  std::optional<ThreadCache> consumer;
};

ISOLATED_CASE("runs go back to their producer, within a bound, until a trim", "[slabs]") {
  Handoff handoff;
  const SizeClass size_class = helper_class(64 * KiB);
  size_t created = 0;
  for (int round = 0; round < 100; ++round) created += handoff.pass_runs(300, size_class);
  // The first swings, and what the consumer gathers into a chain.
  REQUIRE(created < 5 * 300);
  handoff.pass_runs(4000, size_class);
  REQUIRE(page_heap::statistics().used < 100 * MiB);
  handoff.producer->flush();
  handoff.consumer->flush();
  handoff.heap.trim(Heap::Magazines::kAll);
  REQUIRE(page_heap::statistics().used == 0);
}

ISOLATED_CASE("a thread takes no more of a chain of runs than its own budget", "[slabs]") {
  Handoff handoff;
  const SizeClass size_class = helper_class(64 * KiB);
  for (int round = 0; round < 20; ++round) handoff.pass_runs(300, size_class);
  Magazine& magazine = handoff.producer->magazine();
  const size_t before = magazine.shared_count(size_class);
  RunCache newcomer;
  newcomer.refill(size_class, magazine, 128 * KiB);
  REQUIRE(magazine.shared_count(size_class) == before - 2);
  REQUIRE((newcomer.try_pop(size_class) && newcomer.try_pop(size_class)));
  REQUIRE(newcomer.try_pop(size_class) == nullptr);
}

ISOLATED_CASE("one large handoff of runs leaves few behind", "[slabs]") {
  Handoff handoff;
  handoff.pass_runs(2000, helper_class(64 * KiB));
  REQUIRE(handoff.producer->magazine().shared_count(helper_class(64 * KiB)) * 64 * KiB <= 4 * MiB);
  REQUIRE(page_heap::statistics().used <= 5 * MiB);
}

ISOLATED_CASE("a producer's lists hold its swing after a few, and not after one", "[slabs]") {
  Handoff handoff;
  const SizeClass size_class = helper_class(8 * KiB);
  REQUIRE(handoff.pass_scattered_blocks(4096, size_class) == 0);
  handoff.pass_scattered_blocks(4096, size_class);
  REQUIRE(handoff.pass_scattered_blocks(4096, size_class) > 30 * MiB);
}

TEST_CASE("a thread that frees dozens of runs and takes none mostly frees", "[slabs]") {
  CachePolicy policy;
  for (int round = 0; round < 100; ++round) {
    policy.note_trip_to_page_heap();
    policy.note_return({.runs = 1});
  }
  REQUIRE(policy.mode() == CachePolicy::Mode::kBalanced);
  policy.note_return({.runs = 40});
  REQUIRE(policy.mode() == CachePolicy::Mode::kShedding);
  for (int run = 0; run < 16; ++run) policy.note_trip_to_page_heap();
  REQUIRE(policy.mode() == CachePolicy::Mode::kBalanced);
}

TEST_CASE("thinning waits longer only once slabs have emptied anyway and are wanted", "[slabs]") {
  ThinningPolicy policy;
  policy.note_returned(30 * MiB);
  REQUIRE(policy.is_due(kManyThreads));
  policy.note_emptied(policy.clock(), 20 * MiB);
  REQUIRE(policy.is_due(kManyThreads));
  policy.note_taken(30 * MiB);
  policy.note_returned(30 * MiB);
  REQUIRE_FALSE(policy.is_due(kManyThreads));
  policy.note_returned(34 * MiB);
  REQUIRE(policy.is_due(kManyThreads));
}

TEST_CASE("a slab that was thinned long before it emptied is no regret", "[slabs]") {
  ThinningPolicy policy;
  const uint16_t thinned_at = policy.clock();
  policy.note_taken(30 * MiB);
  policy.note_emptied(thinned_at, 20 * MiB);
  policy.note_taken(30 * MiB);
  policy.note_returned(30 * MiB);
  REQUIRE(policy.is_due(kManyThreads));
}

}  // namespace
}  // namespace whitebox
