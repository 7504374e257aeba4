// The tree of realized classes, and what each class derives from its own and inherited methods.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// A root metaclass is a subclass of its root class, so one tree holds both kinds.
extern Class first_root_class;

void link_class_locked(Class cls);
void unlink_class_locked(Class cls);

// Visits `top` and all below it, or with null every class; superclasses first.
template <class Visit>
void for_each_subclass_locked(Class top, Visit visit) {
  for (Class cls = top ? top : first_root_class; cls;) {
    visit(cls);
    if (Class child = cls->rw()->first_subclass) {
      cls = child;
      continue;
    }
    while (cls != top && !cls->rw()->next_sibling) cls = cls->superclass;
    cls = cls == top ? nullptr : cls->rw()->next_sibling;
  }
}

// Works out the class's root behaviours and structors from its methods and its superclass's.
void derive_traits_locked(Class cls);
// Sets the fast size and flags of a class that is not a metaclass.
void publish_traits_locked(Class cls);

// Brings caches and traits up to date after a change to a method of that name in that class.
// Null for either means that it could be any.
void method_changed_locked(Class cls, SEL name);

}  // namespace nanozone::objc
