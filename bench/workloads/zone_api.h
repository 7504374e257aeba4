// The workloads are not linked with any allocator. These references stay null unless the preloaded
// one has zones.
#pragma once

#include <nanozone/zone.hpp>

#pragma weak malloc_create_zone
#pragma weak malloc_default_zone
#pragma weak malloc_destroy_zone
#pragma weak malloc_set_zone_name
#pragma weak malloc_zone_batch_free
#pragma weak malloc_zone_batch_malloc
#pragma weak malloc_zone_free
#pragma weak malloc_zone_malloc
#pragma weak malloc_zone_memalign

namespace nanozone::bench {

inline bool have_zones() { return &malloc_create_zone != nullptr; }

}  // namespace nanozone::bench
