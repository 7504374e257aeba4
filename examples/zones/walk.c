#include <malloc/malloc.h>
#include <stdio.h>

static void add_up(task_t task, void* total, unsigned type, vm_range_t* blocks, unsigned count) {
  for (unsigned i = 0; i < count; ++i) *(size_t*)total += blocks[i].size;
}

int main(void) {
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  for (int i = 0; i < 10; ++i) malloc_zone_malloc(zone, 32);

  size_t total = 0;
  zone->introspect->enumerator(mach_task_self(), &total, MALLOC_PTR_IN_USE_RANGE_TYPE,
                               (vm_address_t)zone, NULL, add_up);
  printf("%zu bytes, %s\n", total, malloc_zone_check(zone) ? "sound" : "corrupt");
  malloc_destroy_zone(zone);
}
// Prints: 320 bytes, sound
