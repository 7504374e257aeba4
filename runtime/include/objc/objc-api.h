/* Macros that the other headers share. */
#ifndef OBJC_OBJC_API_H
#define OBJC_OBJC_API_H

#include <objc/objc-image.h>

#define OBJC_API_VERSION 2

#ifdef __cplusplus
#define OBJC_EXTERN extern "C"
#else
#define OBJC_EXTERN extern
#endif
#define OBJC_VISIBLE __attribute__((visibility("default")))
#define OBJC_EXPORT OBJC_EXTERN OBJC_VISIBLE
#define OBJC_NORETURN __attribute__((noreturn))
#define OBJC_ROOT_CLASS __attribute__((objc_root_class))

#ifdef __OBJC__
#define OBJC_UNRETAINED __unsafe_unretained
#define OBJC_RETURNS_RETAINED __attribute__((ns_returns_retained))
#if __has_feature(objc_arc)
#define OBJC_ARC_UNAVAILABLE __attribute__((unavailable("not available under ARC")))
#endif
#else
#define OBJC_UNRETAINED
#define OBJC_RETURNS_RETAINED
#endif
#ifndef OBJC_ARC_UNAVAILABLE
#define OBJC_ARC_UNAVAILABLE
#endif

#endif
