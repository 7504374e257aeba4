// The root class. A class object with no class method of a name uses the instance method.
#include <malloc/malloc.h>
#include <objc/objc-arc.h>

#include "classes/protocols.h"
#include "foundation/foundation.h"
#include "messages/lookup.h"
#include "objects/autorelease.h"
#include "objects/create.h"
#include "objects/destroy.h"

namespace nanozone::objc {

// Clang reads 64 bits.
OBJC_VISIBLE constinit int32_t isa_offset[2] __asm__("OBJC_IVAR_$_NSObject.isa") = {};

namespace {

constinit StaticList<objc_ivar, 1> root_ivars = {
    .entries = {{isa_offset, "isa", "#", 3, sizeof(Class)}}};

// [object class], which a subclass may override to hide the real one.
[[gnu::always_inline]] inline Class apparent_class(id object) {
  Class cls = class_of(object);
  return cls->traits() & objc_class::kRootClass ? cls : send<Class>(object, "class"_sel);
}

SEL require_selector(id receiver, SEL selector) {
  if (!selector) send<void>(receiver, "doesNotRecognizeSelector:"_sel, selector);
  return selector;
}

}  // namespace

// Clang takes NSObject to be 8 bytes, and folds its direct subclasses' ivar offsets.
DEFINE_CLASS_PAIR(NSObject, class_ro_t::kRoot, nullptr, &NSObject_class, objc_object,
                  &adopts_nsobject.header, &root_ivars.header, &nsobject_properties.header)

// Life cycle

CLASS_METHOD(NSObject, load, "load", void) {}
CLASS_METHOD(NSObject, initialize, "initialize", void) {}
CLASS_METHOD(NSObject, alloc, "alloc", id) { return _objc_rootAlloc(self); }
CLASS_METHOD(NSObject, allocWithZone, "allocWithZone:", id, _NSZone*) {
  return _objc_rootAllocWithZone(self);
}
CLASS_METHOD(NSObject, new, "new", id) { return objc_alloc_init(self); }
INSTANCE_METHOD(NSObject, init, "init", id) { return self; }
INSTANCE_METHOD(NSObject, dealloc, "dealloc", void) {
  if (is_in_memory(self)) root_dealloc(self, load_acquire(isa_word(self)));
}
CLASS_METHOD(NSObject, dealloc, "dealloc", void) {}
INSTANCE_METHOD(NSObject, zone, "zone", _NSZone*) {
  return reinterpret_cast<_NSZone*>(malloc_default_zone());
}

INSTANCE_METHOD(NSObject, copy, "copy", id) {
  return send(self, "copyWithZone:"_sel, static_cast<void*>(nullptr));
}
INSTANCE_METHOD(NSObject, mutableCopy, "mutableCopy", id) {
  return send(self, "mutableCopyWithZone:"_sel, static_cast<void*>(nullptr));
}
CLASS_METHOD(NSObject, copyWithZone, "copyWithZone:", id, _NSZone*) { return self->as_object(); }
CLASS_METHOD(NSObject, mutableCopyWithZone, "mutableCopyWithZone:", id, _NSZone*) {
  return self->as_object();
}

// Reference counting

INSTANCE_METHOD(NSObject, retain, "retain", id) { return root_retain(self); }
INSTANCE_METHOD(NSObject, release, "release", void) { root_release(self); }
INSTANCE_METHOD(NSObject, autorelease, "autorelease", id) { return root_autorelease(self); }
INSTANCE_METHOD(NSObject, retainCount, "retainCount", NSUInteger) {
  return root_retain_count(self);
}
INSTANCE_METHOD(NSObject, allowsWeakReference, "allowsWeakReference", BOOL) {
  return !(current_state(self) & isa::kDeallocating);
}
INSTANCE_METHOD(NSObject, retainWeakReference, "retainWeakReference", BOOL) {
  return root_try_retain(self);
}
IMMORTAL_METHODS(CLASS_METHOD, NSObject)

// Identity

INSTANCE_METHOD(NSObject, self, "self", id) { return self; }
INSTANCE_METHOD(NSObject, getClass, "class", Class) { return class_of(self); }
CLASS_METHOD(NSObject, getClass, "class", Class) { return self; }
INSTANCE_METHOD(NSObject, superclass, "superclass", Class) {
  return class_getSuperclass(apparent_class(self));
}
CLASS_METHOD(NSObject, superclass, "superclass", Class) { return class_getSuperclass(self); }
INSTANCE_METHOD(NSObject, isProxy, "isProxy", BOOL) { return NO; }
INSTANCE_METHOD(NSObject, isEqual, "isEqual:", BOOL, id other) { return self == other; }
CLASS_METHOD(NSObject, isEqual, "isEqual:", BOOL, id other) { return self->as_object() == other; }
INSTANCE_METHOD(NSObject, hash, "hash", NSUInteger) { return reinterpret_cast<NSUInteger>(self); }
CLASS_METHOD(NSObject, hash, "hash", NSUInteger) { return reinterpret_cast<NSUInteger>(self); }

INSTANCE_METHOD(NSObject, isKindOfClass, "isKindOfClass:", BOOL, Class cls) {
  return inherits_from(apparent_class(self), cls);
}
CLASS_METHOD(NSObject, isKindOfClass, "isKindOfClass:", BOOL, Class cls) {
  return inherits_from(self->metaclass, cls);
}
INSTANCE_METHOD(NSObject, isMemberOfClass, "isMemberOfClass:", BOOL, Class cls) {
  return apparent_class(self) == cls;
}
CLASS_METHOD(NSObject, isMemberOfClass, "isMemberOfClass:", BOOL, Class cls) {
  return self->metaclass == cls;
}
CLASS_METHOD(NSObject, isSubclassOfClass, "isSubclassOfClass:", BOOL, Class cls) {
  return inherits_from(self, cls);
}
INSTANCE_METHOD(NSObject, conformsToProtocol, "conformsToProtocol:", BOOL, id protocol) {
  return class_or_superclass_conforms(apparent_class(self), protocol);
}
CLASS_METHOD(NSObject, conformsToProtocol, "conformsToProtocol:", BOOL, id protocol) {
  return class_or_superclass_conforms(self, protocol);
}

INSTANCE_METHOD(NSObject, description, "description", id) {
  return make_string(format_text("<%s: %p>", class_getName(apparent_class(self)), self));
}
CLASS_METHOD(NSObject, description, "description", id) { return make_string(self->name()); }
INSTANCE_METHOD(NSObject, debugDescription, "debugDescription", id) {
  return send(self, "description"_sel);
}

// Messages

INSTANCE_METHOD(NSObject, respondsToSelector, "respondsToSelector:", BOOL, SEL selector) {
  return class_respondsToSelector(apparent_class(self), selector);
}
CLASS_METHOD(NSObject, respondsToSelector, "respondsToSelector:", BOOL, SEL selector) {
  return class_respondsToSelector(self->metaclass, selector);
}
CLASS_METHOD(NSObject, instancesRespondToSelector, "instancesRespondToSelector:", BOOL,
             SEL selector) {
  return class_respondsToSelector(self, selector);
}
INSTANCE_METHOD(NSObject, methodForSelector, "methodForSelector:", IMP, SEL selector) {
  return class_getMethodImplementation(class_of(self), require_selector(self, selector));
}
CLASS_METHOD(NSObject, instanceMethodForSelector, "instanceMethodForSelector:", IMP, SEL selector) {
  return class_getMethodImplementation(self, require_selector(self->as_object(), selector));
}

INSTANCE_METHOD(NSObject, perform, "performSelector:", id, SEL selector) {
  return send(self, require_selector(self, selector));
}
INSTANCE_METHOD(NSObject, perform1, "performSelector:withObject:", id, SEL selector, id object) {
  return send(self, require_selector(self, selector), object);
}
INSTANCE_METHOD(NSObject, perform2, "performSelector:withObject:withObject:", id, SEL selector,
                id first, id second) {
  return send(self, require_selector(self, selector), first, second);
}

CLASS_METHOD(NSObject, resolveInstanceMethod, "resolveInstanceMethod:", BOOL, SEL) { return NO; }
CLASS_METHOD(NSObject, resolveClassMethod, "resolveClassMethod:", BOOL, SEL) { return NO; }
INSTANCE_METHOD(NSObject, forwardingTarget, "forwardingTargetForSelector:", id, SEL) { return nil; }
CLASS_METHOD(NSObject, forwardingTarget, "forwardingTargetForSelector:", id, SEL) { return nil; }
INSTANCE_METHOD(NSObject, doesNotRecognize, "doesNotRecognizeSelector:", void, SEL selector) {
  report_unrecognized_selector(self, selector);
}
CLASS_METHOD(NSObject, doesNotRecognize, "doesNotRecognizeSelector:", void, SEL selector) {
  report_unrecognized_selector(self->as_object(), selector);
}

}  // namespace nanozone::objc
