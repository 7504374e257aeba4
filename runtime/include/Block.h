/* Copying blocks to the heap, and releasing them. */
#ifndef OBJC_BLOCK_H
#define OBJC_BLOCK_H

#include <objc/objc-api.h>

OBJC_EXPORT void* _Block_copy(const void* block);
OBJC_EXPORT void _Block_release(const void* block);

/* For the compiler's copy and dispose helpers. */
OBJC_EXPORT void _Block_object_assign(void* to, const void* object, int kind);
OBJC_EXPORT void _Block_object_dispose(const void* object, int kind);

#define Block_copy(...) ((__typeof__(__VA_ARGS__))_Block_copy((const void*)(__VA_ARGS__)))
#define Block_release(...) _Block_release((const void*)(__VA_ARGS__))

#endif
