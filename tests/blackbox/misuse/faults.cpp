// Each misuse, in each band of sizes, must abort with its report before a block is handed out
// twice.
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <latch>
#include <set>
#include <thread>
#include <utility>

#include "harness/blocks.h"
#include "harness/burst.h"
#include "harness/cases.h"
#include "helpers/deepbind_plugin.h"

namespace blackbox {
namespace {

using Faults = std::vector<std::string>;

constexpr size_t kLargestListed = 32 * kKiB;
constexpr size_t kHeapBytes = 16 * kMiB;

size_t many(size_t size) { return std::max<size_t>(kHeapBytes / size, 6); }

// Blocks of one size with a victim in their middle. While its neighbours live, a small victim's
// memory cannot go back to the page heap.
class Crowd {
 public:
  explicit Crowd(size_t size) : size_(size), blocks_(many(size)), taken_(4 * many(size)) {
    for (size_t i = 0; i < many(size); ++i) blocks_.add(malloc(size));
    victim_ = std::exchange(blocks_[blocks_.size() / 4 * 2], nullptr);
    expect_fault_at(victim_);
  }

  void* victim() const { return opaque(victim_); }
  void free_victim() const { free(victim()); }

  void free_every_other(size_t most = SIZE_MAX) const {
    for (size_t i = 0; i < blocks_.size() && i / 2 < most; i += 2) {
      free(std::exchange(blocks_[i], nullptr));
    }
  }
  void free_all() { blocks_.free_all(Order::kRandom); }

  // The allocator may find a fault only when it next comes to the block. Every block that it gives
  // is stamped with its place in the list, which shows one that it gives twice.
  void take_until_stopped() {
    for (size_t i = 0; i < 4 * many(size_); ++i) {
      auto* block = static_cast<size_t*>(opaque(malloc(size_)));
      CHECK(is_aligned(block, 16));
      if (*block < i && taken_[*block] == block) fail("%p was handed out twice", taken_[*block]);
      if (block == blocks_[1]) fail("a live block was handed out");
      taken_.add(block);
      *block = i;
    }
  }

  void* live_block() const { return blocks_[1]; }

