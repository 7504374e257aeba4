#include <malloc/malloc.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  malloc_set_zone_name(zone, "parser");

  void* nodes[100];
  unsigned count = malloc_zone_batch_malloc(zone, 48, nodes, 100);
  char* text = realloc(malloc_zone_malloc(zone, 10), 5000);  // stays in its zone
  printf("%u nodes and a text in %s\n", count, malloc_get_zone_name(malloc_zone_from_ptr(text)));

  malloc_destroy_zone(zone);  // frees them all
}
// Prints: 100 nodes and a text in parser
