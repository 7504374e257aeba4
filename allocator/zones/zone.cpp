#include "zones/zone.h"

#include <cerrno>
#include <cstring>

#include "pages/page_heap.h"
#include "support/report.h"
#include "zones/growth.h"
#include "zones/helper_zone.h"
#include "zones/lifecycle.h"
#include "zones/nano_zone.h"

namespace nz {
namespace {

using State = Block::State;

// An exchange on one word rather than a fence, which thread sanitizers do not model.
void full_fence() {
  static constinit std::atomic<int> word{0};
  word.exchange(0);
}

Zone* zone_of(const Magazine* magazine) { return static_cast<Zone*>(magazine->heap()); }

Block find_in_slab(const Slab& slab, void* pointer) {
  const SizeClass size_class = slab.size_class();
  const Magazine* magazine = slab.magazine();
  // A query may race with the reuse of the record.
  if (magazine == nullptr || is_run_class(size_class) ||
      !is_multiple(address_of(pointer), kDivisibilityKeys[size_class])) {
    return {State::kInvalid, pointer};
  }
  if (!slab.holds(pointer) || !slab.is_marked_if_free(pointer) || free_mark::is_set(pointer))
    return {State::kFreed, pointer};
  return {State::kLive, pointer, zone_of(magazine), class_size(size_class), size_class};
}

void* try_allocate(Zone& zone, const Request& request) {
  if (nano_can_serve(zone, request)) {
    if (void* block = nano_malloc(zone, request.size)) {
      return request.zeroed ? memset(block, 0, class_size(nano_class(request.size))) : block;
    }
  }
  return helper_malloc(zone, request);
}

[[gnu::cold]] void* fail(size_t size) {
  if (options.error_abort) {
    warn("cannot allocate %zu bytes", size);
    abort();
  }
  errno = ENOMEM;
  return nullptr;
}

void purge(Zone& zone, size_t& released) {
  zone.for_each_magazine([&](Magazine& magazine) {
    magazine.for_each([](Slab&) {},
                      [&](Run& run) {
                        if (run.purge != Run::Purge::kAllowed) return;
                        run.purge = Run::Purge::kDone;
                        if (page_heap::discard(run.pages)) released += run.pages.bytes;
                      });
  });
}

}  // namespace

// Each of these two writes, fences and then looks at what the other writes, so one of them closes.
void Zone::set_interceptor(const Interceptor* new_interceptor) {
  interceptor = new_interceptor;
  full_fence();
  for (auto& cache : hit_caches) cache = const_cast<ThreadCache*>(&threads::no_cache);
}

void Zone::open_hit_path(ThreadCache* cache) {
  Relaxed<ThreadCache*>& entry = hit_caches[threads::short_index];
  if (threads::short_index == 0 || entry == cache) return;
  entry = cache;
  full_fence();
  if (interceptor != nullptr) entry = const_cast<ThreadCache*>(&threads::no_cache);
}

Block find_block(const void* any_pointer) {
  void* pointer = const_cast<void*>(any_pointer);
  const uintptr_t address = address_of(pointer);
  if (const Slab* slab = page_map::slab_at(address)) return find_in_slab(*slab, pointer);
  Run* run = page_map::run_at(address);
  if (run != nullptr && run->block() == pointer) {
    if (run->is_free) return {State::kFreed, pointer};
    return {State::kLive, pointer, zone_of(run->magazine), run->size, run->size_class, run};
  }
  const bool in_heap = page_map::chunk_at(address) != page_map::Chunk::kUnmapped;
  return {in_heap ? State::kInvalid : State::kForeign, pointer};
}

Block find_after_miss(const void* pointer) {
  const Block block = find_block(pointer);
  if (block.is_live() && block.run == nullptr) Magazine::note_lookup(pointer);
  return block;
}

void* allocate(Zone& zone, const Request& request) {
  ensure_started();
  if (request.size > kLargestRequest || request.alignment > kLargestRequest) {
    return fail(request.size);
  }
  const Interceptor* interceptor = zone.interceptor;
  void* block =
      interceptor ? interceptor->allocate(zone, request) : direct::allocate(zone, request);
  return block ? block : fail(request.size);
}

void deallocate(const Block& block) {
  const Interceptor* interceptor = block.zone->interceptor;
  interceptor ? interceptor->free(block) : direct::deallocate(block);
}

void* reallocate(const Block& block, size_t size) {
  if (size > kLargestRequest) return fail(size);
  const Interceptor* interceptor = block.zone->interceptor;
  void* resized =
      interceptor ? interceptor->reallocate(block, size) : direct::reallocate(block, size);
  return resized ? resized : fail(size);
}

void* direct::allocate(Zone& zone, const Request& request) {
  if (void* block = try_allocate(zone, request)) [[likely]] {
    return block;
  }
  relieve_pressure(nullptr);
  page_heap::unmap_all();
  void* block = try_allocate(zone, request);
  // An interceptor has counted on the size of the class.
  return block || zone.interceptor ? block : helper_scavenge(zone, request);
}

void* direct::allocate_run(Zone& zone, const Request& request, bool guarded) {
  const RunRequest run_request{.size = good_size(zone, request),
                               .alignment = request.alignment,
                               .growing = request.growing,
                               .guarded = guarded};
  Run* run = helper_create_run(zone, run_request);
  if (run == nullptr) return nullptr;
  run->size = run_request.size;
  if (request.zeroed) run->clear(run->size);
  run->is_zero = false;
  return run->block();
}

void direct::deallocate(const Block& block) {
  if (block.run != nullptr) return helper_free_run(*block.zone, block.run);
  segregated_free_block(*block.zone, block.size_class, block.pointer);
}

void* direct::reallocate(const Block& block, size_t size) {
  if (block.run ? helper_resize_run(block.run, size) : fits_in_place(block.size, size)) {
    return block.run ? block.run->block() : block.pointer;
  }
  const bool growing = size > block.size;
  void* moved =
      try_allocate(*block.zone, {.size = size_after_move(block.size, size), .growing = growing});
  if (moved == nullptr && !growing) return block.pointer;
  if (moved == nullptr) moved = direct::allocate(*block.zone, {size});
  if (moved == nullptr) return nullptr;
  memcpy(moved, block.pointer, std::min(size, block.size));
  direct::deallocate(block);
  return moved;
}

size_t direct::good_size(const Zone& zone, const Request& request) {
  const SizeClass size_class = helper_class_for(zone, request);
  if (size_class != kNoClass && !is_run_class(size_class)) return class_size(size_class);
  return align_up(std::max<size_t>(request.size, 1), kPageSize);
}

size_t relieve_pressure(Zone* only) {
  ensure_started();
  const auto held = [] {
    const page_heap::Statistics pages = page_heap::statistics();
    return pages.used + pages.kept;
  };
  const size_t before = held();
  size_t purged = 0;
  for_one_or_each_zone(only, [&](Zone& zone) {
    threads::flush(zone);
    zone.trim(Heap::Magazines::kAll);
    zone.release_trapped(true);
    if (zone.purgeable) purge(zone, purged);
  });
  page_heap::release_all();
  return purged + subtract_or_zero(before, held());
}

}  // namespace nz
