#include "support/shard.h"

#include <algorithm>

namespace nz::shard {
namespace {

constinit Lock opening_lock;
constinit Relaxed<size_t> in_use = 1;
constinit size_t most_in_use = 1;

}  // namespace

NZ_THREAD_LOCAL size_t current = 0;

size_t count() { return in_use; }

void set_limit(size_t limit) { most_in_use = std::clamp<size_t>(limit, 1, kMost); }

void join(size_t thread_index) { current = thread_index % in_use; }

void move_on() {
  Guard guard(opening_lock);
  current = (current + 1) % most_in_use;
  in_use = std::max<size_t>(in_use, current + 1);
}

void for_each_lock(LockAction action) { (opening_lock.*action)(); }

}  // namespace nz::shard
