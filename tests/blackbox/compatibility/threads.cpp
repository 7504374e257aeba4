#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <semaphore.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "harness/background.h"
#include "harness/blocks.h"
#include "harness/burst.h"
#include "harness/cases.h"
#include "harness/loader.h"

namespace blackbox {
namespace {

pthread_key_t key;
int first_allocating_round = 0;

// Leaves something in every part of a thread's cache.
void fill_cache() {
  for (size_t size = 16; size <= 32 * kKiB; size *= 2) {
    void* blocks[4];
    for (void*& block : blocks) block = touched_block(size);
    for (void* block : blocks) free(block);
  }
}

// A key's value is the number of the round that will see it.
void destroy_value(void* value) {
  const auto round = static_cast<int>(address_of(value));
  if (round >= first_allocating_round) fill_cache();
  pthread_setspecific(key, static_cast<char*>(value) + 1);
}

void check_threads_leave_nothing(void (*thread_body)()) {
  size_t settled = 0;
  for (int batch = 0; batch < 20; ++batch) {
    for (int i = 0; i < 500; ++i) run_on_thread(thread_body);
    if (batch == 0) settled = resident_bytes();
    CHECK_AT_MOST(resident_bytes(), settled + 4 * kMiB);
  }
}

void set_value() { pthread_setspecific(key, reinterpret_cast<void*>(1)); }

void allocate_from_round(int round, void (*thread_body)()) {
  // The allocator's own key comes first then, so ours runs after it in each round.
  run_on_thread(fill_cache);
  CHECK(pthread_key_create(&key, destroy_value) == 0);
  first_allocating_round = round;
  check_threads_leave_nothing(thread_body);
}

void allocate_and_set_value() {
  fill_cache();
  set_value();
}

// glibc frees such a buffer after the last round, so that free is the thread's first call or comes
// after its cache has gone.
void leave_libc_a_buffer() { CHECK(opaque(strerror(opaque(12345))) != nullptr); }

void only_frees() {
  static void* blocks[16];
  for (int i = 0; i < 10000; ++i) {
    for (void*& block : blocks) block = touched_block(2 * kKiB);
    run_on_thread([] {
      for (void* block : blocks) free(block);
    });
  }
  CHECK_AT_MOST(resident_bytes(), 16 * kMiB);
}

// When glibc's cache of stacks overflows, a detached thread frees an older thread's records as its
// last act, after the key destructors. Its own stack, keys and all, then goes to a new thread.
void detached_threads_that_never_allocate() {
  constexpr unsigned kAtOnce = 16;
  static pthread_barrier_t all_started;
  pthread_barrier_init(&all_started, nullptr, kAtOnce + 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, 8 * kMiB);
  const auto meet = [](void*) -> void* {
    pthread_barrier_wait(&all_started);
    return nullptr;
  };
  for (int round = 0; round < 200; ++round) {
    pthread_t thread;
    for (unsigned i = 0; i < kAtOnce; ++i) {
      CHECK(pthread_create(&thread, &attributes, meet, nullptr) == 0);
    }
    meet(nullptr);
    while (process_status("Threads") > 1) usleep(100);
  }
  CHECK_AT_MOST(resident_bytes(), 16 * kMiB);
}

void smallest_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const size_t size = std::max<size_t>(16 * kKiB, PTHREAD_STACK_MIN);
  CHECK(pthread_attr_setstacksize(&attributes, size) == 0);
  CHECK(pthread_setattr_default_np(&attributes) == 0);
  run_on_thread([] {
    // The program needs some of the stack too.
    char own_frame[4 * kKiB];
    fill(own_frame, sizeof own_frame, 1);
    exercise_heap(16 * kMiB);
    free(realloc(touched_block(kHugeSize), 2 * kHugeSize));
    malloc_trim(0);
    opaque(mallinfo2().arena);
    CHECK(is_filled(own_frame, sizeof own_frame, 1));
  });
}

// Any other model goes through __tls_get_addr or a descriptor, and those may call malloc.
void initial_exec_tls() {
  Dl_info info{};
  link_map* library = nullptr;
  CHECK(dladdr1(reinterpret_cast<void*>(&malloc), &info, reinterpret_cast<void**>(&library),
                RTLD_DL_LINKMAP) != 0);
  bool has_static_tls = false;
  for (const ElfW(Dyn)* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FLAGS) has_static_tls = (entry->d_un.d_val & DF_STATIC_TLS) != 0;
  }
#ifdef __x86_64__  // Other linkers do not set the flag.
  CHECK(has_static_tls);
#else
  skip(has_static_tls ? "the flag is set" : "this linker does not record the model");
#endif
}

sem_t frozen;
sem_t thawed;

bool is_asleep(pid_t thread) {
  char path[64];
  char text[512] = {};
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  const int file = open(path, O_RDONLY);
  CHECK(file >= 0 && read(file, text, sizeof text - 1) > 0);
  close(file);
  return strrchr(text, ')')[2] == 'S';
}

// One thread is stopped at an arbitrary instruction. The other must get on or go to sleep; if it
// spins, the case times out.
void waiting_sleeps() {
  sem_init(&frozen, 0, 0);
  sem_init(&thawed, 0, 0);
  signal(SIGUSR1, [](int) {
    sem_post(&frozen);
    sem_wait(&thawed);
  });
  mallopt(M_ARENA_MAX, 1);
  std::atomic<pid_t> waiter_id = 0;
  Background holder(burst_in_each_band);
  const Background waiter([&] {
    if (waiter_id == 0) waiter_id = gettid();
    burst_in_each_band();
  });
  for (int i = 0; i < 300; ++i) {
    pthread_kill(holder.handle(), SIGUSR1);
    sem_wait(&frozen);
    const size_t rounds = waiter.rounds();
    while (waiter.rounds() < rounds + 2 && !is_asleep(waiter_id)) usleep(100);
    sem_post(&thawed);
    usleep(200);
  }
}

void blocks_pass_between_threads() {
  constexpr size_t kSlots = 4096;
  static std::atomic<size_t*> slots[kSlots];
  std::vector<std::jthread> threads;
  threads.reserve(32);
  for (unsigned seed = 0; seed < 32; ++seed) {
    threads.emplace_back([seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 20000; ++i) {
        const size_t size = 16 + random() % (size_t{16} << random() % (i % 64 == 0 ? 15 : 8));
        auto* block = static_cast<size_t*>(malloc(size));
        block[0] = size;
        fill(block + 1, size - sizeof size, address_of(block) / 16);
        size_t* old = slots[random() % kSlots].exchange(block);
        CHECK(old == nullptr || is_filled(old + 1, old[0] - sizeof size, address_of(old) / 16));
        free(old);
      }
    });
  }
}

const Cases kCases(
    "threads",
    {
        {"key-destructors-allocate-in-every-round",
         [] { allocate_from_round(1, allocate_and_set_value); }},
        {"first-call-in-the-first-round", [] { allocate_from_round(1, set_value); }},
        {"first-call-in-the-last-round",
         [] { allocate_from_round(PTHREAD_DESTRUCTOR_ITERATIONS, set_value); }},
        {"free-after-the-last-round", [] { check_threads_leave_nothing(leave_libc_a_buffer); }},
        {"threads-that-only-free", only_frees},
        {"detached-threads-that-never-allocate", detached_threads_that_never_allocate},
        {"smallest-stack", smallest_stack},
        {"initial-exec-tls", initial_exec_tls},
        {"waiting-sleeps", waiting_sleeps},
        {"blocks-pass-between-threads", blocks_pass_between_threads},
    });

}  // namespace
}  // namespace blackbox
