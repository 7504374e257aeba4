#include "slabs/threads.h"

#include <pthread.h>

#include <cerrno>

#include "pages/metadata.h"
#include "support/shard.h"

namespace nz::threads {
namespace {

// A key's destructor ends most threads. One whose first call comes in the last round of destructors
// is never told, so each also holds a robust mutex, which the kernel marks when its owner dies.
struct Thread {
  Thread* next = nullptr;
  Thread* previous = nullptr;
  size_t index = 0;
  ThreadCache* default_cache = nullptr;
  List<ThreadCache> other_caches;
  pthread_mutex_t alive;
};

struct Registry {
  Lock lock;
  Heap* default_heap = nullptr;
  pthread_key_t key = 0;
  bool has_key = false;
  size_t records = 0;
  List<Thread> running;
  // Their caches are empty, but keep the limits that they have learned.
  List<Thread> idle;
};
constinit Registry registry;

NZ_THREAD_LOCAL Thread* self = nullptr;

void hold_alive(Thread& thread) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&thread.alive, &attributes);
  // It is free, so this succeeds, and unlike a lock it is outside any lock order.
  (void)pthread_mutex_trylock(&thread.alive);
}

// The caller holds `alive` and the registry's lock.
void make_idle(Thread& thread) {
  for (ThreadCache& cache : thread.other_caches) cache.flush();
  pthread_mutex_unlock(&thread.alive);
  pthread_mutex_destroy(&thread.alive);
  registry.running.remove(&thread);
  registry.idle.push_front(&thread);
  thread_count -= 1;
}

// Looks at the threads that have gone longest unchecked.
void bury_dead(size_t probes) {
  for (; probes != 0 && !registry.running.empty(); --probes) {
    Thread* thread = registry.running.pop_front();
    registry.running.push_back(thread);
    if (thread == self || pthread_mutex_trylock(&thread->alive) != EOWNERDEAD) continue;
    pthread_mutex_consistent(&thread->alive);
    thread->default_cache->flush();
    make_idle(*thread);
  }
}

void end_thread(void* /*value*/) {
  // glibc can pass on the value of a dead thread, set too late, to the next on its stack.
  if (self == nullptr) return;
  Thread& thread = *self;
  self = nullptr;
  index = kEnded;
  short_index = 0;
  default_cache = const_cast<ThreadCache*>(&no_cache);
  // Where the next thread will look first.
  thread.default_cache->flush(ThreadCache::Destination::kSharedLists);
  Guard guard(registry.lock);
  make_idle(thread);
}

ThreadCache* create_cache(Heap& heap, size_t thread_index) {
  Magazine* magazine = heap.magazine_for(thread_index);
  ThreadCache* cache = magazine ? metadata::create<ThreadCache>(*magazine) : nullptr;
  if (cache == nullptr || heap.set_cache(thread_index, cache)) return cache;
  metadata::destroy(cache);
  return nullptr;
}

Thread* idle_or_new_thread() {
  constexpr size_t kProbesPerNewThread = 4;
  if (registry.idle.empty()) bury_dead(kProbesPerNewThread);
  if (Thread* thread = registry.idle.pop_front()) return thread;
  auto* thread = metadata::create<Thread>();
  if (thread == nullptr) return nullptr;
  thread->index = registry.records;
  thread->default_cache = create_cache(*registry.default_heap, thread->index);
  if (thread->default_cache == nullptr) {
    metadata::destroy(thread);
    return nullptr;
  }
  ++registry.records;
  return thread;
}

void begin_thread() {
  {
    Guard guard(registry.lock);
    self = idle_or_new_thread();
    if (self == nullptr) return;
    hold_alive(*self);
    registry.running.push_back(self);
    thread_count += 1;
  }
  index = self->index;
  shard::join(index);
  short_index = index + 1 < kShortIndexCount ? index + 1 : 0;
  default_cache = self->default_cache;
  // Last, and outside the lock, because it may allocate.
  const int saved_errno = errno;
  if (registry.has_key) pthread_setspecific(registry.key, self);
  errno = saved_errno;
}

}  // namespace

constinit const ThreadCache no_cache;
NZ_THREAD_LOCAL size_t short_index = 0;
NZ_THREAD_LOCAL ThreadCache* default_cache = const_cast<ThreadCache*>(&no_cache);
NZ_THREAD_LOCAL size_t index = kUnattached;

void start(Heap& default_heap) {
  registry.default_heap = &default_heap;
  registry.has_key = pthread_key_create(&registry.key, end_thread) == 0;
}

ThreadCache* attach(Heap& heap) {
  if (index == kUnattached) begin_thread();
  if (self == nullptr) return nullptr;
  if (ThreadCache* cache = heap.cache_of(index)) return cache;
  if (!heap.deserves_caches()) return nullptr;
  Guard guard(registry.lock);
  ThreadCache* cache = create_cache(heap, index);
  if (cache != nullptr) self->other_caches.push_front(cache);
  return cache;
}

void flush(Heap& heap) {
  if (ThreadCache* cache = heap.cache_of(index)) cache->flush();
  if (!heap.is_default()) return;
  Guard guard(registry.lock);
  bury_dead(thread_count);
}

void drop_caches(Heap& heap) {
  if (heap.cache_count() == 0) return;
  Guard guard(registry.lock);
  for (List<Thread>* threads : {&registry.running, &registry.idle}) {
    for (Thread& thread : *threads) {
      ThreadCache* cache = heap.cache_of(thread.index);
      if (cache == nullptr) continue;
      thread.other_caches.remove(cache);
      metadata::destroy(cache);
    }
  }
}

void count_cached(Heap& heap, size_t* counts) {
  Guard guard(registry.lock);
  for (size_t thread_index = 0; thread_index < heap.cache_count(); ++thread_index) {
    const ThreadCache* cache = heap.cache_of(thread_index);
    for (SizeClass size_class = 1; cache && size_class < kSlabClassCount; ++size_class) {
      counts[size_class] += cache->count(size_class);
    }
  }
}

void for_each_lock(LockAction action) { (registry.lock.*action)(); }

// The other threads' caches may be in mid-change, so they are left as they are. They are bounded.
void after_fork_in_child() {
  registry.running = {};
  thread_count = self ? 1 : 0;
  if (self == nullptr) return;
  registry.running.push_back(self);
  // The child has a new thread id and an empty list of robust mutexes.
  hold_alive(*self);
}

}  // namespace nz::threads
