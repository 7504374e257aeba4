// What the root and value classes share.
#pragma once

#include <objc/objc-arc.h>

#include <clocale>
#include <cstdarg>
#include <string>

#include "classes/builtin.h"
#include "messages/send.h"

namespace nanozone::objc {

DECLARE_CLASS(NSString)
DECLARE_CLASS(NSTaggedPointerString)
DECLARE_CLASS(NSNumber)
DECLARE_CLASS(NSTaggedPointerNumber)
DECLARE_CLASS(NSData)

extern StaticList<objc_property, 4> nsobject_properties;
extern OneProtocol adopts_nsobject;
extern OneProtocol adopts_nscopying;

inline bool is_kind_of(id object, Class cls) { return inherits_from(object_getClass(object), cls); }

// These return autoreleased objects. Bytes that are not valid UTF-8 become U+FFFD.
id make_string(std::string_view utf8);
id make_data(std::string_view bytes);

// Nil gives an empty string.
std::string utf8_of(id string);
std::string_view bytes_of(id data);

// Numbers in strings do not follow the program's locale. glibc returns a static object for this.
inline locale_t c_locale() { return newlocale(LC_ALL_MASK, "C", nullptr); }

// [super dealloc], in a method of `cls`.
inline void send_super_dealloc(id self, Class cls) {
  objc_super target = {self, cls->superclass};
  reinterpret_cast<void (*)(objc_super*, SEL)>(objc_msgSendSuper)(&target, "dealloc"_sel);
}

// For a class of tagged or constant values. Asked for an instance, as by [value.class alloc], it
// makes one of the public class.
#define NEVER_ON_HEAP(cls, public_class)                             \
  IMMORTAL_METHODS(INSTANCE_METHOD, cls)                             \
  CLASS_METHOD(cls, allocWithZone, "allocWithZone:", id, _NSZone*) { \
    return objc_allocWithZone(&public_class##_class);                \
  }

// printf, with %@, %C and %S.
std::string format_text(std::string_view format, va_list arguments);
std::string format_text(const char* format, ...);

}  // namespace nanozone::objc
