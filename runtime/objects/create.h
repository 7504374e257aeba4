// The way from [Class alloc] to calloc, under objc4's names.
#pragma once

#include "classes/isa.h"

namespace nanozone::objc {

// NSObject's +alloc and +allocWithZone:. As in objc4, the zone is ignored.
id _objc_rootAlloc(Class cls);
id _objc_rootAllocWithZone(Class cls);

// Like +alloc, with room after the ivars, and without a message to the class.
id alloc_with_extra_bytes(Class cls, size_t extra_bytes);

}  // namespace nanozone::objc
