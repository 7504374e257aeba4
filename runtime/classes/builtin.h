// Declares the runtime's own classes in C++:
//
//   DEFINE_CLASS(NSData, NSObject, Data)
//   INSTANCE_METHOD(NSData, length, "length", NSUInteger) { return ...self...; }
//   CLASS_METHOD(NSData, data, "data", id) { ... }
//
// Their method lists take the relative form. C++ cannot subtract addresses at link time, so each
// method adds its entry to its list with a few assembler directives.
#pragma once

#include <objc/NSObjCRuntime.h>

#include <array>

#include "classes/cache.h"

struct _NSZone;

namespace nanozone::objc {

// Any pointer without a code of its own is given as `void *`.
template <class T>
inline constexpr std::string_view kTypeCode = std::is_pointer_v<T> ? "^v" : "?";
#define TYPE_CODE(type, code) \
  template <>                 \
  inline constexpr std::string_view kTypeCode<type> = code;
TYPE_CODE(void, "v")
TYPE_CODE(id, "@")
TYPE_CODE(Class, "#")
TYPE_CODE(SEL, ":")
TYPE_CODE(IMP, "^?")
TYPE_CODE(char, "c")
TYPE_CODE(signed char, "c")
TYPE_CODE(unsigned char, "C")
TYPE_CODE(short, "s")
TYPE_CODE(unsigned short, "S")
TYPE_CODE(int, "i")
TYPE_CODE(unsigned, "I")
TYPE_CODE(long, "q")
TYPE_CODE(unsigned long, "Q")
TYPE_CODE(long long, "q")
TYPE_CODE(unsigned long long, "Q")
TYPE_CODE(float, "f")
TYPE_CODE(double, "d")
TYPE_CODE(const char*, "r*")
TYPE_CODE(const void*, "r^v")
TYPE_CODE(_NSZone*, "^{_NSZone=}")
#undef TYPE_CODE

// A method's type encoding as clang writes it, such as "c24@0:8@16".
template <class Result, class... Arguments>
consteval auto encode_method() {
  std::array<char, (kTypeCode<Result>.size() + ... + (kTypeCode<Arguments>.size() + 2)) + 3> text{};
  char* end = text.data();
  const auto put = [&](std::string_view code, size_t number) {
    for (char letter : code) *end++ = letter;
    if (number >= 10) *end++ = static_cast<char>('0' + number / 10);
    *end++ = static_cast<char>('0' + number % 10);
  };
  put(kTypeCode<Result>, (std::max(sizeof(Arguments), sizeof(int)) + ...));
  size_t offset = 0;
  ((put(kTypeCode<Arguments>, offset), offset += std::max(sizeof(Arguments), sizeof(int))), ...);
  return text;
}

template <class Result, class... Arguments>
consteval auto encode_function(Result (*)(Arguments...)) {
  return encode_method<Result, Arguments...>();
}

template <class Result, class... Arguments>
consteval auto encode_function(Result (*)(Arguments..., ...)) {
  return encode_method<Result, Arguments...>();
}

// A list with its entries, for a static initializer.
template <class Entry, size_t kCount, class Initializer = Entry>
struct StaticList {
  static_assert(sizeof(Initializer) == sizeof(Entry));
  EntryList<Entry> header = {sizeof(Entry), kCount};
  Initializer entries[kCount];
};

struct OneProtocol {
  protocol_list_t header = {1};
  protocol_t* protocol;
};

// What a class has besides methods.
struct ClassExtras {
  protocol_list_t* protocols = nullptr;
  ivar_list_t* ivars = nullptr;
  property_list_t* properties = nullptr;
};

constexpr class_ro_t builtin_ro(uint32_t flags, size_t size, const char* name,
                                method_list_t* methods, ClassExtras extras = {}) {
  // `instance_start` is the size too: these classes know their superclasses' sizes and never slide.
  const auto bytes = static_cast<uint32_t>(size);
  const uint32_t start = flags == class_ro_t::kRoot ? 0 : bytes;
  return {flags,
          start,
          bytes,
          0,
          nullptr,
          name,
          methods,
          extras.protocols,
          extras.ivars,
          nullptr,
          extras.properties};
}

}  // namespace nanozone::objc

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define DECLARE_CLASS_AS(name, symbol)                         \
  extern objc_class name##_class __asm__(symbol) OBJC_VISIBLE; \
  extern objc_class name##_metaclass __asm__("OBJC_METACLASS_$_" #name) OBJC_VISIBLE;
#define DECLARE_CLASS(name) DECLARE_CLASS_AS(name, "OBJC_CLASS_$_" #name)

