// The start of a program with many classes, which `compare` generates. With an argument, it makes
// an instance of each. Prints the KiB of memory that the process has dirtied.
#include <stdio.h>

#include "root.h"

#define CLASS(number)                                     \
  @interface Class                                        \
  ##number : NSObject { long _count; }                    \
  @end                                                    \
  @implementation Class                                   \
  ##number - (long)count { return _count; }               \
  -(long)own##number {                                    \
    return [self count];                                  \
  }                                                       \
  @end                                                    \
  static void use##number(void) {                         \
    Class##number* object = [[Class##number alloc] init]; \
    [object own##number];                                 \
    [object release];                                     \
  }
#ifndef EACH_NUMBER
#define EACH_NUMBER(DO) DO(0)
#endif
EACH_NUMBER(CLASS)

int main(int argc, char** argv) {
  use0();
#define USE(number) use##number();
  if (argc > 1) {
    EACH_NUMBER(USE)
  }

  // Private_Dirty would also count the pages of files that are not yet written back.
  FILE* usage = fopen("/proc/self/smaps_rollup", "r");
  char line[256];
  while (usage && fgets(line, sizeof line, usage)) {
    long kibibytes;
    if (sscanf(line, "Anonymous: %ld", &kibibytes) == 1) return printf("%ld\n", kibibytes) < 0;
  }
  return 1;
}
