#include "counting.h"

@implementation Counting
- (id)retain {
  ++_retains;
  return [super retain];
}
- (oneway void)release {
  ++_releases;
  [super release];
}
- (id)autorelease {
  ++_autoreleases;
  return [super autorelease];
}
- (BOOL)retainWeakReference {
  ++_weakLoads;
  return !_refusesWeakLoads && [super retainWeakReference];
}
@end

void call_without_arc(id (*make)(void), void (^then)(void)) {
  make();
  then();
}

id autoreleased_without_arc(Class cls) { return [[cls new] autorelease]; }
