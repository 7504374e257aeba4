/* Allocates only inside libc, so a linker with --as-needed sees no use for the allocator.
   MallocStats=1 shows whether it is there all the same. */
#include <stdio.h>

int main(void) { return puts("hello") < 0; }
