// A program without the C++ library, so that nothing has allocated when it starts.
//
//   bare STEP [early]
//
// With "early", the step comes before every library's constructor. Otherwise main begins with it.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/burst.h"
#include "harness/loader.h"
#include "harness/seccomp.h"

namespace {

using namespace blackbox;

// More entries than libc has static room for, in any of its tables.
constexpr int kMany = 200;

void* first_block = nullptr;

void allocate() {
  first_block = malloc(100);
  fill(first_block, 100, 1);
  exercise_heap();
}

void inside_atexit() {
  for (int i = 0; i < kMany; ++i) CHECK(atexit(touch_each_band) == 0);
}

void inside_atfork() {
  for (int i = 0; i < kMany; ++i) CHECK(pthread_atfork(opaque(+[] {}), nullptr, nullptr) == 0);
}

// libc allocates room for keys 32 at a time. The allocator's own key may come to share that room.
void inside_setspecific() {
  static pthread_key_t key;
  for (int i = 0; i < 40; ++i) CHECK(pthread_key_create(&key, nullptr) == 0);
  const auto set = [] {
    CHECK(pthread_setspecific(key, &key) == 0);
    touch_each_band();
    CHECK(pthread_getspecific(key) == &key);
  };
  set();
  for (int i = 0; i < 10; ++i) run_on_thread(set);
}

void use_up_keys() {
  pthread_key_t key;
  while (pthread_key_create(&key, nullptr) == 0) continue;
  for (int i = 0; i < 2000; ++i) run_on_thread(touch_each_band);
  CHECK_AT_MOST(resident_bytes(), 32 * kMiB);
}

void allocate_on_racing_threads() {
  static pthread_barrier_t barrier;
  pthread_t threads[8];
  pthread_barrier_init(&barrier, nullptr, 8);
  const auto race = [](void*) -> void* {
    pthread_barrier_wait(&barrier);
    exercise_heap(kMiB);
    return nullptr;
  };
  for (pthread_t& thread : threads) CHECK(pthread_create(&thread, nullptr, race, nullptr) == 0);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}

void add_allocating_handlers() {
  CHECK(pthread_atfork(burst_in_each_band, burst_in_each_band, burst_in_each_band) == 0);
}

// The usual way to make a library safe across fork: its handlers take the lock under which its
// functions allocate.
pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
void lock_library() { pthread_mutex_lock(&library_lock); }
void unlock_library() { pthread_mutex_unlock(&library_lock); }
void add_locking_handlers() {
  CHECK(pthread_atfork(lock_library, unlock_library, unlock_library) == 0);
}

void fork_beside_library_calls() {
  static std::atomic<bool> stop;
  const auto call_library = [](void*) -> void* {
    while (!stop) {
      lock_library();
      burst_in_each_band();
      unlock_library();
      usleep(50);
    }
    return nullptr;
  };
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, call_library, nullptr) == 0);
  for (int i = 0; i < 50; ++i) run_in_child(burst_in_each_band);
  stop = true;
  pthread_join(thread, nullptr);
}

void hide_all_files() {
  refuse_system_call(SYS_openat, ENOENT);
#ifdef SYS_open
  refuse_system_call(SYS_open, ENOENT);
#endif
}

// Takes every free address above 39 bits that mmap would choose.
void narrow_address_space() {
  constexpr uintptr_t kTop = uintptr_t{1} << 39;
  for (size_t size = size_t{1} << 46; size >= static_cast<size_t>(getpagesize());) {
    void* range = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range != MAP_FAILED && address_of(range) >= kTop) continue;
    if (range != MAP_FAILED) munmap(range, size);
    size /= 2;
  }
}

void check_narrow_addresses() {
  void* block = touched_block(kHugeSize);
  CHECK(address_of(block) >> 39 == 0);
  free(block);
  exercise_heap(32 * kMiB);
}

void load_cpp_plugin() {
  if (dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD) != nullptr) fail("libstdc++ is loaded");
  void* plugin = open_library(built_file("cpp-plugin.so"), RTLD_LOCAL);
  find_function<void()>(plugin, "check_new_in_plugin")();
}

void nothing() {}

struct Step {
  const char* name;
  void (*first)();
  void (*in_main)() = nothing;
};

constexpr Step kSteps[] = {
    {"allocate", allocate, [] { CHECK(is_filled(first_block, 100, 1)); }},
    {"atexit", inside_atexit},
    {"atfork", inside_atfork},
    {"setspecific", inside_setspecific},
    {"no-keys", use_up_keys},
    {"racing-threads", allocate_on_racing_threads},
    {"handlers", add_allocating_handlers, fork_beside_library_calls},
    {"locking-handlers", add_locking_handlers, fork_beside_library_calls},
    {"no-files", hide_all_files},
    {"39-bits", narrow_address_space, check_narrow_addresses},
    {"late-c++", load_cpp_plugin},
};

const Step* step = nullptr;

void before_constructors(int argc, char** argv, char**) {
  for (const Step& each : kSteps) {
    if (argc > 1 && strcmp(each.name, argv[1]) == 0) step = &each;
  }
  CHECK(step != nullptr);
  if (argc > 2) step->first();
}

[[gnu::used, gnu::section(".preinit_array")]] void (*preinit)(int, char**,
                                                              char**) = before_constructors;

}  // namespace

int main(int argc, char**) {
  confirm_allocator();
  if (argc == 2) step->first();
  step->in_main();
  free(first_block);
  exercise_heap();
  run_on_thread(touch_each_band);
  run_in_child(touch_each_band);
}
