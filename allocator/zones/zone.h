// A zone that this library implements: the built-in one, or one that a program has created.
#pragma once

#include <malloc/malloc.h>

#include "slabs/threads.h"

namespace nz {

// Larger than any address space, and far enough below SIZE_MAX that no rounding overflows.
constexpr size_t kLargestRequest = size_t{1} << 56;
constexpr unsigned kZoneVersion = 10;
inline constexpr char kBuiltinZoneName[] = "DefaultMallocZone";

struct Request {
  size_t size;
  size_t alignment = kQuantum;
  bool zeroed = false;
  // The block replaces one that has been outgrown.
  bool growing = false;
};

struct Zone;
struct Block;

// Diagnostics put one of these between a zone and its memory.
struct Interceptor {
  void* (*allocate)(Zone& zone, const Request& request);
  void (*free)(const Block& block);
  void* (*reallocate)(const Block& block, size_t size);
  // Runs before a zone's blocks are dropped.
  void (*destroy)(Zone& zone);
  // It need not see the frees of slabs' blocks, nor allocations that `unwatched_bytes` covers.
  bool only_samples;
};

// How much this thread may allocate before a sampling interceptor wants to see a request.
extern NZ_THREAD_LOCAL size_t unwatched_bytes;

// The diagnostics enforce it.
struct Cap {
  Relaxed<size_t> limit;  // 0 if there is none
  std::atomic<size_t> charged{0};
};

struct Zone : malloc_zone_t, Heap {
  static constexpr size_t kUnregistered = SIZE_MAX;

  constexpr Zone(const malloc_zone_t& callbacks, Role role) : malloc_zone_t(callbacks), Heap(role) {
    // A program's copy of the callbacks has another address, so this tells ours from theirs.
    reserved2 = static_cast<malloc_zone_t*>(this);
    for (auto& cache : hit_caches) cache.unshared() = const_cast<ThreadCache*>(&threads::no_cache);
  }
  // Null for a program's own zone, and for the default zone's stand-in.
  static Zone* from(malloc_zone_t* zone) {
    return zone->reserved2 == zone ? static_cast<Zone*>(zone) : nullptr;
  }

  void set_interceptor(const Interceptor* new_interceptor);
  // Lets the calling thread use `cache` on the hit path, if there is no interceptor.
  void open_hit_path(ThreadCache* cache);

  Relaxed<const Interceptor*> interceptor;
  Relaxed<size_t> registry_index = kUnregistered;
  bool purgeable = false;
  // Among all zones that exist, registered or not.
  Zone* next = nullptr;
  Zone* previous = nullptr;
  Cap cap;
  // The thread that has called force_lock, or 0.
  Relaxed<uintptr_t> forcing_thread;
  // By short index, the caches that the hit path of a created zone may use. Each thread enters its
  // own.
  Relaxed<ThreadCache*> hit_caches[threads::kShortIndexCount];
};

// The nano zone, with the helper zone behind it.
NZ_HIDDEN extern constinit Zone builtin_zone;

// What any pointer is to our zones.
struct Block {
  enum class State : uint8_t {
    kLive,
    kFreed,
    kInvalid,  // inside our memory, but not where a block starts
    kForeign,
  };

  bool is_live() const { return state == State::kLive; }

  State state;
  void* pointer;
  // The rest describe a live block.
  Zone* zone = nullptr;
  size_t size = 0;
  SizeClass size_class = kNoClass;
  Run* run = nullptr;
};

Block find_block(const void* pointer);
// The same for a hit path that could not place the pointer, so that it may the next time.
Block find_after_miss(const void* pointer);

// These go through the zone's interceptor. They set errno when they fail.
void* allocate(Zone& zone, const Request& request);
void deallocate(const Block& block);
void* reallocate(const Block& block, size_t size);

// What an interceptor calls in turn.
namespace direct {
void* allocate(Zone& zone, const Request& request);
// As a run, whatever its size.
void* allocate_run(Zone& zone, const Request& request, bool guarded);
void deallocate(const Block& block);
void* reallocate(const Block& block, size_t size);
// The usable size of the block that `allocate` would give.
size_t good_size(const Zone& zone, const Request& request);
}  // namespace direct

// Gives back all that the zone, or every zone, can spare. Returns the bytes released.
size_t relieve_pressure(Zone* zone);

}  // namespace nz
