// Each image has its own copy of the protocols that it uses. The first of a name stands for all.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

extern objc_class Protocol_class __asm__("OBJC_CLASS_$_Protocol") OBJC_VISIBLE;

inline constinit HashMap<const char*, protocol_t*> protocols_by_name;

// Registers the protocol if it is the first of its name.
inline protocol_t* canonical_protocol_locked(protocol_t* protocol) {
  if (protocol->flags & protocol_t::kUnderConstruction) return protocol;
  protocol_t*& canonical = protocols_by_name[protocol->name];
  if (!canonical) {
    canonical = protocol;
    protocol->isa = &Protocol_class;
  }
  return canonical;
}

inline bool class_or_superclass_conforms(Class cls, Protocol* protocol) {
  while (cls && !class_conformsToProtocol(cls, protocol)) cls = class_getSuperclass(cls);
  return cls;
}

}  // namespace nanozone::objc
