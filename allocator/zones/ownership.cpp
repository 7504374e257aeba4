#include "zones/ownership.h"

#include "support/report.h"
#include "zones/default_zone.h"
#include "zones/lifecycle.h"
#include "zones/registry.h"

namespace nz {

constinit Relaxed<malloc_zone_t*> foreign_zone;

namespace {

// Once a block's pages are back in the page heap, all that shows it was freed is that they are
// free.
bool lies_in_free_pages(uintptr_t address) {
  if (address % kQuantum != 0 || page_map::slab_at(address) != nullptr) return false;
  for (uintptr_t page = align_down(address, kPageSize);
       page_map::chunk_at(page) != page_map::Chunk::kUnmapped && !page_map::slab_at(page);
       page -= kPageSize) {
    if (const Run* run = page_map::run_at(page)) return address >= run->pages.end();
    if (page_map::free_span_at(page) != nullptr) break;
  }
  return true;
}

bool was_freed(const Block& block) {
  const uintptr_t address = address_of(block.pointer);
  switch (block.state) {
    case Block::State::kFreed:
      return true;
    case Block::State::kInvalid:
      return lies_in_free_pages(address);
    case Block::State::kForeign:
      return Run::was_freed_at(address);
    case Block::State::kLive:
      break;
  }
  return false;
}

}  // namespace

// A custom zone may hand out the blocks of one of ours. It is asked first where libmalloc, going in
// the registry's order, would ask it first: if it is the default, or if ours is not registered.
Owner find_owner(const Block& block) {
  const Owner ours{block.zone, block.size};
  if (registry::custom_zone_count == 0) return ours;
  const bool settled = block.is_live() && block.zone->registry_index != Zone::kUnregistered;
  size_t size = 0;
  malloc_zone_t* custom = registry::find_custom_zone([&](malloc_zone_t* zone) {
    return (!settled || zone == registry::first()) && (size = zone->size(zone, block.pointer)) != 0;
  });
  return custom ? Owner{custom, size} : ours;
}

Owner find_any_owner(const Block& block) {
  const Owner owner = find_owner(block);
  malloc_zone_t* foreign = foreign_zone;
  if (owner.zone || !foreign || block.state != Block::State::kForeign) return owner;
  const size_t size = foreign->size(foreign, block.pointer);
  return {size != 0 ? foreign : nullptr, size};
}

void abort_on_misuse(const Block& block, Call call) {
  ensure_started();
  const bool freed = was_freed(block);
  if (call == Call::kFree)
    abort_on(freed ? fault::kDoubleFree : fault::kInvalidFree, block.pointer);
  abort_on(freed ? fault::kReallocOfFreed : fault::kInvalidRealloc, block.pointer);
}

malloc_zone_t* public_face(malloc_zone_t* zone) {
  return zone == &builtin_zone && zone == registry::first() ? &default_zone : zone;
}

}  // namespace nz
