// Zones that a program implements itself.
#include <mutex>

#include "support.h"

using namespace blackbox;

namespace {

// A zone of version 0 over static memory. The later callbacks must never be read.
struct Arena : malloc_zone_t {
  static constexpr size_t kSlot = 4096;

  Arena() : malloc_zone_t() {
    size = [](malloc_zone_t*, const void* pointer) {
      return address_of(pointer) - address_of(memory) < sizeof memory ? kSlot : 0;
    };
    malloc = valloc = [](malloc_zone_t*, size_t bytes) -> void* {
      return bytes <= kSlot ? memory[used++] : nullptr;
    };
    calloc = [](malloc_zone_t* zone, size_t count, size_t bytes) {
      return zone->malloc(zone, count * bytes);
    };
    realloc = [](malloc_zone_t*, void* block, size_t bytes) {
      return bytes <= kSlot ? block : nullptr;
    };
    free = [](malloc_zone_t*, void*) { ++freed; };
    destroy = [](malloc_zone_t*) { used = 0; };
    memalign = [](malloc_zone_t*, size_t, size_t) -> void* { fail("memalign"); };
    free_definite_size = [](malloc_zone_t*, void*, size_t) { fail("free_definite_size"); };
    pressure_relief = [](malloc_zone_t*, size_t) -> size_t { fail("pressure_relief"); };
    claimed_address = [](malloc_zone_t*, void*) -> boolean_t { fail("claimed_address"); };
    malloc_zone_register(this);
  }

  alignas(kSlot) static inline char memory[64][kSlot];
  static inline size_t used = 0;
  static inline size_t freed = 0;
};

// Counts the calls that it passes on, under a lock of its own.
struct Wrapper : malloc_zone_t {
  explicit Wrapper(malloc_zone_t* wrapped) : malloc_zone_t() {
    inner = wrapped;
    version = 10;
    size = [](malloc_zone_t*, const void* block) { return inner->size(inner, block); };
    malloc = counted<&malloc_zone_t::malloc>;
    calloc = counted<&malloc_zone_t::calloc>;
    valloc = counted<&malloc_zone_t::valloc>;
    realloc = counted<&malloc_zone_t::realloc>;
    memalign = counted<&malloc_zone_t::memalign>;
    free = counted<&malloc_zone_t::free>;
    table.force_lock = [](malloc_zone_t*) {
      mutex.lock();
      inner->introspect->force_lock(inner);
    };
    table.force_unlock = [](malloc_zone_t*) {
      inner->introspect->force_unlock(inner);
      mutex.unlock();
    };
    introspect = &table;
    malloc_zone_register(this);
  }

  template <auto kCallback, typename Result, typename... Arguments>
  static Result counted(malloc_zone_t* /*zone*/, Arguments... arguments) {
    const std::lock_guard guard(mutex);
    ++calls;
    return (inner->*kCallback)(inner, arguments...);
  }

