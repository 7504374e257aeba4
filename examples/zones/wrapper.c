#include <malloc/malloc.h>
#include <stdio.h>
#include <stdlib.h>

static malloc_zone_t* inner;
static volatile _Atomic int mallocs;

static size_t my_size(malloc_zone_t* zone, const void* p) { return inner->size(inner, p); }
static void* my_malloc(malloc_zone_t* zone, size_t n) {
  ++mallocs;
  return inner->malloc(inner, n);
}
static void* my_calloc(malloc_zone_t* zone, size_t k, size_t n) {
  return inner->calloc(inner, k, n);
}
static void* my_valloc(malloc_zone_t* zone, size_t n) { return inner->valloc(inner, n); }
static void* my_realloc(malloc_zone_t* zone, void* p, size_t n) {
  return inner->realloc(inner, p, n);
}
static void my_free(malloc_zone_t* zone, void* p) { inner->free(inner, p); }

static malloc_zone_t counting = {.size = my_size,
                                 .malloc = my_malloc,
                                 .calloc = my_calloc,
                                 .valloc = my_valloc,
                                 .realloc = my_realloc,
                                 .free = my_free};

int main(void) {
  vm_address_t* zones;
  unsigned count;
  malloc_get_all_zones(mach_task_self(), NULL, &zones, &count);
  inner = (malloc_zone_t*)zones[0];

  malloc_zone_register(&counting);
  malloc_zone_unregister(inner);  // the last zone moves into the gap, and so comes first
  malloc_zone_register(inner);

  void* volatile block = malloc(10);
  free(block);
  printf("%d call\n", mallocs);
}
// Prints: 1 call
