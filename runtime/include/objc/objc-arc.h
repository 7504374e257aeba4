/* The calls that clang makes for allocation, ownership and properties, for use from C, C++ and
 * Objective-C without ARC. Clang's "Automatic Reference Counting" document specifies most. */
#ifndef OBJC_OBJC_ARC_H
#define OBJC_OBJC_ARC_H

#include <objc/runtime.h>

OBJC_EXPORT OBJC_RETURNS_RETAINED id objc_alloc(Class cls);
OBJC_EXPORT OBJC_RETURNS_RETAINED id objc_allocWithZone(Class cls);
OBJC_EXPORT OBJC_RETURNS_RETAINED id objc_alloc_init(Class cls);

OBJC_EXPORT id objc_retain(id object);
OBJC_EXPORT void objc_release(id object);
OBJC_EXPORT id objc_autorelease(id object);
OBJC_EXPORT id objc_retainAutorelease(id object);
OBJC_EXPORT id objc_retainBlock(id block);
OBJC_EXPORT void objc_storeStrong(id* location, id object);

OBJC_EXPORT void* objc_autoreleasePoolPush(void);
OBJC_EXPORT void objc_autoreleasePoolPop(void* token);

OBJC_EXPORT id objc_autoreleaseReturnValue(id object);
OBJC_EXPORT id objc_retainAutoreleaseReturnValue(id object);
OBJC_EXPORT id objc_retainAutoreleasedReturnValue(id object);
OBJC_EXPORT id objc_unsafeClaimAutoreleasedReturnValue(id object);

/* Given a deallocating object, the OrNil forms store nil and the others abort. */
OBJC_EXPORT id objc_initWeak(id* location, id object);
OBJC_EXPORT id objc_initWeakOrNil(id* location, id object);
OBJC_EXPORT id objc_storeWeakOrNil(id* location, id object);
OBJC_EXPORT id objc_loadWeakRetained(id* location);
OBJC_EXPORT void objc_copyWeak(id* to, id* from);
OBJC_EXPORT void objc_moveWeak(id* to, id* from);
OBJC_EXPORT void objc_destroyWeak(id* location);

OBJC_EXPORT id objc_getProperty(id self, SEL selector, ptrdiff_t offset, BOOL atomic);
/* `copy` is 0 to retain the value, 2 for a mutable copy, and anything else for a copy. */
OBJC_EXPORT void objc_setProperty(id self, SEL selector, ptrdiff_t offset, id value, BOOL atomic,
                                  signed char copy);
OBJC_EXPORT void objc_setProperty_atomic(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_nonatomic(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_atomic_copy(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_nonatomic_copy(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_copyStruct(void* to, const void* from, ptrdiff_t size, BOOL atomic,
                                 BOOL has_strong);
OBJC_EXPORT void objc_copyCppObjectAtomic(void* to, const void* from,
                                          void (*copy)(void* to, const void* from));

#endif
