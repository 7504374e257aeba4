/* The root class and its protocol. */
#ifndef OBJC_NSOBJECT_H
#define OBJC_NSOBJECT_H

#include <objc/NSObjCRuntime.h>

#ifdef __OBJC__

@class NSString, Protocol;
struct _NSZone;

@protocol NSObject

@property(readonly) NSUInteger hash;
@property(readonly) Class superclass;
@property(readonly, copy) NSString* description;

- (BOOL)isEqual:(id)object;
- (Class)class;
- (instancetype)self;
- (id)performSelector:(SEL)selector;
- (id)performSelector:(SEL)selector withObject:(id)object;
- (id)performSelector:(SEL)selector withObject:(id)first withObject:(id)second;
- (BOOL)isProxy;
- (BOOL)isKindOfClass:(Class)cls;
- (BOOL)isMemberOfClass:(Class)cls;
- (BOOL)conformsToProtocol:(Protocol*)protocol;
- (BOOL)respondsToSelector:(SEL)selector;
- (instancetype)retain OBJC_ARC_UNAVAILABLE;
- (oneway void)release OBJC_ARC_UNAVAILABLE;
- (instancetype)autorelease OBJC_ARC_UNAVAILABLE;
- (NSUInteger)retainCount OBJC_ARC_UNAVAILABLE;
- (struct _NSZone*)zone OBJC_ARC_UNAVAILABLE;

@optional
@property(readonly, copy) NSString* debugDescription;

@end

OBJC_ROOT_CLASS OBJC_VISIBLE @interface NSObject<NSObject> { Class isa; }

+ (void)load;
+ (void)initialize;

+ (instancetype)new;
+ (instancetype)alloc;
+ (instancetype)allocWithZone:(struct _NSZone*)zone;
- (instancetype)init NS_DESIGNATED_INITIALIZER;
- (void)dealloc;

- (id)copy;
- (id)mutableCopy;
+ (id)copyWithZone:(struct _NSZone*)zone OBJC_ARC_UNAVAILABLE;
+ (id)mutableCopyWithZone:(struct _NSZone*)zone OBJC_ARC_UNAVAILABLE;

+ (Class)class;
+ (Class)superclass;
+ (BOOL)isSubclassOfClass:(Class)cls;
+ (BOOL)conformsToProtocol:(Protocol*)protocol;
+ (BOOL)instancesRespondToSelector:(SEL)selector;
+ (IMP)instanceMethodForSelector:(SEL)selector;
- (IMP)methodForSelector:(SEL)selector;

+ (BOOL)resolveClassMethod:(SEL)selector;
+ (BOOL)resolveInstanceMethod:(SEL)selector;
- (id)forwardingTargetForSelector:(SEL)selector;
- (void)doesNotRecognizeSelector:(SEL)selector;

/* For a class with its own retain count to override; only the runtime calls them. */
- (BOOL)allowsWeakReference OBJC_ARC_UNAVAILABLE;
- (BOOL)retainWeakReference OBJC_ARC_UNAVAILABLE;

+ (NSUInteger)hash;
+ (NSString*)description;
+ (NSString*)debugDescription;

@end

#endif
#endif
