// An object that notes its name when it is deallocated.
#pragma once

#include "check.h"

@interface Tracked : NSObject
@property(nonatomic) const char* name;
@end

@implementation Tracked
- (void)dealloc {
  if (_name) note(_name);
#if !__has_feature(objc_arc)
  [super dealloc];
#endif
}
@end

static inline NS_RETURNS_RETAINED Tracked* new_tracked(const char* name) {
  Tracked* object = [Tracked new];
  object.name = name;
  return object;
}
