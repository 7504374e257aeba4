#include "diagnostics/interceptor.h"

#include <cstdlib>

#include "diagnostics/ended_threads.h"
#include "diagnostics/heap_walk.h"
#include "diagnostics/limits.h"
#include "diagnostics/profile.h"
#include "diagnostics/statistics.h"
#include "zones/growth.h"
#include "zones/lifecycle.h"

namespace nz::diagnostics {
namespace {

// Below this rate, giving each sample a run of its own costs more than seeing every free.
constexpr size_t kLeastRateForRuns = 64 * KiB;

constinit Relaxed<int> allocate_fill = -1;
constinit Relaxed<int> free_fill = -1;
constinit std::atomic<size_t> call_count{0};

bool tracks_every_block() { return options.stack_logging || options.leaks; }
bool samples_as_runs() { return options.profile_rate >= kLeastRateForRuns; }
bool tracks_slab_blocks() {
  return tracks_every_block() || (profile_path.is_set() && !samples_as_runs());
}

void check_heap_when_due() {
  if (options.check_heap_start == 0) return;
  const size_t calls = call_count.fetch_add(1, std::memory_order_relaxed) + 1;
  if (calls < options.check_heap_start) return;
  if ((calls - options.check_heap_start) % options.check_heap_each != 0) return;
  bool sound = true;
  for_each_zone([&](Zone& zone) { sound &= check_zone(zone); });
  if (sound) return;
  warn("the heap is corrupt after %zu calls", calls);
  abort();
}

bool is_sampled(size_t size) { return profile_path.is_set() && take_sample(size); }

[[gnu::noinline]] void track(void* block, size_t size, bool sampled) {
  if (options.leaks) ended_threads::watch_this_thread();
  tracker::add(block, size, CapturedStack().frames(), sampled);
  if (Run* run = find_block(block).run) run->is_tracked = true;
}

void track_if_wanted(void* block, size_t size, bool sampled) {
  if (sampled || tracks_every_block()) track(block, size, sampled);
}

void untrack(const Block& block) {
  if (block.run ? block.run->is_tracked : tracks_slab_blocks()) tracker::remove(block.pointer);
  if (block.run != nullptr) block.run->is_tracked = false;
}

void fill_freed(Range range) {
  if (const int fill = free_fill; fill >= 0) memset(pointer_to(range.start), fill, range.bytes);
}

// The pages of a mapping go back to the kernel, which clears them.
bool stays_mapped(const Block& block) {
  return block.run == nullptr || block.run->source == Run::Source::kPageHeap;
}

// `wanted` is what the program asked for; the request may be larger, to leave room to grow.
// `credit` is the charge of a block that this one replaces.
void* allocate_for(Zone& zone, Request request, size_t wanted, size_t credit = 0) {
  const size_t usable = direct::good_size(zone, request);
  if (!charge(zone, subtract_or_zero(usable, credit))) return nullptr;
  const bool sampled = is_sampled(wanted);
  const bool guarded = options.guard_edges && usable > kLargestSlabBlock;
  const int fill = request.zeroed ? -1 : int{allocate_fill};
  // Stale pointers in a new block would hide leaks.
  request.zeroed |= options.leaks && fill < 0;
  // The free of a run is never on the hit path, so the free of a sample is seen.
  const bool as_run = guarded || (sampled && !tracks_slab_blocks());
  void* block =
      as_run ? direct::allocate_run(zone, request, guarded) : direct::allocate(zone, request);
  if (block == nullptr) {
    refund(zone, subtract_or_zero(usable, credit));
    return nullptr;
  }
  refund(zone, subtract_or_zero(credit, usable));
  if (fill >= 0) memset(block, fill, usable);
  track_if_wanted(block, wanted, sampled);
  return block;
}

void* watched_allocate(Zone& zone, const Request& request) {
  check_heap_when_due();
  return allocate_for(zone, request, request.size);
}

void release(const Block& block) {
  untrack(block);
  if (stays_mapped(block)) fill_freed({address_of(block.pointer), block.size});
  direct::deallocate(block);
}

void watched_free(const Block& block) {
  check_heap_when_due();
  refund(*block.zone, block.size);
  release(block);
}

// Untracked first, since the old address is anybody's once a mapping has moved.
void* resize_run(const Block& block, size_t usable, size_t wanted) {
  if (!charge(*block.zone, subtract_or_zero(usable, block.size))) return nullptr;
  const tracker::Entry entry =
      block.run->is_tracked ? tracker::find(block.pointer) : tracker::Entry{};
  untrack(block);
  if (usable < block.size && stays_mapped(block)) {
    fill_freed({address_of(block.pointer) + usable, block.size - usable});
  }
  if (!block.run->magazine->resize_run(block.run, usable)) {
    refund(*block.zone, subtract_or_zero(usable, block.size));
    block.run->is_tracked = entry.site != nullptr;
    if (entry.site != nullptr) tracker::restore(entry);
    return nullptr;
  }
  refund(*block.zone, subtract_or_zero(block.size, usable));
  auto* resized = static_cast<char*>(block.run->block());
  if (const int fill = allocate_fill; fill >= 0 && usable > block.size) {
    memset(resized + block.size, fill, usable - block.size);
  }
  track_if_wanted(resized, wanted, is_sampled(wanted));
  return resized;
}

void* watched_reallocate(const Block& block, size_t size) {
  check_heap_when_due();
  if (fits_in_place(block.size, size)) {
    if (!tracks_slab_blocks()) return block.pointer;
    untrack(block);
    track_if_wanted(block.pointer, size, is_sampled(size));
    return block.pointer;
  }
  // With room to grow if the caps allow it, or else without.
  for (const size_t target : {size_after_move(block.size, size), size}) {
    if (block.run != nullptr && std::min(target, block.size) > kLargestSlabBlock) {
      if (void* resized = resize_run(block, align_up(target, kPageSize), size)) return resized;
    }
    if (void* moved = allocate_for(*block.zone, {.size = target, .growing = size > block.size},
                                   size, block.size)) {
      memcpy(moved, block.pointer, std::min(size, block.size));
      release(block);
      return moved;
    }
  }
  return size <= block.size ? block.pointer : nullptr;
}

void watched_destroy(Zone& zone) {
  refund(zone, usage_of(&zone).in_use);
  if (!tracks_every_block() && !profile_path.is_set() && free_fill < 0) return;
  ScratchArray<Range> blocks;
  for_each_live_block(zone, [&](Range block) { blocks.push_back(block); });
  for (const Range& range : blocks) {
    const Block block = find_block(pointer_to(range.start));
    untrack(block);
    if (stays_mapped(block)) fill_freed(range);
  }
}

constexpr Interceptor kSampling{watched_allocate, watched_free, watched_reallocate, watched_destroy,
                                true};

constexpr Interceptor kWatchful{watched_allocate, watched_free, watched_reallocate, watched_destroy,
                                false};

}  // namespace

const Interceptor* interceptor_for(const Zone& zone) {
  if (allocate_fill >= 0 || free_fill >= 0 || options.guard_edges || is_capped(zone) ||
      options.check_heap_start != 0 || tracks_slab_blocks()) {
    return &kWatchful;
  }
  return profile_path.is_set() ? &kSampling : nullptr;
}

void set_fill_bytes(int on_allocate, int on_free) {
  allocate_fill = on_allocate;
  free_fill = on_free;
}

}  // namespace nz::diagnostics
