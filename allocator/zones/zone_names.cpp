#include "zones/zone_names.h"

#include <cstring>

#include "pages/metadata.h"
#include "zones/lifecycle.h"

namespace nz::zone_names {
namespace {

// A program may set `zone_name` itself, so a copy is known by being in the list, not by its zone.
struct Name {
  Name* next;
  Name* previous;
  size_t bytes;
  char* text() { return reinterpret_cast<char*>(this + 1); }
};

// By address, so that thousands of names are found quickly. Guarded by the lock on live zones.
NZ_TABLE constinit List<Name> buckets[1021];

List<Name>& bucket_of(const char* text) { return buckets[address_of(text) % std::size(buckets)]; }

bool free_if_ours(const char* text) {
  for (Name& name : bucket_of(text)) {
    if (name.text() != text) continue;
    bucket_of(text).remove(&name);
    metadata::free(&name, name.bytes);
    return true;
  }
  return false;
}

}  // namespace

void set(malloc_zone_t* zone, const char* text) {
  if (text == zone->zone_name) return;
  Guard guard(live_zones.lock);
  char* copy = nullptr;
  if (text != nullptr) {
    const size_t bytes = sizeof(Name) + strlen(text) + 1;
    void* record = metadata::allocate(bytes);
    if (record == nullptr) return;
    auto* name = new (record) Name{nullptr, nullptr, bytes};
    copy = static_cast<char*>(memcpy(name->text(), text, bytes - sizeof(Name)));
    bucket_of(copy).push_front(name);
  }
  free_if_ours(zone->zone_name);
  zone->zone_name = copy;
}

void clear(malloc_zone_t* zone) {
  if (zone->zone_name == nullptr) return;
  Guard guard(live_zones.lock);
  if (free_if_ours(zone->zone_name)) zone->zone_name = nullptr;
}

}  // namespace nz::zone_names
