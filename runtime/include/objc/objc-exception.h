/* Exceptions. A thrown object is a C++ exception of type id. */
#ifndef OBJC_OBJC_EXCEPTION_H
#define OBJC_OBJC_EXCEPTION_H

#include <objc/objc.h>

typedef id (*objc_exception_preprocessor)(id exception);
typedef int (*objc_exception_matcher)(Class catch_type, id exception);
typedef void (*objc_uncaught_exception_handler)(id exception);

OBJC_EXPORT OBJC_NORETURN void objc_exception_throw(id exception);
OBJC_EXPORT OBJC_NORETURN void objc_exception_rethrow(void);
OBJC_EXPORT id objc_begin_catch(void* unwind_exception);
OBJC_EXPORT void objc_end_catch(void);
OBJC_EXPORT OBJC_NORETURN void objc_terminate(void);

/* Each returns the function that it replaces. */
OBJC_EXPORT objc_exception_preprocessor objc_setExceptionPreprocessor(objc_exception_preprocessor);
OBJC_EXPORT objc_exception_matcher objc_setExceptionMatcher(objc_exception_matcher);
OBJC_EXPORT objc_uncaught_exception_handler
    objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler);

#endif
