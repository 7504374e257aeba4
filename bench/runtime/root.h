// The root class of each runtime under test: NSObject, or for the other two, which have none, the
// least that does the same jobs, with every fast path that they offer turned on.
#pragma once

#include <objc/runtime.h>

#if defined(LIBOBJC2)

#include <Block.h>
#include <objc/objc-arc.h>

__attribute__((objc_root_class))
@interface NSObject {
  Class isa;
}
@end

@implementation NSObject
+ (void)_TrivialAllocInit {
}
- (void)_ARCCompliantRetainRelease {
}
- (id)retain {
  return objc_retain(self);
}
- (void)release {
  objc_release(self);
}
- (id)autorelease {
  return objc_autorelease(self);
}

#elif defined(GCC_LIBOBJC)

@interface NSObject {
  Class isa;
  long extra_references;
}
- (void)dealloc;
@end

@implementation NSObject
- (void)release {
  if (__atomic_fetch_sub(&extra_references, 1, __ATOMIC_ACQ_REL) == 0) [self dealloc];
}

#else

#include <Block.h>
#include <objc/NSObject.h>
#include <objc/objc-arc.h>

#endif

#if defined(LIBOBJC2) || defined(GCC_LIBOBJC)
+ (id)alloc {
  return class_createInstance(self, 0);
}
+ (Class)class {
  return self;
}
- (id)init {
  return self;
}
- (void)dealloc {
  object_dispose(self);
}
- (BOOL)isKindOfClass:(Class)ancestor {
  for (Class cls = object_getClass(self); cls; cls = class_getSuperclass(cls))
    if (cls == ancestor) return YES;
  return NO;
}
@end
#endif
