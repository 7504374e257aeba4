#include <nanozone/nanozone.h>
#include <stdio.h>

int main(void) {
  malloc_zone_t* zone = malloc_create_zone(0, 0);
  nanozone_set_limit(zone, 1 << 20);
  while (malloc_zone_malloc(zone, 1024) != NULL) continue;

  nanozone_statistics_t statistics;
  nanozone_statistics(zone, &statistics);
  printf("%zu blocks, %zu bytes\n", statistics.blocks, statistics.in_use);
  malloc_destroy_zone(zone);
}
// Prints: 1024 blocks, 1048576 bytes
