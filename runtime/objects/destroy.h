// The end of an object, in objc4's order: -dealloc from the subclass up, the ivars' destructors
// from the subclass up, associated objects, weak references, and then the memory.
#pragma once

#include "classes/isa.h"

namespace nanozone::objc {

// Set at start-up, from NSZombieEnabled.
[[gnu::visibility("hidden")]] extern bool zombies_enabled;

void destruct_ivars(id object, Class cls);

// Drops everything that the runtime's tables hold about the object.
void forget_object(id object);

// NSObject's -dealloc.
inline void root_dealloc(id object, uintptr_t word) {
  constexpr uintptr_t kNeedsMoreThanFree =
      isa::kHasAssociations | isa::kHasDestructors | isa::kWeaklyReferenced | isa::kHasSideCount;
  if (usually((word & (kNeedsMoreThanFree | isa::kPacked)) == isa::kPacked) &&
      usually(!zombies_enabled))
    return free(object);
  object_dispose(object);
}

}  // namespace nanozone::objc