// The header goes in subsection 0, entries in 1, and the end label that gives the count in 2.
#define METHOD_SECTION(list, part) ".pushsection .rodata." list "," #part ",\"a\",@progbits\n"
#define DEFINE_METHOD_LIST(list)                                                                \
  extern "C" [[gnu::visibility("hidden")]] method_list_t list;                                  \
  __asm__(METHOD_SECTION(#list, 0) ".balign 4\n" #list ":\n"                                    \
                                   ".long 0x8000000c, (.Lend_" #list " - " #list " - 8) / 12\n" \
                                   ".subsection 2\n"                                            \
                                   ".Lend_" #list ":\n"                                         \
                                   ".popsection");

#define DEFINE_CLASS_PAIR(name, flags, super, meta_super, Layout, ...)                         \
  DEFINE_METHOD_LIST(name##_instance_methods)                                                  \
  DEFINE_METHOD_LIST(name##_class_methods)                                                     \
  static constinit class_ro_t name##_ro =                                                      \
      builtin_ro(flags, sizeof(Layout), #name, &name##_instance_methods, {__VA_ARGS__});       \
  static constinit class_ro_t name##_meta_ro =                                                 \
      builtin_ro(flags | class_ro_t::kMeta, sizeof(objc_class), #name, &name##_class_methods); \
  constinit objc_class name##_class = {&name##_metaclass, super, &_objc_empty_cache, 0, 0, 0,  \
                                       &name##_ro};                                            \
  constinit objc_class name##_metaclass = {                                                    \
      &NSObject_metaclass, meta_super, &_objc_empty_cache, 0, 0, 0, &name##_meta_ro};          \
  [[gnu::used, gnu::section("objc_classlist")]] static constinit Class name##_listed =         \
      &name##_class;

// `Layout` is the structure of an instance. Any further arguments initialize ClassExtras.
#define DEFINE_CLASS(name, super, Layout, ...) \
  DEFINE_CLASS_PAIR(name, 0, &super##_class, &super##_metaclass, Layout, __VA_ARGS__)

#define METHOD_ENTRY(list, function, selector)                                     \
  __asm__(".pushsection .rodata.str1.1,\"aMS\",@progbits,1\n"                      \
          "1: .asciz \"" selector "\"\n"                                           \
          ".section objc_selrefs,\"aw\",@progbits\n"                               \
          ".balign 8\n"                                                            \
          "2: .quad 1b\n"                                                          \
          ".popsection\n" METHOD_SECTION(list, 1) ".long 2b - ., " function        \
                                                  "_types - ., " function " - .\n" \
                                                  ".popsection");

#define DEFINE_METHOD(list, function, selector, Result, ...)                            \
  extern "C" [[gnu::used]] Result function(__VA_ARGS__);                                \
  extern "C" [[gnu::used]] constexpr auto function##_types = encode_function(function); \
  METHOD_ENTRY(#list, #function, selector)                                              \
  Result function(__VA_ARGS__)

// Each is followed by the body, which has `self` and `_cmd`. The functions are named
// CLASS_NAME and CLASS_class_NAME. The arguments after the result type are the parameters.
#define INSTANCE_METHOD(cls, name, selector, Result, ...)                                         \
  DEFINE_METHOD(cls##_instance_methods, cls##_##name, selector, Result, [[maybe_unused]] id self, \
                [[maybe_unused]] SEL _cmd __VA_OPT__(, ) __VA_ARGS__)
#define CLASS_METHOD(cls, name, selector, Result, ...)                     \
  DEFINE_METHOD(cls##_class_methods, cls##_class_##name, selector, Result, \
                [[maybe_unused]] Class self, [[maybe_unused]] SEL _cmd __VA_OPT__(, ) __VA_ARGS__)

// For objects that are static, tagged or classes. `METHOD` is one of the two macros above.
#define IMMORTAL_METHODS(METHOD, cls)                                                \
  METHOD(cls, retain, "retain", id) { return reinterpret_cast<id>(self); }           \
  METHOD(cls, release, "release", void) {}                                           \
  METHOD(cls, autorelease, "autorelease", id) { return reinterpret_cast<id>(self); } \
  METHOD(cls, retainCount, "retainCount", NSUInteger) { return NSUIntegerMax; }      \
  METHOD(cls, allowsWeakReference, "allowsWeakReference", BOOL) { return YES; }      \
  METHOD(cls, retainWeakReference, "retainWeakReference", BOOL) { return YES; }

// NOLINTEND(bugprone-macro-parentheses)

namespace nanozone::objc {
DECLARE_CLASS(NSObject)
}  // namespace nanozone::objc
