#include "zones/helper_zone.h"

#include <cstring>

#include "zones/cached_blocks.h"
#include "zones/growth.h"

namespace nz {
namespace {

void* take_block(Zone& zone, SizeClass size_class, const Request& request) {
  void* block = segregated_next_block(zone, size_class);
  return block && request.zeroed ? memset(block, 0, class_size(size_class)) : block;
}

Run* take_run(Zone& zone, SizeClass size_class, const Request& request) {
  const RunRequest wanted{
      .size = size_class != kNoClass ? class_size(size_class) : std::max<size_t>(request.size, 1),
      .alignment = request.alignment,
      .size_class = size_class,
      .growing = request.growing,
      .zeroed = request.zeroed};
  ThreadCache* cache = threads::cache_for(zone);
  Run* run = cache ? cache->pop_run(wanted) : nullptr;
  return run ? run : helper_create_run(zone, wanted);
}

}  // namespace

// A block's address is a multiple of its size, so any class whose size is aligned will do. The
// class of an aligned size is one: it is that size, or a multiple of a larger power of two.
SizeClass helper_class_for(const Zone& zone, const Request& request) {
  if (zone.purgeable) return kNoClass;
  const size_t size = align_up(std::max<size_t>(request.size, 1), request.alignment);
  if (size <= kLargestSlabBlock) return helper_class(size);
  const bool cached = request.size > kLargestSlabBlock && request.size <= kLargestCachedRun;
  return cached && !request.growing && !fill_history::is_usually_filled(request.size)
             ? helper_class(request.size)
             : kNoClass;
}

Run* helper_create_run(Zone& zone, const RunRequest& request) {
  ThreadCache* cache = threads::cache_for(zone);
  Magazine* magazine = cache ? &cache->magazine() : zone.magazine_for(0);
  return magazine ? magazine->create_run(request) : nullptr;
}

void* helper_malloc(Zone& zone, const Request& request) {
  const SizeClass size_class = helper_class_for(zone, request);
  if (size_class != kNoClass && !is_run_class(size_class)) {
    return take_block(zone, size_class, request);
  }
  Run* run = take_run(zone, size_class, request);
  if (run == nullptr) return nullptr;
  if (request.zeroed) run->clear(request.size);
  void* block = run->hand_out(std::max<size_t>(request.size, 1));
  if (!request.zeroed) run->watch_for_clearing();
  return block;
}

void* helper_scavenge(Zone& zone, const Request& request) {
  const SizeClass smallest = helper_class_for(zone, request);
  if (smallest == kNoClass) return nullptr;
  // Up to twice the size, beyond which the block is better kept for a request that needs it.
  for (SizeClass size_class = smallest;
       !is_run_class(size_class) && class_size(size_class) <= 2 * class_size(smallest);
       ++size_class) {
    if (class_size(size_class) % request.alignment != 0) continue;
    if (void* block = take_block(zone, size_class, request)) return block;
  }
  return nullptr;
}

void helper_free_run(Zone& zone, Run* run) {
  run->is_free = true;
  run->observe_fill();
  if (ThreadCache* cache = threads::cache_for(zone)) return cache->push_run(run);
  Returned ignored;
  run->magazine->destroy_run(run, ignored);
}

bool helper_resize_run(Run* run, size_t size) {
  if (run_fits_in_place(run->size, size)) return true;
  if (size <= kLargestSlabBlock) return false;
  // Growth comes in steps of a quarter at least, so that many small ones take few calls.
  const size_t step = size > run->size ? run->size + run->size / 4 : 0;
  return (step > size && run->magazine->resize_run(run, step)) ||
         run->magazine->resize_run(run, size);
}

}  // namespace nz
