// Classes made at run time.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// The superclass is null or realized. The result is realized and under construction; it is null
// if `extra_bytes` cannot be had.
Class allocate_pair_locked(Class superclass, const char* name, size_t extra_bytes);
void register_pair_locked(Class cls);
void free_pair_locked(Class cls);

// Whether a word, which may be anything, is the address of a class.
bool could_be_class(uintptr_t word);

}  // namespace nanozone::objc
