/* The basic types of Objective-C. */
#ifndef OBJC_OBJC_H
#define OBJC_OBJC_H

#include <objc/objc-api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct objc_class* Class;
/* The word holds more than the class: read it with object_getClass. */
struct objc_object {
  Class isa;
};
typedef struct objc_object* id;
typedef struct objc_selector* SEL;

/* Cast an IMP to the method's real type before calling it. */
#if defined(OBJC_OLD_DISPATCH_PROTOTYPES) && OBJC_OLD_DISPATCH_PROTOTYPES
typedef id (*IMP)(id, SEL, ...);
#else
typedef void (*IMP)(void);
#endif

typedef signed char BOOL;
#define OBJC_BOOL_DEFINED
#define OBJC_BOOL_IS_CHAR 1
#ifdef __OBJC__
#define YES __objc_yes
#define NO __objc_no
#else
#define YES ((BOOL)1)
#define NO ((BOOL)0)
#endif

#ifndef nil
#if defined(__cplusplus) && __cplusplus >= 201103L
#define nil nullptr
#else
#define nil NULL
#endif
#endif
#ifndef Nil
#define Nil nil
#endif

OBJC_EXPORT const char* sel_getName(SEL selector);
OBJC_EXPORT SEL sel_registerName(const char* name);
OBJC_EXPORT SEL sel_getUid(const char* name);
OBJC_EXPORT BOOL sel_isMapped(SEL selector);
OBJC_EXPORT const char* object_getClassName(id object);
OBJC_EXPORT void* object_getIndexedIvars(id object);

#endif
