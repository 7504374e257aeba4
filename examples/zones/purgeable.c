#include <malloc/malloc.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  void* thumbnail = malloc_zone_calloc(malloc_default_purgeable_zone(), 512, 512);
  malloc_make_purgeable(thumbnail);
  malloc_zone_pressure_relief(NULL, 0);
  puts(malloc_make_nonpurgeable(thumbnail) ? "draw it again" : "still there");
  free(thumbnail);
}
// Prints: draw it again
