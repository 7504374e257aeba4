// Autorelease pools, and the handshake that lets a returned object skip them.
//
// A thread's pools are one stack of objects, with a marker where each pool begins.
//
// A function that returns an object at +0 parks it, with its own return address. If the very next
// call that its caller makes is a claim, the reference passes straight to the caller. Otherwise
// the object moves to the pool before the stack is next used.
#pragma once

#include "objects/retain.h"

namespace nanozone::objc {

struct ThreadPools {
  id* top;
  id* limit;
  id parked;
  const void* parked_return;
  id* base;  // null until the thread's exit has been arranged for
  uint32_t last_serial;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadPools thread_pools;

void set_up_pools();

// NSObject's -autorelease.
id root_autorelease(id object);
id autorelease(id object);

id park_slowly(id object, const void* return_address);

// Gives up a reference to the object that a function is returning to `return_address`.
[[gnu::always_inline]] inline id autorelease_return_value(id object, const void* return_address) {
  if (!is_in_memory(object)) return object;
  ThreadPools& pools = thread_pools;
  if (pools.parked || !pools.base || !has_root_counting(object)) [[unlikely]]
    return park_slowly(object, return_address);
  pools.parked_return = return_address;
  return pools.parked = object;
}

}  // namespace nanozone::objc
