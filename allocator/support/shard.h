// What all threads would otherwise share, the page heap and the metadata pools, comes in shards. A
// program starts with one, and gets another only when its threads keep getting in each other's way.
#pragma once

#include <utility>

#include "support/lock.h"

namespace nz::shard {

constexpr size_t kMost = 64;

// The one that the calling thread allocates from. Memory goes back to the one that it came from.
extern NZ_THREAD_LOCAL size_t current;

// How many are in use. It only grows, and not between the two calls of for_each_lock.
size_t count();
// At most this many, once.
void set_limit(size_t limit);
// Spreads new threads over those in use.
void join(size_t thread_index);
// Takes the calling thread to the next, which may be new. It must hold no shard's lock.
void move_on();

// Tells when a shard is too busy for the threads that allocate from it. Needs that shard's lock.
class Crowding {
 public:
  // True if the caller should move on. Waiting for a thread that only frees is no reason to, since
  // that thread's frees would follow.
  bool note_allocation(const void* thread, bool waited) {
    const bool collided = std::exchange(last_thread_, thread) != thread && waited;
    score_ = collided ? score_ + kCollision : subtract_or_zero(score_, 1);
    if (score_ < kTooMany * kCollision) return false;
    score_ = 0;
    return true;
  }

 private:
  static constexpr size_t kCollision = 16;
  static constexpr size_t kTooMany = 32;

  const void* last_thread_ = nullptr;
  size_t score_ = 0;
};

void for_each_lock(LockAction action);

}  // namespace nz::shard
