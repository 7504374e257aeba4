#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <latch>

#include "harness/background.h"
#include "harness/blocks.h"
#include "harness/burst.h"
#include "harness/cases.h"
#include "harness/entry_points.h"
#include "harness/loader.h"

namespace blackbox {
namespace {

constexpr int kForks = 100;

void use_every_lock() {
  burst_in_each_band();
  free(opaque(malloc(kHugeSize)));
  run_on_thread(touch_each_band);
  bytes_in_use();
  malloc_trim(0);
}

void fork_beside(void (*work)()) {
  const Background first(work);
  const Background second(work);
  for (int i = 0; i < kForks; ++i) run_in_child(use_every_lock);
}

void resize_huge_block() {
  void* block = malloc(kHugeSize);
  for (size_t size : {2 * kHugeSize, kHugeSize}) CHECK((block = realloc(block, size)) != nullptr);
  free(block);
}

void trim_and_count() {
  touch_each_band();
  malloc_trim(0);
  bytes_in_use();
}

// fork takes the lock on the list of streams after the handlers have run. Its holder may be waiting
// for a stream whose own holder is in malloc.
void beside_stdio() {
  static char text[256 * kKiB];
  memset(text, 'x', sizeof text);
  FILE* stream = fmemopen(text, sizeof text, "r");
  const Background reader([&] {
    char* line = nullptr;
    size_t capacity = 0;
    rewind(stream);
    CHECK(getline(&line, &capacity, stream) > 0);
    free(line);
    usleep(20);
  });
  const Background flusher([] {
    fflush(nullptr);
    usleep(20);
  });
  for (int i = 0; i < 3 * kForks; ++i) run_in_child(touch_each_band);
}

void from_several_threads() {
  const Background other([] { run_in_child(burst_in_each_band); });
  const Background busy(burst_in_each_band);
  for (int i = 0; i < kForks / 2; ++i) run_in_child([] { run_in_child(use_every_lock); });
}

Blocks* inherited = nullptr;
size_t inherited_size = 0;

void child_reuses_inherited_blocks() {
  for (size_t size : {size_t{48}, size_t{256}, 2 * kKiB, 100 * kKiB}) {
    Blocks blocks(48 * kMiB / size);
    blocks.take(48 * kMiB / size, size);
    inherited = &blocks;
    inherited_size = size;
    run_in_child([] {
      const size_t before = process_status("RssAnon") * kKiB;
      // Every other one, so that only reuse of the blocks themselves keeps the heap from growing.
      for (size_t i = 0; i < inherited->size(); i += 2) free((*inherited)[i]);
      for (size_t i = 0; i < inherited->size(); i += 2) touched_block(inherited_size);
      CHECK_AT_MOST(process_status("RssAnon") * kKiB, before + 6 * kMiB);
    });
    blocks.free_all();
    malloc_trim(0);
  }
}

// The threads that own these blocks, and their caches, are gone in the child.
void child_frees_other_threads_blocks() {
  static Blocks blocks(std::size(kSizes) * 8);
  std::latch taken(1);
  std::latch forked(1);
  std::thread owner([&] {
    burst_in_each_band();
    for (size_t size : kSizes) blocks.take(8, size);
    taken.count_down();
    forked.wait();
  });
  taken.wait();
  run_in_child([] {
    blocks.free_all();
    for (int i = 0; i < 8; ++i) {
      const Background thread([] { exercise_heap(64 * kKiB); });
      exercise_heap(64 * kKiB);
    }
  });
  forked.count_down();
  owner.join();
}

// The child's one thread must stay the owner of its cache, however many threads come after it.
void forking_thread_keeps_its_cache() {
  run_on_thread([] {
    burst_in_each_band();
    run_in_child([] {
      for (int i = 0; i < 30; ++i) {
        const Background thread([] { exercise_heap(32 * kKiB); });
        exercise_heap(32 * kKiB);
      }
    });
  });
}

const Cases kCases("fork",
                   {
                       {"beside-bursts", [] { fork_beside(burst_in_each_band); }},
                       {"beside-huge-blocks", [] { fork_beside(resize_huge_block); }},
                       {"beside-trim-and-statistics", [] { fork_beside(trim_and_count); }},
                       {"beside-new-threads",
                        [] { fork_beside([] { run_on_thread(touch_each_band); }); }},
                       {"beside-stdio", beside_stdio},
                       {"beside-replaced-new",
                        [] {
                          become({built_file("replaced-new"), "fork"});
                        }},
                       {"from-several-threads", from_several_threads},
                       {"earlier-handlers-allocate",
                        [] {
                          become({built_file("bare"), "handlers", "early"});
                        }},
                       {"later-handlers-allocate",
                        [] {
                          become({built_file("bare"), "handlers"});
                        }},
                       {"earlier-handler-waits-for-a-thread-in-malloc",
                        [] {
                          become({built_file("bare"), "locking-handlers", "early"});
                        }},
                       {"later-handler-waits-for-a-thread-in-malloc",
                        [] {
                          become({built_file("bare"), "locking-handlers"});
                        }},
                       {"child-reuses-inherited-blocks", child_reuses_inherited_blocks},
                       {"child-frees-other-threads-blocks", child_frees_other_threads_blocks},
                       {"forking-thread-keeps-its-cache", forking_thread_keeps_its_cache},
                   });

}  // namespace
}  // namespace blackbox
