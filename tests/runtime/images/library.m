#include "../check.h"
#include "shape.h"

void record(const char* event) { note(event); }
const char* recorded(void) { return notes; }
Protocol* library_protocol(void) { return @protocol(Drawable); }
SEL library_selector(void) { return @selector(sides); }

@implementation Shape {
  char _hidden[37];
}
+ (void)load {
  record("Shape");
}
- (id)init {
  memset(_hidden, 'x', sizeof _hidden);
  return self;
}
- (BOOL)isIntact {
  return _hidden[0] == 'x' && memcmp(_hidden, _hidden + 1, sizeof _hidden - 1) == 0;
}
- (int)sides {
  return 0;
}
@end

// The executable's constructors have yet to run.
__attribute__((constructor)) static void constructor(void) {
  record([[objc_getClass("Square") new] sides] == 4 ? "library" : "library-without-Square");
}
