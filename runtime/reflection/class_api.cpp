// Describing, making and changing classes.
#include "classes/class_pair.h"
#include "classes/images.h"
#include "classes/realize.h"
#include "classes/tree.h"
#include "messages/initialize.h"
#include "messages/lookup.h"
#include "objects/destroy.h"

namespace nanozone::objc {
namespace {

// Why the class cannot be disposed of, or null.
const char* disposal_obstacle_locked(Class cls) {
  if (!cls->is_realized() || !cls->has(class_rw_t::kMadeAtRunTime) || cls->is_metaclass())
    return "was not made by objc_allocateClassPair";
  for (Class child = cls->rw()->first_subclass; child; child = child->rw()->next_sibling)
    if (child != cls->metaclass) return "still has subclasses";
  return nullptr;
}

Class exchange_class(id object, Class cls) {
  constexpr uintptr_t kReplaced = isa::kClassMask | isa::kHasDestructors;
  for (uintptr_t word = load_relaxed(isa_word(object));;) {
    const uintptr_t changed = is_packed(word) || word == 0
                                  ? (word & ~kReplaced) | packed_isa(cls, cls->traits())
                                  : reinterpret_cast<uintptr_t>(cls);
    if (compare_exchange(isa_word(object), word, changed)) return class_in(word);
  }
}

void set_superclass_locked(Class cls, Class superclass) {
  unlink_class_locked(cls);
  store_release(cls->superclass, superclass);
  link_class_locked(cls);
  method_changed_locked(cls, nullptr);
}

}  // namespace
}  // namespace nanozone::objc

using namespace nanozone::objc;

Class object_getClass(id object) { return object ? class_of(object) : Nil; }

const char* object_getClassName(id object) { return class_getName(object_getClass(object)); }

BOOL object_isClass(id object) { return object && class_of(object)->is_metaclass(); }

Class object_setClass(id object, Class cls) {
  if (!is_in_memory(object) || !cls) return Nil;
  // A getter may send the object -retain under a lock, where +initialize must not start.
  initialize_class(realized(cls));
  if (!cls->is_metaclass() || !class_isMetaClass(class_of(object)))
    return exchange_class(object, cls);

  // A class's traits come partly from its metaclass.
  Guard guard(runtime_lock);
  realize_locked(as_class(object));
  Class previous = exchange_class(object, cls);
  publish_traits_locked(as_class(object)->rw()->instance_class);
  return previous;
}

const char* class_getName(Class cls) { return cls ? cls->name() : "nil"; }

BOOL class_isMetaClass(Class cls) { return cls && cls->is_metaclass(); }

Class class_getSuperclass(Class cls) { return cls ? load_relaxed(cls->superclass) : Nil; }

Class class_setSuperclass(Class cls, Class superclass) {
  if (!cls || !superclass) return Nil;
  if (cls->is_initialized()) initialize_class(realized(superclass));
  Guard guard(runtime_lock);
  realize_locked(cls);
  realize_locked(superclass);
  if (inherits_from(superclass, cls) || cls->is_metaclass() || superclass->is_metaclass())
    fatal("class_setSuperclass: %s cannot inherit from %s", cls->name(), superclass->name());
  Class previous = cls->superclass;
  set_superclass_locked(cls->metaclass, superclass->metaclass);
  set_superclass_locked(cls, superclass);
  return previous;
}

int class_getVersion(Class cls) {
  if (!cls) return 0;
  const class_rw_t* rw = realized(cls)->rw();
  Guard guard(runtime_lock);
  return rw->ext ? rw->ext->version : 0;
}

void class_setVersion(Class cls, int version) {
  if (!cls) return;
  Guard guard(runtime_lock);
  realize_locked(cls);
  cls->ext_locked().version = version;
}

size_t class_getInstanceSize(Class cls) { return cls ? realized(cls)->aligned_ivar_size() : 0; }

Class objc_allocateClassPair(Class superclass, const char* name, size_t extra_bytes) {
  Guard guard(runtime_lock);
  if (!name || find_class_locked(name)) return Nil;
  if (superclass) {
    realize_locked(superclass);
    if (superclass->has(class_rw_t::kUnderConstruction) || superclass->is_metaclass()) return Nil;
  }
  return allocate_pair_locked(superclass, name, extra_bytes);
}

void objc_registerClassPair(Class cls) {
  if (!cls) return;
  Guard guard(runtime_lock);
  if (cls->is_realized() && cls->has(class_rw_t::kUnderConstruction) && !cls->is_metaclass())
    return register_pair_locked(cls);
  warn("objc_registerClassPair: class %s is not under construction", cls->name());
}

void objc_disposeClassPair(Class cls) {
  if (!cls) return;
  {
    Guard guard(runtime_lock);
    if (const char* obstacle = disposal_obstacle_locked(cls))
      return warn("objc_disposeClassPair: class %s %s, and is kept", cls->name(), obstacle);
  }
  forget_object(cls->as_object());
  forget_object(cls->metaclass->as_object());
  Guard guard(runtime_lock);
  free_pair_locked(cls);
}
