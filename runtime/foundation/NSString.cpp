// A string is tagged (ASCII, up to 7 bytes), a compiler's constant, or on the heap. Text that is
// not ASCII is held in both UTF-8 and UTF-16, so that neither -UTF8String nor an index is slow.
#include <objc/objc-arc.h>

#include <algorithm>
#include <climits>

#include "foundation/foundation.h"
#include "foundation/unicode.h"

namespace nanozone::objc {

DECLARE_CLASS_AS(__NSCFConstantString, "__CFConstantStringClassReference")

namespace {

constexpr NSUInteger kAsciiEncoding = 1;
constexpr NSUInteger kUtf8Encoding = 4;
constexpr size_t kLongestTagged = 7;
constexpr int kTaggedSizeShift = 8 * kLongestTagged;

struct Contents {
  std::string_view utf8;      // followed by a zero
  std::u16string_view utf16;  // empty for ASCII

  size_t length() const { return utf16.empty() ? utf8.size() : utf16.size(); }
  char16_t operator[](size_t index) const { return utf16.empty() ? utf8[index] : utf16[index]; }
};

struct HeapString {
  uintptr_t isa;
  Contents contents;  // both in one block, UTF-8 first
};

struct ConstantString {
  static constexpr int kUtf16 = 0x10;

  uintptr_t isa;
  int flags;
  const void* characters;
  size_t length;
};

Contents store_contents(std::string_view utf8, std::u16string_view utf16) {
  const size_t utf8_room = (utf8.size() + 2) & ~size_t{1};
  char* block = allocate<char>(utf8_room + utf16.size() * sizeof(char16_t));
  auto* wide = reinterpret_cast<char16_t*>(block + utf8_room);
  return {{block, utf8.copy(block, utf8.size())}, {wide, utf16.copy(wide, utf16.size())}};
}

// Constants may be in read-only memory, so their UTF-8 is kept here, under the runtime lock.
constinit HashMap<const ConstantString*, Contents> converted_constants;

Contents constant_contents(const ConstantString* string) {
  if (!(string->flags & ConstantString::kUtf16))
    return {{static_cast<const char*>(string->characters), string->length}, {}};
  const std::u16string_view utf16(static_cast<const char16_t*>(string->characters), string->length);
  Guard guard(runtime_lock);
  Contents& contents = converted_constants[string];
  if (contents.utf16.empty()) contents = {store_contents(to_utf8(utf16), {}).utf8, utf16};
  return contents;
}

id tagged_string(std::string_view text) {
  if (text.size() > kLongestTagged || !is_ascii(text)) return nil;
  uintptr_t payload = text.size() << kTaggedSizeShift;
  text.copy(reinterpret_cast<char*>(&payload), text.size());
  return make_tagged(Tag::kString, payload);
}

// Fills a new instance. Releases it and returns nil if the text is not valid.
id fill_string(id self, std::string_view utf8) {
  const std::optional<std::u16string> utf16 = is_ascii(utf8) ? std::u16string() : to_utf16(utf8);
  if (!self || !utf16) {
    objc_release(self);
    return nil;
  }
  reinterpret_cast<HeapString*>(self)->contents = store_contents(utf8, *utf16);
  return self;
}

id init_string(id self, std::string_view utf8) {
  id tagged = object_getClass(self) == &NSString_class ? tagged_string(utf8) : nil;
  if (!tagged) return fill_string(self, utf8);
  objc_release(self);
  return tagged;
}

id string_of_class(Class cls, std::string_view utf8) {
  id tagged = cls == &NSString_class ? tagged_string(utf8) : nil;
  return tagged ? tagged : objc_autorelease(fill_string(objc_alloc(cls), utf8));
}

Contents heap_contents(id string) {
  const Contents& contents = reinterpret_cast<HeapString*>(string)->contents;
  return contents.utf8.data() ? contents : Contents{"", {}};
}

bool is_builtin_string(id string) {
  Class cls = class_of(string);
  return cls == &NSString_class || cls == &__NSCFConstantString_class ||
         cls == &NSTaggedPointerString_class;
}

// The contents of any string, valid while both it and this last. A subclass is asked for its
// -UTF8String, which is all that it needs to override.
class Text : public Contents {
 public:
  explicit Text(id string) : Contents{"", {}} {
    Contents& contents = *this;
    if (!string) return;
    if (class_of(string) == &NSTaggedPointerString_class) {
      const uintptr_t payload = tagged_payload(string);
      own_utf8_.assign(reinterpret_cast<const char*>(&payload), payload >> kTaggedSizeShift);
      utf8 = own_utf8_;
    } else if (class_of(string) == &__NSCFConstantString_class) {
      contents = constant_contents(reinterpret_cast<const ConstantString*>(string));
    } else if (class_of(string) == &NSString_class) {
      contents = heap_contents(string);
    } else if (const char* text = send<const char*>(string, "UTF8String"_sel)) {
      // Storage inherited from NSString may hold zeroes, and needs no conversion.
      if (is_kind_of(string, &NSString_class)) contents = heap_contents(string);
      if (utf8.data() == text) return;
      utf16 = {};
      utf8 = own_utf8_ = repaired(text);
      if (!is_ascii(utf8)) utf16 = own_utf16_ = to_utf16(utf8).value_or(u"");
    }
  }
  Text(const Text&) = delete;

