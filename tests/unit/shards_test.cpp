#include <sys/syscall.h>

#include "harness/isolation.h"
#include "pages/metadata.h"
#include "pages/page_heap.h"
#include "pages/page_map.h"
#include "pages/window.h"
#include "support/shard.h"

namespace whitebox {
namespace {

using namespace nz;

void allow_shards(size_t count) {
  window::place();
  shard::set_limit(count);
}

Range take(size_t bytes) { return {page_heap::allocate({bytes, os::page_size()}).start, bytes}; }

TEST_CASE("a shard is crowded only if threads that allocate often wait for each other", "[pages]") {
  const auto moves = [](size_t thread_count, size_t calls_per_wait) {
    const char threads[2] = {};
    shard::Crowding crowding;
    size_t count = 0;
    for (size_t call = 0; call < 10000; ++call) {
      count += crowding.note_allocation(&threads[call % thread_count], call % calls_per_wait == 0);
    }
    return count;
  };
  REQUIRE(moves(2, 4) != 0);
  REQUIRE(moves(2, 50) == 0);
  REQUIRE(moves(1, 1) == 0);
}

ISOLATED_CASE("threads move through the shards in turn, up to the limit", "[pages]") {
  allow_shards(3);
  REQUIRE(shard::count() == 1);
  for (const size_t expected : {1, 2, 0, 1}) {
    shard::move_on();
    REQUIRE(page_map::shard_at(take(64 * KiB).start) == expected);
  }
  REQUIRE(shard::count() == 3);
  REQUIRE(page_heap::statistics().used == 256 * KiB);
}

ISOLATED_CASE("pages go back to their own shard, and never merge with another's", "[pages]") {
  allow_shards(2);
  const Range first = take(kChunkSize);
  shard::move_on();
  const Range second = take(kChunkSize);
  REQUIRE(second.start == first.end());
  page_heap::free(second);
  REQUIRE_FALSE(page_heap::allocate_at(second, page_heap::Density::kSparse));
  page_heap::free(first);
  REQUIRE(take(kChunkSize).start == second.start);
  shard::move_on();
  REQUIRE(take(kChunkSize).start == first.start);
}

ISOLATED_CASE("at a limit, a thread takes pages from any shard", "[pages]") {
  allow_shards(2);
  const Range first = take(MiB);
  shard::move_on();
  fake_kernel::refuse(SYS_mmap);
  REQUIRE(take(MiB).start == first.end());
}

ISOLATED_CASE("a record goes back to the pool of its own shard", "[pages]") {
  allow_shards(2);
  void* record = metadata::allocate(100);
  shard::move_on();
  metadata::free(record, 100);
  REQUIRE(metadata::allocate(100) != record);
  shard::move_on();
  REQUIRE(metadata::allocate(100) == record);
}

}  // namespace
}  // namespace whitebox
