// Which zone a pointer belongs to, among ours, the program's own and libc's.
#pragma once

#include "zones/zone.h"

namespace nz {

// Asked last. The entry points put glibc's heap here; only size, free and realloc are used.
NZ_HIDDEN extern constinit Relaxed<malloc_zone_t*> foreign_zone;

struct Owner {
  // Null if the pointer is not the start of any zone's live block.
  malloc_zone_t* zone = nullptr;
  size_t size = 0;
};

// Among registered and created zones. `block` is what find_block made of the pointer.
Owner find_owner(const Block& block);
// The same, and then the foreign zone.
Owner find_any_owner(const Block& block);

enum class Call : uint8_t { kFree, kRealloc };
[[noreturn]] void abort_on_misuse(const Block& block, Call call);

// How the API names a zone: the first one goes by its stand-in.
malloc_zone_t* public_face(malloc_zone_t* zone);

}  // namespace nz
