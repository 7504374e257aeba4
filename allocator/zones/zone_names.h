// Copies of zones' names. They live in metadata, so they do not count as any zone's blocks.
#pragma once

#include <malloc/malloc.h>

namespace nz::zone_names {

// Keeps the old name if there is no memory for the new one.
void set(malloc_zone_t* zone, const char* name);
// Leaves alone a name that the program has assigned itself.
void clear(malloc_zone_t* zone);

}  // namespace nz::zone_names
