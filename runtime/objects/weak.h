// Zeroing weak references.
//
// A weak variable that points to an object changes only under the lock of that object's stripe,
// and the object is not freed before its variables are cleared under the same lock. So a load
// that holds the lock and still sees the object may touch it, and try to retain it.
#pragma once

#include <objc/objc.h>

#include "support/lock.h"

namespace nanozone::objc {

void clear_weak_references(id object);

void weak_references_at_fork(ForkPhase phase);

}  // namespace nanozone::objc