 private:
  size_t size_;
  Blocks blocks_;
  Blocks taken_;
  void* victim_;
};

// The thread stays, and so does whatever its cache holds.
void on_parked_thread(const std::function<void()>& work) {
  std::latch done(1);
  std::thread([&] {
    work();
    done.count_down();
    while (true) pause();
  }).detach();
  done.wait();
}

// Starting a thread allocates, which could take the victim again, so the threads start first.
void in_turn_on_two_threads(const std::function<void()>& first,
                            const std::function<void()>& second) {
  std::latch first_done(1);
  std::thread other([&] {
    first_done.wait();
    second();
  });
  first();
  first_done.count_down();
  other.join();
}

// Where a freed block may be. Nobody takes it from a parked thread's cache.
enum class Place { kWithinReach, kParkedCache, kGivenBack };

// A way in which a block comes to be free.
struct History {
  const char* name;
  void (*free_victim)(Crowd&);
  Place place = Place::kWithinReach;
};

constexpr History kHistories[] = {
    {"at-once", [](Crowd& crowd) { crowd.free_victim(); }},
    {"after-other-frees",
     [](Crowd& crowd) {
       crowd.free_victim();
       crowd.free_every_other(10);
     }},
    {"long-after",
     [](Crowd& crowd) {
       crowd.free_victim();
       crowd.free_every_other();
     }},
    {"after-a-parked-thread-freed-it",
     [](Crowd& crowd) { on_parked_thread([&] { crowd.free_victim(); }); }, Place::kParkedCache},
    {"long-after-a-parked-thread-freed-it",
     [](Crowd& crowd) {
       on_parked_thread([&] {
         crowd.free_victim();
         crowd.free_every_other();
       });
     }},
    {"after-an-exited-thread-freed-it",
     [](Crowd& crowd) { std::thread([&] { crowd.free_victim(); }).join(); }},
    {"after-all-is-freed",
     [](Crowd& crowd) {
       crowd.free_victim();
       crowd.free_all();
     },
     Place::kGivenBack},
    {"after-malloc-trim",
     [](Crowd& crowd) {
       crowd.free_victim();
       crowd.free_all();
       malloc_trim(0);
     },
     Place::kGivenBack},
};

struct Overwrite {
  const char* name;
  void (*write)(uintptr_t* words, void* live_block);
};

constexpr Overwrite kOverwrites[] = {
    {"text", [](uintptr_t* words, void*) { words[0] = words[1] = 0x4141414141414141; }},
    {"zeros", [](uintptr_t* words, void*) { words[0] = words[1] = 0; }},
    {"live-pointer", [](uintptr_t* words, void* live) { words[0] = address_of(live); }},
    {"swapped", [](uintptr_t* words, void*) { std::swap(words[0], words[1]); }},
    // As a reader advances its position and lessens what remains.
    {"cursor-moved",
     [](uintptr_t* words, void*) {
       words[0] += 32;
       words[1] -= 32;
     }},
    {"first-word-one-bit", [](uintptr_t* words, void*) { words[0] ^= 64; }},
    {"second-word-one-bit", [](uintptr_t* words, void*) { words[1] ^= 1; }},
};

void add_misuse(const std::string& name, size_t size, const Faults& faults,
                const std::function<void(Crowd&)>& misuse) {
  const auto body = [=] {
    Crowd crowd(size);
    misuse(crowd);
    crowd.take_until_stopped();
  };
  add_case({name + "/" + std::to_string(size), body, faults});
}

void add_uses_of_a_freed_block(size_t size, const History& history) {
  const std::string when = history.name;
  // Once the memory has gone back, the block is no longer known to have been one.
  const bool is_listed = size <= kLargestListed && history.place != Place::kGivenBack;
  Faults of_free = {"double free"};
  Faults of_realloc = {"realloc of a freed block"};
  if (!is_listed) {
    of_free.emplace_back("invalid free");
    of_realloc.emplace_back("invalid realloc");
  }
  add_misuse("double-free/" + when, size, of_free, [&history](Crowd& crowd) {
    history.free_victim(crowd);
    crowd.free_victim();
  });
  add_misuse("realloc-freed/" + when, size, of_realloc, [&history, size](Crowd& crowd) {
    history.free_victim(crowd);
    opaque(realloc(crowd.victim(), size));
  });
  if (!is_listed || history.place == Place::kParkedCache) return;
  for (const Overwrite& overwrite : kOverwrites) {
    add_misuse("write-after-free/" + when + "/" + overwrite.name, size, {"write after free"},
               [&history, &overwrite](Crowd& crowd) {
                 history.free_victim(crowd);
                 overwrite.write(static_cast<uintptr_t*>(crowd.victim()), crowd.live_block());
               });
  }
}

void add_other_second_frees(size_t size) {
  Faults of_free = {"double free"};
  Faults of_realloc = {"realloc of a freed block"};
  if (size > kLargestListed) {
    of_free.emplace_back("invalid free");
    of_realloc.emplace_back("invalid realloc");
  }
  add_misuse("double-free/from-another-thread", size, of_free, [](Crowd& crowd) {
    in_turn_on_two_threads([&] { crowd.free_victim(); }, [&] { crowd.free_victim(); });
  });
  add_misuse("double-free/by-sized-delete", size, of_free, [size](Crowd& crowd) {
    operator delete(crowd.victim(), size);
    operator delete(crowd.victim(), size);
  });
  add_misuse("double-free/after-realloc-to-zero", size, of_free, [](Crowd& crowd) {
    opaque(realloc(crowd.victim(), opaque(size_t{0})));
    crowd.free_victim();
  });
  add_misuse("realloc-freed/to-grow", size, of_realloc, [size](Crowd& crowd) {
    crowd.free_victim();
    opaque(realloc(crowd.victim(), 3 * size));
  });
  // As a destructor that runs twice clears its object twice.
  if (size > kLargestListed) return;
  add_misuse("double-free/with-a-write-between", size, {"double free", "write after free"},
             [](Crowd& crowd) {
               crowd.free_victim();
               kOverwrites[1].write(static_cast<uintptr_t*>(crowd.victim()), nullptr);
               crowd.free_victim();
             });
}

void add_wild_pointer(const std::string& name, const std::function<void*()>& make) {
  const auto announced = [make] {
    void* pointer = opaque(make());
    expect_fault_at(pointer);
    return pointer;
  };
  add_case({"invalid-free/" + name, [=] { free(announced()); }, {"invalid free"}});
  add_case(
      {"invalid-realloc/" + name, [=] { opaque(realloc(announced(), 100)); }, {"invalid realloc"}});
}

void add_pointers_into_a_block(size_t size) {
  for (size_t offset : std::set<size_t>{1, 8, 16, size / 32 * 16, size - 16, 64 * kKiB}) {
    if (offset == 0 || offset >= size) continue;
    add_wild_pointer("offset-" + std::to_string(offset) + "/" + std::to_string(size),
                     [=] { return static_cast<char*>(opaque(calloc(1, size))) + offset; });
  }
}

// Memory that glibc's free would take for a block of 64 bytes.
void* dress_as_glibc_block(void* memory) {
  auto* words = static_cast<size_t*>(memory);
  words[1] = words[9] = 64 | 1;
  return words + 2;
}

void* own_mapping(int protection) {
  void* pages = mmap(nullptr, kMiB, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  return pages;
}

void add_foreign_pointers(const std::string& suffix, void (*set_up)(), void* stack_memory) {
  alignas(64) static char static_memory[256];
  const auto add = [&](const char* name, const std::function<void*()>& make) {
    add_wild_pointer(name + suffix, [=] { return set_up(), make(); });
  };
  add("stack", [=] { return dress_as_glibc_block(stack_memory); });
  add("static", [] { return dress_as_glibc_block(static_memory); });
  add("own-mapping", [] { return dress_as_glibc_block(own_mapping(PROT_READ | PROT_WRITE)); });
  add("unreadable", [] { return static_cast<char*>(own_mapping(PROT_NONE)) + 64 * kKiB + 16; });
  add("small-number", [] { return reinterpret_cast<void*>(16); });
  add("all-ones", [] { return reinterpret_cast<void*>(~uintptr_t{15}); });
}

void start_glibcs_heap() {
  const PluginCalls& plugin = open_deepbind_plugin();
  free(plugin.malloc(100));
}

// Crash reporters allocate in their handlers, and wait for other threads that do.
void allocate_while_aborting(Crowd& crowd) {
  signal(SIGABRT, [](int) {
    // NOLINTNEXTLINE(bugprone-signal-handler): what the case is about
    run_on_thread([] {
      burst_in_each_band();
      free(opaque(malloc(kHugeSize)));
    });
  });
  crowd.free_victim();
  crowd.free_victim();
}

// A report that went through stdio would wait for the stream, or be lost in its buffer.
void report_without_stdio(Crowd& crowd) {
  on_parked_thread([] { flockfile(stderr); });
  crowd.free_victim();
  crowd.free_victim();
}

}  // namespace
}  // namespace blackbox

int main(int argc, char** argv) {
  using namespace blackbox;
  for (size_t size : {size_t{16}, size_t{48}, size_t{256}, kKiB, 20 * kKiB, kLargestListed,
                      300 * kKiB, 4 * kMiB, kHugeSize}) {
    for (const History& history : kHistories) add_uses_of_a_freed_block(size, history);
    add_other_second_frees(size);
    add_pointers_into_a_block(size);
    const Faults either = {"double free", "invalid free"};
    add_misuse("report/holds-no-lock", size, either, allocate_while_aborting);
    add_misuse("report/needs-no-stdio", size, either, report_without_stdio);
  }
  alignas(64) char stack_memory[256] = {};
  add_foreign_pointers(
      "", [] {}, stack_memory);
  add_foreign_pointers("-beside-glibcs-heap", start_glibcs_heap, stack_memory);
  return run_cases(argc, argv);
}
