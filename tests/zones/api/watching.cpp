// Caps, and the options that change what a call does.
#include "support.h"

using namespace blackbox;

namespace {

constexpr size_t kCap = 8 * kMiB;

// `capped` is the zone itself, or null for the process.
void fill_to_the_cap(malloc_zone_t* zone, malloc_zone_t* capped) {
  for (const size_t size : kSizes) {
    Blocks blocks(kCap / 16);
    std::atomic<bool> full = false;
    std::thread freer([&] {
      full.wait(false);
      blocks.free_all();
    });
    errno = 0;
    while (void* block = malloc_zone_malloc(zone, size)) blocks.add(block);
    const size_t in_use = statistics(capped).in_use;
    CHECK(errno == ENOMEM && in_use <= kCap && in_use + malloc_size(blocks[0]) > kCap);
    void* batch[4];
    CHECK(malloc_zone_batch_malloc(zone, size, batch, 4) == 0);
    CHECK(!malloc_zone_calloc(zone, size, 1) && !malloc_zone_memalign(zone, 64, size));
    free(blocks[0]);
    CHECK((blocks[0] = malloc_zone_malloc(zone, size)) != nullptr);
    full = true;
    full.notify_one();
    freer.join();
  }
}

void process_cap() {
  run_with("MallocLimit", "8 MiB");
  fill_to_the_cap(malloc_default_zone(), nullptr);
  malloc_zone_t* zone = new_zone();
  fill_to_the_cap(zone, nullptr);
  CHECK(malloc_zone_malloc(zone, 6 * kMiB) != nullptr && malloc(6 * kMiB) == nullptr);
  malloc_destroy_zone(zone);
  CHECK(malloc(6 * kMiB) != nullptr);
}

void cap_set_later(bool on_zone) {
  malloc_zone_t* zone = on_zone ? new_zone() : malloc_default_zone();
  malloc_zone_t* capped = on_zone ? zone : nullptr;
  for (int i = 0; i < 1000; ++i) CHECK(malloc_zone_malloc(zone, 1000) != nullptr);
  CHECK(nanozone_set_limit(capped, kCap) == 0);
  fill_to_the_cap(zone, capped);
  CHECK((malloc(2 * kCap) != nullptr) == on_zone);
  CHECK(nanozone_set_limit(capped, 0) == 0 && malloc_zone_malloc(zone, 2 * kCap) != nullptr);
}

void cap_under_contention() {
  static malloc_zone_t* zone = new_zone();
  nanozone_set_limit(zone, kCap);
  const auto work = [] {
    void* blocks[20] = {};
    for (int round = 0; round < 200; ++round) {
      for (size_t i = 0; i < std::size(blocks); ++i) {
        const size_t size = kSizes[(i + round * 7) % std::size(kSizes)];
        if (void* moved = malloc_zone_realloc(zone, blocks[i], size)) blocks[i] = moved;
      }
    }
    malloc_zone_batch_free(zone, blocks, std::size(blocks));
  };
  { const std::jthread threads[] = {std::jthread(work), std::jthread(work), std::jthread(work)}; }
  CHECK(malloc_zone_malloc(zone, kCap) != nullptr && malloc_zone_malloc(zone, 1) == nullptr);
}

// Only the result has to fit, even if the block moves.
void realloc_at_the_cap() {
  for (const size_t cap : {4 * kKiB, kMiB, 64 * kMiB}) {
    malloc_zone_t* zone = new_zone();
    nanozone_set_limit(zone, cap);
    void* block = malloc_zone_malloc(zone, cap / 4 * 3);
    fill(block, 64, 3);
    CHECK((block = realloc(block, cap)) != nullptr);
    errno = 0;
    CHECK(realloc(opaque(block), cap + 1) == nullptr && errno == ENOMEM);
    CHECK((block = realloc(block, 64)) != nullptr && is_filled(block, 64, 3));
    CHECK(malloc_zone_malloc(zone, cap / 2) != nullptr);
  }
}

void without_nano() {
  run_with("MallocNanoZone", "0");
  CHECK(nanozone_owner(malloc(16)) == NANOZONE_OWNER_HELPER);
  exercise_heap();
}

// A freed block's first 16 bytes hold its link.
void fills_freed_blocks(unsigned char byte) {
  for (const size_t size : {48, 5000, 70000}) {
    for (malloc_zone_t* zone : {malloc_default_zone(), new_zone()}) {
      void* block = memset(malloc_zone_malloc(zone, size), 1, size);
      zone == malloc_default_zone() ? free(block) : malloc_destroy_zone(zone);
      CHECK(holds_only(block, 16, size, byte) || holds_only(block, 16, size, 0));
    }
  }
  void* block = memset(malloc(48), 1, 48);
  free(opaque(block));
  CHECK(holds_only(block, 16, 48, byte));
  exercise_heap();
}

void scribble() {
  run_with("MallocScribble", "yes");
  for (const size_t size : kSizes) {
    CHECK(holds_only(realloc(malloc(size), 2 * size), 0, 2 * size, 0xaa));
    CHECK(is_zero(calloc(size, 1), size));
  }
  fills_freed_blocks(0x55);
}

void zero_on_free() {
  run_with("MallocZeroOnFree", "ON");
  fills_freed_blocks(0);
}

bool is_readable(const void* address) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  const bool readable = write(ends[1], address, 1) == 1;
  for (const int end : ends) close(end);
  return readable;
}

void guard_edges() {
  run_with("MallocGuardEdges", "1");
  for (void* block : {malloc(64 * kKiB), aligned_alloc(kMiB, kMiB), realloc(malloc(kMiB), 3 * kMiB),
                      malloc_zone_calloc(new_zone(), kHugeSize, 1)}) {
    const char* start = static_cast<char*>(block);
    const char* end = start + malloc_size(block);
    CHECK(!is_readable(start - 1) && is_readable(start) && is_readable(end - 1) &&
          !is_readable(end));
  }
  exercise_heap();
}

void space_efficient() {
  run_with("MallocSpaceEfficient", "1");
  Blocks blocks(100000);
  blocks.take(100000, 500);
  blocks.free_all();
  CHECK_AT_MOST(statistics().resident, 4 * kMiB);
  exercise_heap();
}

void all_at_once() {
  restart_after([] {
    for (const char* name :
         {"MallocScribble", "MallocGuardEdges", "MallocStackLogging", "MallocCheckHeapStart"}) {
      setenv(name, "1", 1);
    }
    setenv("MallocLimit", "1G", 1);
  });
  const Background busy(touch_each_band);
  for (int round = 0; round < 5; ++round) run_in_child([] { exercise_heap(256 * kKiB); });
}

const Cases kWatching("watching", {
                                      {"process-cap", process_cap},
                                      {"process-cap-set-later", [] { cap_set_later(false); }},
                                      {"zone-cap", [] { cap_set_later(true); }},
                                      {"cap-under-contention", cap_under_contention},
                                      {"realloc-at-the-cap", realloc_at_the_cap},
                                      {"without-nano", without_nano},
                                      {"scribble", scribble},
                                      {"zero-on-free", zero_on_free},
                                      {"guard-edges", guard_edges},
                                      {"space-efficient", space_efficient},
                                      {"all-at-once", all_at_once},
                                  });

}  // namespace
