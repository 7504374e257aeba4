#include <objc/objc-arc.h>

#include "foundation/foundation.h"

namespace nanozone::objc {
namespace {

struct Data {
  uintptr_t isa;
  char* bytes;
  size_t length;
};

Data& data_in(id object) { return *reinterpret_cast<Data*>(object); }

}  // namespace

std::string_view bytes_of(id data) {
  if (!data) return {};
  return {send<const char*>(data, "bytes"_sel), send<NSUInteger>(data, "length"_sel)};
}

DEFINE_CLASS(NSData, NSObject, Data, &adopts_nscopying.header)

INSTANCE_METHOD(NSData, initWithBytes, "initWithBytes:length:", id, const void* bytes,
                NSUInteger length) {
  if (!self || length == 0) return self;
  if (!bytes) fatal("-[NSData initWithBytes:length:]: NULL bytes with a length of %lu", length);
  void* copy = malloc(length);
  if (!copy) {
    objc_release(self);
    return nil;
  }
  data_in(self).bytes = static_cast<char*>(memcpy(copy, bytes, length));
  data_in(self).length = length;
  return self;
}

CLASS_METHOD(NSData, dataWithBytes, "dataWithBytes:length:", id, const void* bytes,
             NSUInteger length) {
  return objc_autorelease(send(objc_alloc(self), "initWithBytes:length:"_sel, bytes, length));
}

CLASS_METHOD(NSData, data, "data", id) { return objc_autorelease(objc_alloc_init(self)); }

id make_data(std::string_view bytes) {
  return NSData_class_dataWithBytes(&NSData_class, nullptr, bytes.data(), bytes.size());
}

INSTANCE_METHOD(NSData, dealloc, "dealloc", void) {
  free(data_in(self).bytes);
  send_super_dealloc(self, &NSData_class);
}

INSTANCE_METHOD(NSData, copyWithZone, "copyWithZone:", id, _NSZone*) {
  // A subclass might be mutable.
  return objc_retain(class_of(self) == &NSData_class ? self : make_data(bytes_of(self)));
}

INSTANCE_METHOD(NSData, bytes, "bytes", const void*) { return data_in(self).bytes; }

INSTANCE_METHOD(NSData, length, "length", NSUInteger) { return data_in(self).length; }

INSTANCE_METHOD(NSData, getBytes, "getBytes:length:", void, void* buffer, NSUInteger length) {
  bytes_of(self).copy(static_cast<char*>(buffer), length);
}

INSTANCE_METHOD(NSData, isEqual, "isEqual:", BOOL, id other) {
  return is_kind_of(other, &NSData_class) && bytes_of(self) == bytes_of(other);
}

INSTANCE_METHOD(NSData, isEqualToData, "isEqualToData:", BOOL, id other) {
  return NSData_isEqual(self, _cmd, other);
}

INSTANCE_METHOD(NSData, hash, "hash", NSUInteger) {
  return std::hash<std::string_view>()(bytes_of(self));
}

INSTANCE_METHOD(NSData, description, "description", id) {
  constexpr char kHex[] = "0123456789abcdef";
  std::string text = "<";
  for (size_t count = 0; const uint8_t byte : bytes_of(self)) {
    if (count++ % 4 == 0 && count > 1) text += ' ';
    text += {kHex[byte >> 4], kHex[byte & 15]};
  }
  return make_string(text + '>');
}

}  // namespace nanozone::objc
