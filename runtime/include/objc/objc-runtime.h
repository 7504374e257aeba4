/* The older name for both headers. */
#include <objc/message.h>
#include <objc/runtime.h>