  static inline malloc_zone_t* inner;
  static inline malloc_introspection_t table;
  static inline std::mutex mutex;
  static inline std::atomic<size_t> calls;
};

void old_version() {
  Arena arena;
  void* block = malloc_zone_memalign(&arena, 1024, 10);
  CHECK(block == Arena::memory[0] && malloc_zone_from_ptr(block) == &arena);
  CHECK(malloc_size(block) == Arena::kSlot && nanozone_owner(block) == NANOZONE_OWNER_OTHER);
  CHECK(malloc_claimed_address(block) && malloc_zone_memalign(&arena, kMiB, 10) == nullptr);
  errno = 0;
  CHECK(realloc(opaque(block), kMiB) == nullptr && errno == ENOMEM);
  CHECK(malloc_zone_calloc(&arena, SIZE_MAX / 2 + 2, 2) == nullptr);
  CHECK(malloc_zone_batch_malloc(&arena, 8, &block, 1) == 0);
  malloc_zone_batch_free(&arena, &block, 1);
  free(malloc_zone_calloc(&arena, 1, 1));
  CHECK(Arena::freed == 2 && malloc_zone_pressure_relief(&arena, 0) == 0);
  CHECK(malloc_zone_check(nullptr) && nanozone_set_limit(&arena, 1) == -1 && errno == EINVAL);
  run_in_child(touch_each_band);
  malloc_set_zone_name(&arena, "arena");
  malloc_destroy_zone(&arena);
  CHECK(Arena::used == 0 && malloc_size(Arena::memory) == 0 && all_zones().size() == 1);
}

void as_the_default() {
  void* earlier = malloc(40);
  Arena arena;
  make_default(&arena);
  void* block = malloc(40);
  CHECK(malloc_zone_from_ptr(block) == &arena);
  CHECK(malloc_zone_from_ptr(malloc_zone_calloc(malloc_default_zone(), 1, 1)) == &arena);
  const size_t freed = Arena::freed;
  free(realloc(earlier, kMiB));
  delete opaque(new int);
  CHECK(Arena::freed == freed + 1);
  malloc_zone_unregister(&arena);
  CHECK(nanozone_owner(malloc(40)) == NANOZONE_OWNER_NANO);
}

void created_zone_as_the_default() {
  malloc_zone_t* zone = new_zone();
  malloc_zone_unregister(malloc_default_zone());
  malloc_zone_register(malloc_default_zone());
  CHECK(malloc_zone_from_ptr(malloc(40)) == zone);
  exercise_heap();
  malloc_destroy_zone(zone);
  CHECK(nanozone_owner(malloc(40)) == NANOZONE_OWNER_NANO);
}

// The stand-in must not bring back a zone that is gone.
void default_destroyed_while_unregistered() {
  malloc_zone_t* builtin = all_zones()[0];
  malloc_zone_t* zone = new_zone();
  make_default(zone);
  malloc_zone_unregister(malloc_default_zone());
  malloc_destroy_zone(zone);
  malloc_zone_register(malloc_default_zone());
  CHECK(all_zones() == std::vector{builtin});
}

// A thread whose cache is warm must notice too.
void wrapper_sees_every_thread() {
  std::atomic<int> step = 0;
  std::thread warm([&] {
    touch_each_band();
    step = 1;
    while (step != 2) std::this_thread::yield();
    const size_t before = Wrapper::calls;
    free(realloc(malloc(48), 40));
    free(calloc(1, 48));
    free(aligned_alloc(64, 64));
    CHECK(Wrapper::calls == before + 7);
  });
  while (step != 1) std::this_thread::yield();
  static Wrapper wrapper(all_zones()[0]);
  make_default(&wrapper);
  step = 2;
  warm.join();
}

void fork_under_a_wrapper() {
  static Wrapper wrapper(all_zones()[0]);
  make_default(&wrapper);
  const Background busy(touch_each_band);
  for (int round = 0; round < 30; ++round) run_in_child(touch_each_band);
}

void wrapper_of_an_unregistered_zone() {
  malloc_zone_t* inner = new_zone();
  malloc_zone_unregister(inner);
  static Wrapper wrapper(inner);
  // It may answer through the API.
  wrapper.size = [](malloc_zone_t*, const void* block) {
    return malloc_zone_from_ptr(block) == Wrapper::inner ? malloc_size(block) : 0;
  };
  for (int i = 0; i < 100; ++i) free(realloc(malloc_zone_malloc(&wrapper, 20), 2000));
  CHECK(Wrapper::calls == 300);
}

void callbacks_may_free() {
  Arena arena;
  arena.version = 8;
  arena.free_definite_size = nullptr;
  arena.pressure_relief = [](malloc_zone_t* zone, size_t) {
    free(malloc_zone_malloc(zone, 1));
    return kGiB;
  };
  CHECK(malloc_zone_pressure_relief(nullptr, 0) >= kGiB && Arena::freed == 1);
  malloc_zone_unregister(&arena);
}

// Once unregistered, a zone is asked nothing, and a fork unlocks just the zones that it locked.
void zones_come_and_go() {
  static std::atomic<int> locked;
  static malloc_introspection_t table;
  table.force_lock = [](malloc_zone_t*) { CHECK(++locked == 1); };
  table.force_unlock = [](malloc_zone_t*) { CHECK(--locked == 0); };
  const Background asker([] { CHECK(malloc_size(&locked) == 0); });
  const Background registrar([] {
    malloc_zone_t zone{};
    zone.size = [](malloc_zone_t*, const void*) -> size_t { return 0; };
    zone.introspect = &table;
    malloc_zone_register(&zone);
    malloc_zone_unregister(&zone);
    memset(opaque(&zone), 0xff, sizeof zone);
  });
  for (int round = 0; round < 60; ++round) run_in_child([] { CHECK(locked == 0); });
}

void child_reinitializes_locks() {
  static Wrapper wrapper(new_zone());
  static bool reinitialized = false;
  Wrapper::table.reinit_lock = [](malloc_zone_t*) { reinitialized = true; };
  run_in_child([] { CHECK(reinitialized); });
  wrapper.version = 8;
  run_in_child([] { CHECK(!reinitialized && Wrapper::mutex.try_lock()); });
}

const Cases kCustom("custom",
                    {
                        {"old-version", old_version},
                        {"as-the-default", as_the_default},
                        {"created-zone-as-the-default", created_zone_as_the_default},
                        {"destroyed-while-unregistered", default_destroyed_while_unregistered},
                        {"wrapper-sees-every-thread", wrapper_sees_every_thread},
                        {"fork-under-a-wrapper", fork_under_a_wrapper},
                        {"wrapper-of-an-unregistered-zone", wrapper_of_an_unregistered_zone},
                        {"callbacks-may-free", callbacks_may_free},
                        {"come-and-go", zones_come_and_go},
                        {"reinit-lock", child_reinitializes_locks},
                    });

}  // namespace
