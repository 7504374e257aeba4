#include "shape.h"

@interface Triangle : Shape
@end
@implementation Triangle
+ (void)load {
  record("Triangle");
}
- (int)sides {
  return 3;
}
@end

// Replaces a method that has been cached, and one that has been bypassed.
#pragma clang diagnostic ignored "-Wobjc-protocol-method-implementation"
@implementation Shape (Plugin)
+ (void)load {
  record("Shape(Plugin)");
}
+ (id)allocWithZone:(NSZone*)zone {
  record("alloc");
  return [super allocWithZone:zone];
}
- (int)sides {
  return -1;
}
@end
