/* Succeeds if nanozone serves libc's allocations and the zone API works. */
#include <malloc/malloc.h>
#include <nanozone/nanozone.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char* copy = strdup("allocated inside libc");
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  const int works = nanozone_owner(copy) == NANOZONE_OWNER_NANO &&
                    malloc_zone_from_ptr(malloc_zone_malloc(zone, 40)) == zone;
  malloc_destroy_zone(zone);
  free(copy);
  return !works;
}
