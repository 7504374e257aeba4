/* Sending messages. Cast each function to the method's real type before calling it. GCC's C
 * compiler warns of such a call unless it goes through a variable. */
#ifndef OBJC_MESSAGE_H
#define OBJC_MESSAGE_H

#include <objc/runtime.h>

struct objc_super {
  OBJC_UNRETAINED id receiver;
  OBJC_UNRETAINED Class super_class; /* where the search starts */
};

#if defined(OBJC_OLD_DISPATCH_PROTOTYPES) && OBJC_OLD_DISPATCH_PROTOTYPES
#define OBJC_DISPATCH(result, name, ...) OBJC_EXPORT result name(__VA_ARGS__, ...)
#else
#define OBJC_DISPATCH(result, name, ...) OBJC_EXPORT void name(void)
#endif

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wincompatible-library-redeclaration"
#endif

/* _stret is for results returned in memory, _fpret for long double, _fp2ret for its complex. */
OBJC_DISPATCH(id, objc_msgSend, id, SEL);
OBJC_DISPATCH(void, objc_msgSend_stret, id, SEL);
OBJC_DISPATCH(long double, objc_msgSend_fpret, id, SEL);
OBJC_DISPATCH(void, objc_msgSend_fp2ret, id, SEL);
OBJC_DISPATCH(id, objc_msgSendSuper, struct objc_super*, SEL);
OBJC_DISPATCH(void, objc_msgSendSuper_stret, struct objc_super*, SEL);
OBJC_DISPATCH(id, method_invoke, id, Method);
OBJC_DISPATCH(void, method_invoke_stret, id, Method);

/* The implementation of a message that has no method. */
OBJC_DISPATCH(id, _objc_msgForward, id, SEL);
OBJC_DISPATCH(void, _objc_msgForward_stret, id, SEL);

#undef OBJC_DISPATCH

#ifdef __clang__
#pragma clang diagnostic pop
#endif

#endif
