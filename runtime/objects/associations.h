#pragma once

#include <objc/objc.h>

#include "support/lock.h"

namespace nanozone::objc {

// Releases the object's associated values. False if it had none.
bool remove_associations(id object);

void associations_at_fork(ForkPhase phase);

}  // namespace nanozone::objc
