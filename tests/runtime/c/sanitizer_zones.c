// Under a sanitizer, malloc is the sanitizer's. This is the little of the zone API that the
// runtime needs then.
#include <malloc/malloc.h>
#include <sanitizer/allocator_interface.h>

size_t malloc_size(const void* block) {
  return __sanitizer_get_ownership(block) ? __sanitizer_get_allocated_size(block) : 0;
}

malloc_zone_t* malloc_default_zone(void) { return NULL; }
