#include <malloc/malloc.h>
#include <stdio.h>

static void print_event(uint32_t type, uintptr_t zone, uintptr_t arg2, uintptr_t arg3,
                        uintptr_t result, uint32_t frames_to_skip) {
  if (!(type & MALLOC_LOG_TYPE_ALLOCATE)) return;
  printf("%zu bytes\n", (size_t)(type & MALLOC_LOG_TYPE_DEALLOCATE ? arg3 : arg2));
}

int main(void) {
  malloc_logger = print_event;
  void* block = malloc_zone_calloc(malloc_default_zone(), 3, 8);
  malloc_logger = NULL;
  malloc_zone_free(malloc_default_zone(), block);
}
// Prints: 24 bytes
