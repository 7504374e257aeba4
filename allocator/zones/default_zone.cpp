#include "zones/default_zone.h"

#include <cerrno>

#include "support/options.h"
#include "zones/callbacks.h"
#include "zones/created_zone.h"
#include "zones/helper_zone.h"
#include "zones/lifecycle.h"
#include "zones/logger.h"
#include "zones/ownership.h"
#include "zones/registry.h"
#include "zones/zone_api.h"

namespace nz {

constinit Relaxed<uint8_t> class_for_quanta[quanta_of(kLargestSlabBlock) + 1];

NZ_THREAD_LOCAL size_t unwatched_bytes = 0;

namespace {

constexpr ClassTable kNanoFirstClassForQuanta = make_class_table(true);
// Null unless the hit path is closed for sampling alone.
constinit Relaxed<const ClassTable*> sampled_classes;

// The way round the closed hit path, while it is closed only for sampling.
NZ_INLINE void* try_malloc_unwatched(size_t size) {
  if (size >= unwatched_bytes || (size | logger_address()) > kLargestSlabBlock) return nullptr;
  const ClassTable* classes = sampled_classes;
  if (classes == nullptr) return nullptr;
  void* block = threads::default_cache->try_pop((*classes)[quanta_of(size)]);
  if (block != nullptr) unwatched_bytes -= size;
  return block;
}

NZ_INLINE bool is_open() { return class_for_quanta[0] != kNoClass && logger_address() == 0; }

// The commonest misses: the block is a run, or the LIFO is empty.
NZ_INLINE void* try_cached_run(size_t size, size_t alignment = 1) {
  return is_open() ? helper_try_cached_run(size, alignment) : nullptr;
}

// Null unless `pointer` is a live run of the built-in zone, and the hit paths are open.
NZ_INLINE Run* plain_run(const void* pointer) {
  if (address_of(pointer) % kPageSize != 0 || !is_open()) return nullptr;
  Run* run = page_map::run_at(address_of(pointer));
  const bool live = run && run->block() == pointer && !run->is_free;
  return live && run->magazine->heap() == &builtin_zone ? run : nullptr;
}

NZ_INLINE void* try_refill(size_t size) {
  if (size > kLargestSlabBlock || !is_open() || !threads::has_cache()) return nullptr;
  const SizeClass size_class = class_for_quanta[quanta_of(size)];
  return size_class != kNoClass ? threads::default_cache->refill_and_pop(size_class) : nullptr;
}

[[gnu::noinline]] void* malloc_with_refill(size_t size) {
  void* block = try_refill(size);
  return block ? block : zone_api::malloc(&default_zone, size);
}

// The stand-in's callback for each of the first zone's.
template <auto kCallback, typename... Arguments>
auto to_first_zone(malloc_zone_t* /*stand_in*/, Arguments... arguments) {
  malloc_zone_t* zone = registry::first();
  if constexpr (std::is_member_pointer_v<decltype(kCallback)>) {
    return (zone->*kCallback)(zone, arguments...);
  } else {
    return kCallback(zone, arguments...);
  }
}

void* default_zone_malloc(malloc_zone_t* stand_in, size_t size) {
  if (registry::first() == &builtin_zone) return allocate(builtin_zone, {size});
  return to_first_zone<&malloc_zone_t::malloc>(stand_in, size);
}

void* default_zone_calloc(malloc_zone_t* stand_in, size_t count, size_t size) {
  if (registry::first() == &builtin_zone) {
    return allocate(builtin_zone, {.size = saturating_product(count, size), .zeroed = true});
  }
  return to_first_zone<&malloc_zone_t::calloc>(stand_in, count, size);
}

void default_zone_free_definite_size(malloc_zone_t* stand_in, void* pointer, size_t /*size*/) {
  to_first_zone<&malloc_zone_t::free>(stand_in, pointer);
}

void default_zone_destroy(malloc_zone_t* /*stand_in*/) { warn("this zone cannot be destroyed"); }

[[gnu::noinline]] void free_by_owner(void* pointer, Call call) {
  const Block block = find_after_miss(pointer);
  const Owner owner = find_any_owner(block);
  if (owner.zone == nullptr) abort_on_misuse(block, call);
  logger::freeing(public_face(owner.zone), pointer);
  if (owner.zone == block.zone) return deallocate(block);
  const int saved_errno = errno;
  if (supports<&malloc_zone_t::free_definite_size, 6>(owner.zone)) {
    owner.zone->free_definite_size(owner.zone, pointer, owner.size);
  } else {
    owner.zone->free(owner.zone, pointer);
  }
  errno = saved_errno;
}

[[gnu::noinline]] void* realloc_by_owner(void* pointer, size_t size) {
  const Block block = find_after_miss(pointer);
  malloc_zone_t* zone = find_any_owner(block).zone;
  if (zone == nullptr) abort_on_misuse(block, Call::kRealloc);
  void* resized = zone == block.zone ? reallocate(block, size) : zone->realloc(zone, pointer, size);
  return logger::reallocated(public_face(zone), pointer, size, or_out_of_memory(resized));
}

}  // namespace

constinit malloc_zone_t default_zone = {
    .reserved1 = nullptr,
    .reserved2 = nullptr,
    .size = to_first_zone<&malloc_zone_t::size, const void*>,
    .malloc = default_zone_malloc,
    .calloc = default_zone_calloc,
    .valloc = to_first_zone<&malloc_zone_t::valloc, size_t>,
    .free = to_first_zone<&malloc_zone_t::free, void*>,
    .realloc = to_first_zone<&malloc_zone_t::realloc, void*, size_t>,
    .destroy = default_zone_destroy,
    .zone_name = kBuiltinZoneName,
    .batch_malloc = to_first_zone<forward::batch_malloc, size_t, void**, unsigned>,
    .batch_free = to_first_zone<forward::batch_free, void**, unsigned>,
    .introspect = &default_zone_introspection,
    .version = kZoneVersion,
    .memalign = to_first_zone<forward::memalign, size_t, size_t>,
    .free_definite_size = default_zone_free_definite_size,
    .pressure_relief = to_first_zone<forward::pressure_relief, size_t>,
    .claimed_address = to_first_zone<forward::claimed_address, void*>,
};

void set_hit_paths(HitPaths state) {
  const ClassTable& classes = options.nano_zone ? kNanoFirstClassForQuanta : kHelperClassForQuanta;
  for (size_t quanta = 0; quanta < classes.size(); ++quanta) {
    class_for_quanta[quanta] = state == HitPaths::kOpen ? classes[quanta] : kNoClass;
  }
  sampled_classes = state == HitPaths::kSampled ? &classes : nullptr;
  window::set_hidden(state == HitPaths::kClosed);
}

void* malloc_miss(size_t size) {
  void* block = size > kLargestSlabBlock ? try_cached_run(size) : try_malloc_unwatched(size);
  return block ? block : malloc_with_refill(size);
}

void* calloc_miss(size_t count, size_t size) {
  const size_t bytes = saturating_product(count, size);
  void* block = try_malloc_unwatched(bytes);
  if (block == nullptr) block = try_refill(bytes);
  return block ? clear_block(block, bytes) : zone_api::calloc(&default_zone, count, size);
}

void* memalign_miss(size_t alignment, size_t size) {
  void* block = size > kLargestSlabBlock ? try_cached_run(size, alignment) : nullptr;
  return block ? block : malloc_zone_memalign(&default_zone, alignment, size);
}

void free_miss(void* pointer) {
  if (pointer == nullptr) return;
  if (SizeClass size_class = kNoClass; is_plain_block(pointer, size_class)) {
    return threads::default_cache->make_room_and_push(size_class, pointer);
  }
  if (Run* run = plain_run(pointer); run && threads::default_cache->runs().try_push(run)) return;
  if ((logger_address() | registry::custom_zone_count) == 0 && try_free_in_zone(pointer)) return;
  free_by_owner(pointer, Call::kFree);
}

void free_for_realloc(void* pointer) {
  if (!try_free(pointer)) free_by_owner(pointer, Call::kRealloc);
}

void* realloc_move(void* block, size_t size, SizeClass size_class) {
  const size_t usable = class_size(size_class);
  void* moved = try_malloc(size_after_move(usable, size));
  if (moved == nullptr) moved = try_malloc_unwatched(size_after_move(usable, size));
  if (moved == nullptr) return realloc_by_owner(block, size);
  memcpy(moved, block, std::min(usable, size));
  if (!threads::default_cache->try_push(size_class, block)) free_miss(block);
  return moved;
}

void* realloc_miss(void* pointer, size_t size) {
  const Run* run = plain_run(pointer);
  return run && run_fits_in_place(run->size, size) ? pointer : realloc_by_owner(pointer, size);
}

size_t usable_size_miss(const void* pointer) {
  if (const Run* run = plain_run(pointer)) return run->size;
  return pointer ? find_any_owner(find_after_miss(pointer)).size : 0;
}

}  // namespace nz
