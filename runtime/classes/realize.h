// A class costs nothing until it is first used. Realizing it gives it and its metaclass their
// class_rw_t, slides its ivars past a superclass that has grown, and attaches its categories.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// Takes a class or a metaclass, and realizes the pair and its superclasses.
void realize_locked(Class cls);

inline Class realized(Class cls) {
  if (!cls->is_realized()) [[unlikely]] {
    Guard guard(runtime_lock);
    realize_locked(cls);
  }
  return cls;
}

// Attaches the category now, or when its class is realized.
void add_category_locked(Category category);

}  // namespace nanozone::objc
