#include "objects/autorelease.h"

#include <objc/objc-arc.h>
#include <pthread.h>

#include <utility>

namespace nanozone::objc {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadPools thread_pools = {};

namespace {

constexpr size_t kFirstCapacity = 128;
constexpr size_t kLargestIdleCapacity = 8192;
constexpr size_t kLargestCapacity = size_t{1} << 32;

constinit pthread_key_t thread_exit_key;
constinit std::atomic<uint32_t> threads_with_pools = 0;

// A marker is also its pool's token. It has the top bit set, so releasing it does nothing, then a
// serial number, which tells it from stale and other threads' tokens, then its place in the stack.
id make_marker(uint32_t serial, size_t index) {
  return reinterpret_cast<id>(uintptr_t{1} << 63 | uintptr_t{serial} << 32 | index);
}

size_t depth(const ThreadPools& pools) { return pools.top - pools.base; }
size_t capacity(const ThreadPools& pools) { return pools.limit - pools.base; }

void resize(ThreadPools& pools, size_t new_capacity) {
  const size_t used = depth(pools);
  pools.base = static_cast<id*>(reallocate(pools.base, new_capacity * sizeof(id)));
  pools.top = pools.base + used;
  pools.limit = pools.base + new_capacity;
}

[[gnu::cold]] void grow(ThreadPools& pools) {
  if (!pools.base) {
    pthread_setspecific(thread_exit_key, &pools);
    pools.last_serial = threads_with_pools.fetch_add(1, std::memory_order_relaxed) * 0x9e3779b9;
  }
  if (capacity(pools) >= kLargestCapacity) fatal("a thread has autoreleased 2^32 objects");
  resize(pools, std::max(kFirstCapacity, capacity(pools) * 2));
}

[[gnu::noinline]] void unpark(ThreadPools& pools) {
  while (pools.parked) autorelease(std::exchange(pools.parked, nil));
}

// Leaves nothing parked, and room for one entry.
[[gnu::noinline]] void make_room(ThreadPools& pools) {
  unpark(pools);
  if (pools.top == pools.limit) grow(pools);
}

[[gnu::always_inline]] inline ThreadPools& pools_with_room() {
  ThreadPools& pools = thread_pools;
  if (pools.parked || pools.top == pools.limit) [[unlikely]]
    make_room(pools);
  return pools;
}

// Each release may autorelease more, and move the stack.
[[gnu::always_inline]] inline void drain(ThreadPools& pools, size_t final_depth) {
  for (;;) {
    if (pools.parked) [[unlikely]]
      unpark(pools);
    if (depth(pools) <= final_depth) return;
    release(*--pools.top);
  }
}

// If a later key destructor autoreleases something, grow() arranges for another call.
void drain_at_thread_exit(void*) {
  ThreadPools& pools = thread_pools;
  drain(pools, 0);
  free(pools.base);
  pools = {};
}

[[gnu::noinline]] bool is_next_call(const void* callee_return, const void* return_address) {
  return return_of_next_call(callee_return) == return_address;
}

// Takes over the parked reference, if it is this object's and was parked for this very call.
[[gnu::always_inline]] inline bool claim(id object, const void* return_address) {
  ThreadPools& pools = thread_pools;
  if (pools.parked != object) return false;
  if (!is_adjacent_call(pools.parked_return, return_address)) [[unlikely]] {
    if (!object || !is_next_call(pools.parked_return, return_address)) return false;
  }
  pools.parked = nil;
  return true;
}

}  // namespace

void set_up_pools() {
  if (const int error = pthread_key_create(&thread_exit_key, drain_at_thread_exit))
    fatal("cannot create the key for autorelease pools: %s", strerror(error));
}

id root_autorelease(id object) { return *pools_with_room().top++ = object; }

id autorelease(id object) {
  if (!is_in_memory(object)) return object;
  if (has_root_counting(object)) [[likely]]
    return root_autorelease(object);
  require_object(object, "autorelease of");
  return send(object, "autorelease"_sel);
}

id park_slowly(id object, const void* return_address) {
  // A class with its own -autorelease gets the message now, unless it is plain that it needs none.
  if (!has_root_counting(object) && !return_of_next_call(return_address))
    return autorelease(object);
  ThreadPools& pools = pools_with_room();
  pools.parked_return = return_address;
  return pools.parked = object;
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

void* objc_autoreleasePoolPush() {
  ThreadPools& pools = pools_with_room();
  id marker = make_marker(++pools.last_serial, depth(pools));
  return *pools.top++ = marker;
}

void objc_autoreleasePoolPop(void* token) {
  ThreadPools& pools = thread_pools;
  const size_t index = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(token));
  if (index >= depth(pools) || pools.base[index] != token) [[unlikely]]
    fatal("bad autorelease pool pop: %p is already popped, another thread's, or not a pool", token);
  drain(pools, index);
  if (capacity(pools) > kLargestIdleCapacity && depth(pools) < capacity(pools) / 8) [[unlikely]]
    resize(pools, std::max(kLargestIdleCapacity, std::bit_ceil(depth(pools)) * 2));
}

id objc_autorelease(id object) { return autorelease(object); }

id objc_retainAutorelease(id object) { return autorelease(retain(object)); }

id objc_autoreleaseReturnValue(id object) {
  return autorelease_return_value(object, __builtin_return_address(0));
}

id objc_retainAutoreleaseReturnValue(id object) {
  return autorelease_return_value(retain(object), __builtin_return_address(0));
}

id objc_retainAutoreleasedReturnValue(id object) {
  return claim(object, __builtin_return_address(0)) ? object : retain(object);
}

id objc_unsafeClaimAutoreleasedReturnValue(id object) {
  if (claim(object, __builtin_return_address(0))) release(object);
  return object;
}