 private:
  std::string own_utf8_;
  std::u16string own_utf16_;
};

const char* require_text(const char* text, SEL selector) {
  if (!text) fatal("NSString: %s was given NULL", sel_getName(selector));
  return text;
}

std::string formatted(id format, va_list arguments) {
  return repaired(format_text(Text(format).utf8, arguments));
}

}  // namespace

id make_string(std::string_view utf8) { return string_of_class(&NSString_class, repaired(utf8)); }

std::string utf8_of(id string) { return std::string(Text(string).utf8); }

DEFINE_CLASS(NSString, NSObject, HeapString, &adopts_nscopying.header)

// The text that the enclosing method's `format` and variable arguments make.
#define FORMATTED_ARGUMENTS()                        \
  ({                                                 \
    va_list arguments;                               \
    va_start(arguments, format);                     \
    std::string text = formatted(format, arguments); \
    va_end(arguments);                               \
    text;                                            \
  })

CLASS_METHOD(NSString, string, "string", id) { return string_of_class(self, ""); }
CLASS_METHOD(NSString, withString, "stringWithString:", id, id string) {
  return string_of_class(self, Text(string).utf8);
}
CLASS_METHOD(NSString, withUTF8String, "stringWithUTF8String:", id, const char* text) {
  return string_of_class(self, require_text(text, _cmd));
}
CLASS_METHOD(NSString, withFormat, "stringWithFormat:", id, id format, ...) {
  return string_of_class(self, FORMATTED_ARGUMENTS());
}

INSTANCE_METHOD(NSString, initWithString, "initWithString:", id, id string) {
  return init_string(self, Text(string).utf8);
}
INSTANCE_METHOD(NSString, initWithUTF8String, "initWithUTF8String:", id, const char* text) {
  return init_string(self, require_text(text, _cmd));
}
INSTANCE_METHOD(NSString, initWithFormat, "initWithFormat:", id, id format, ...) {
  return init_string(self, FORMATTED_ARGUMENTS());
}
INSTANCE_METHOD(NSString, initWithArguments, "initWithFormat:arguments:", id, id format,
                va_list arguments) {
  return init_string(self, formatted(format, arguments));
}
INSTANCE_METHOD(NSString, initWithBytes, "initWithBytes:length:encoding:", id, const void* bytes,
                NSUInteger length, NSUInteger encoding) {
  const std::string_view text(length ? require_text(static_cast<const char*>(bytes), _cmd) : "",
                              length);
  if (encoding == kUtf8Encoding || (encoding == kAsciiEncoding && is_ascii(text)))
    return init_string(self, text);
  objc_release(self);
  return nil;
}
INSTANCE_METHOD(NSString, initWithData, "initWithData:encoding:", id, id data,
                NSUInteger encoding) {
  const std::string_view bytes = bytes_of(data);
  return NSString_initWithBytes(self, _cmd, bytes.data(), bytes.size(), encoding);
}

INSTANCE_METHOD(NSString, dealloc, "dealloc", void) {
  free(const_cast<char*>(reinterpret_cast<HeapString*>(self)->contents.utf8.data()));
  send_super_dealloc(self, &NSString_class);
}

INSTANCE_METHOD(NSString, copyWithZone, "copyWithZone:", id, _NSZone*) {
  // A subclass might be mutable.
  return is_builtin_string(self) ? objc_retain(self)
                                 : init_string(objc_alloc(&NSString_class), Text(self).utf8);
}

INSTANCE_METHOD(NSString, description, "description", id) { return self; }
INSTANCE_METHOD(NSString, UTF8String, "UTF8String", const char*) {
  return heap_contents(self).utf8.data();
}
INSTANCE_METHOD(NSString, length, "length", NSUInteger) { return Text(self).length(); }

INSTANCE_METHOD(NSString, characterAtIndex, "characterAtIndex:", unsigned short, NSUInteger index) {
  const Text text(self);
  if (index >= text.length())
    fatal("-[NSString characterAtIndex:]: index %lu is past a length of %zu", index, text.length());
  return text[index];
}

INSTANCE_METHOD(NSString, dataUsingEncoding, "dataUsingEncoding:", id, NSUInteger encoding) {
  const Text text(self);
  const bool fits =
      encoding == kUtf8Encoding || (encoding == kAsciiEncoding && is_ascii(text.utf8));
  return fits ? make_data(text.utf8) : nil;
}

INSTANCE_METHOD(NSString, isEqual, "isEqual:", BOOL, id other) {
  return is_kind_of(other, &NSString_class) && Text(self).utf8 == Text(other).utf8;
}
INSTANCE_METHOD(NSString, isEqualToString, "isEqualToString:", BOOL, id other) {
  return NSString_isEqual(self, _cmd, other);
}
INSTANCE_METHOD(NSString, hash, "hash", NSUInteger) {
  return std::hash<std::string_view>()(Text(self).utf8);
}
INSTANCE_METHOD(NSString, compare, "compare:", NSInteger, id other) {
  const int order = Text(self).utf8.compare(Text(other).utf8);
  return (order > 0) - (order < 0);
}

// As in Foundation, the empty string is no prefix or suffix.
INSTANCE_METHOD(NSString, hasPrefix, "hasPrefix:", BOOL, id prefix) {
  const Text part(prefix);
  return !part.utf8.empty() && Text(self).utf8.starts_with(part.utf8);
}
INSTANCE_METHOD(NSString, hasSuffix, "hasSuffix:", BOOL, id suffix) {
  const Text part(suffix);
  return !part.utf8.empty() && Text(self).utf8.ends_with(part.utf8);
}

INSTANCE_METHOD(NSString, append, "stringByAppendingString:", id, id suffix) {
  return make_string(utf8_of(self).append(Text(suffix).utf8));
}
INSTANCE_METHOD(NSString, appendFormat, "stringByAppendingFormat:", id, id format, ...) {
  return make_string(utf8_of(self) + FORMATTED_ARGUMENTS());
}

INSTANCE_METHOD(NSString, integerValue, "integerValue", NSInteger) {
  return strtol(Text(self).utf8.data(), nullptr, 10);
}
INSTANCE_METHOD(NSString, intValue, "intValue", int) {
  return static_cast<int>(std::clamp<long>(NSString_integerValue(self, _cmd), INT_MIN, INT_MAX));
}
INSTANCE_METHOD(NSString, doubleValue, "doubleValue", double) {
  // strtod would also read "inf", "nan" and hexadecimal.
  const std::string text = utf8_of(self);
  return strtod_l(text.substr(0, text.find_first_of("iInNxX")).c_str(), nullptr, c_locale());
}

DEFINE_CLASS(NSTaggedPointerString, NSString, HeapString)
NEVER_ON_HEAP(NSTaggedPointerString, NSString)
// The bytes need somewhere to be, for as long as the current pool lasts.
INSTANCE_METHOD(NSTaggedPointerString, UTF8String, "UTF8String", const char*) {
  id holder = objc_autorelease(fill_string(objc_alloc(&NSString_class), Text(self).utf8));
  return holder ? heap_contents(holder).utf8.data() : nullptr;
}

DEFINE_CLASS(__NSCFConstantString, NSString, HeapString)
NEVER_ON_HEAP(__NSCFConstantString, NSString)
INSTANCE_METHOD(__NSCFConstantString, UTF8String, "UTF8String", const char*) {
  return Text(self).utf8.data();
}

}  // namespace nanozone::objc
