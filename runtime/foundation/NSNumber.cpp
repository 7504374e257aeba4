// A whole number of up to 56 bits is tagged, whatever its type. Others are on the heap.
#include <objc/objc-arc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "foundation/foundation.h"

namespace nanozone::objc {
namespace {

// As in Foundation, an unsigned value takes the next wider signed type if there is one.
enum class Kind : uint8_t { kChar, kShort, kInt, kLong, kUnsignedLong, kFloat, kDouble };
constexpr const char* kKindCodes[] = {"c", "s", "i", "q", "Q", "f", "d"};
constexpr int kKindBits = 4;
constexpr int64_t kTaggedLimit = int64_t{1} << (kTagShift - kKindBits - 1);

struct Number {
  Kind kind;
  int64_t integer;  // or the bits of a double

  double real() const { return std::bit_cast<double>(integer); }

  bool is_real() const { return kind >= Kind::kFloat; }

  // Exact: a long double has 64 bits of precision.
  long double widened() const {
    if (is_real()) return real();
    if (kind == Kind::kUnsignedLong) return static_cast<uint64_t>(integer);
    return integer;
  }

  template <class T>
  T as() const {
    if (std::is_floating_point_v<T>) return static_cast<T>(widened());
    if (!is_real()) return static_cast<T>(integer);
    if (std::isnan(real())) return 0;
    constexpr long double kLowest = std::numeric_limits<int64_t>::min();
    constexpr long double kHighest =
        std::numeric_limits<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>::max();
    return static_cast<T>(
        static_cast<__int128>(std::clamp<long double>(real(), kLowest, kHighest)));
  }
};

struct HeapNumber {
  uintptr_t isa;
  Number number;
};

template <class T>
Number number_from(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return {sizeof(T) == sizeof(float) ? Kind::kFloat : Kind::kDouble,
            std::bit_cast<int64_t>(double{value})};
  } else {
    auto kind = static_cast<Kind>(std::countr_zero(sizeof(T)) + std::is_unsigned_v<T>);
    const auto integer = static_cast<int64_t>(+value);
    if (kind == Kind::kUnsignedLong && integer >= 0) kind = Kind::kLong;
    return {kind, integer};
  }
}

// Nil if it does not fit.
id tagged_number(Number number) {
  int64_t whole = number.integer;
  if (number.is_real()) {
    if (!(std::fabs(number.real()) < static_cast<double>(kTaggedLimit))) return nil;
    whole = static_cast<int64_t>(number.real());
    if (std::bit_cast<int64_t>(static_cast<double>(whole)) != number.integer) return nil;
  }
  if (number.kind == Kind::kUnsignedLong || whole < -kTaggedLimit || whole >= kTaggedLimit)
    return nil;
  const uintptr_t bits = static_cast<uintptr_t>(whole) & (2 * kTaggedLimit - 1);
  return make_tagged(Tag::kNumber, bits << kKindBits | static_cast<uintptr_t>(number.kind));
}

Number number_in(id object) {
  if (!is_kind_of(object, &NSNumber_class))
    fatal("NSNumber: expected a number, not %s", object_getClassName(object));
  if (!is_tagged(object)) return reinterpret_cast<HeapNumber*>(object)->number;
  const uintptr_t payload = tagged_payload(object);
  constexpr int kTagBits = 64 - kTagShift;
  Number number = {.kind = static_cast<Kind>(payload % (1 << kKindBits)),
                   .integer = static_cast<int64_t>(payload << kTagBits) >> (kTagBits + kKindBits)};
  if (number.is_real())
    number.integer = std::bit_cast<int64_t>(static_cast<double>(number.integer));
  return number;
}

id init_number(id self, Number number) {
  if (!self) return nil;
  if (id tagged = class_of(self) == &NSNumber_class ? tagged_number(number) : nil) {
    objc_release(self);
    return tagged;
  }
  reinterpret_cast<HeapNumber*>(self)->number = number;
  return self;
}

id make_number(Class cls, Number number) {
  if (id tagged = cls == &NSNumber_class ? tagged_number(number) : nil) return tagged;
  return objc_autorelease(init_number(objc_alloc(cls), number));
}

// NaN equals itself and sorts first, so that the order is total.
NSInteger compare_numbers(id a, id b) {
  const long double x = number_in(a).widened();
  const long double y = number_in(b).widened();
  if (std::isnan(x) || std::isnan(y)) return std::isnan(y) - std::isnan(x);
  return (x > y) - (x < y);
}

}  // namespace

constinit const Class objc_tagged_classes[8] = {&NSTaggedPointerString_class,
                                                &NSTaggedPointerNumber_class};

DEFINE_CLASS(NSNumber, NSObject, HeapNumber, &adopts_nscopying.header)

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define NUMBER_MAKERS(T, Name, expression)                                       \
  CLASS_METHOD(NSNumber, with##Name, "numberWith" #Name ":", id, T value) {      \
    return make_number(self, number_from(expression));                           \
  }                                                                              \
  INSTANCE_METHOD(NSNumber, initWith##Name, "initWith" #Name ":", id, T value) { \
    return init_number(self, number_from(expression));                           \
  }
#define NUMBER_TYPE(T, Name, name) \
  NUMBER_MAKERS(T, Name, value)    \
  INSTANCE_METHOD(NSNumber, name##Value, #name "Value", T) { return number_in(self).as<T>(); }
// NOLINTEND(bugprone-macro-parentheses)

NUMBER_TYPE(char, Char, char)
NUMBER_TYPE(unsigned char, UnsignedChar, unsignedChar)
NUMBER_TYPE(short, Short, short)
NUMBER_TYPE(unsigned short, UnsignedShort, unsignedShort)
NUMBER_TYPE(int, Int, int)
NUMBER_TYPE(unsigned, UnsignedInt, unsignedInt)
NUMBER_TYPE(long, Long, long)
NUMBER_TYPE(unsigned long, UnsignedLong, unsignedLong)
NUMBER_TYPE(long long, LongLong, longLong)
NUMBER_TYPE(unsigned long long, UnsignedLongLong, unsignedLongLong)
NUMBER_TYPE(NSInteger, Integer, integer)
NUMBER_TYPE(NSUInteger, UnsignedInteger, unsignedInteger)
NUMBER_TYPE(float, Float, float)
NUMBER_TYPE(double, Double, double)
NUMBER_MAKERS(BOOL, Bool, static_cast<BOOL>(value != NO))
INSTANCE_METHOD(NSNumber, boolValue, "boolValue", BOOL) { return number_in(self).widened() != 0; }

INSTANCE_METHOD(NSNumber, objCType, "objCType", const char*) {
  return kKindCodes[static_cast<size_t>(number_in(self).kind)];
}

INSTANCE_METHOD(NSNumber, copyWithZone, "copyWithZone:", id, _NSZone*) { return objc_retain(self); }

INSTANCE_METHOD(NSNumber, compare, "compare:", NSInteger, id other) {
  return compare_numbers(self, other);
}

INSTANCE_METHOD(NSNumber, isEqual, "isEqual:", BOOL, id other) {
  return is_kind_of(other, &NSNumber_class) && compare_numbers(self, other) == 0;
}

INSTANCE_METHOD(NSNumber, isEqualToNumber, "isEqualToNumber:", BOOL, id other) {
  return NSNumber_isEqual(self, _cmd, other);
}

INSTANCE_METHOD(NSNumber, hash, "hash", NSUInteger) {
  const auto value = number_in(self).as<double>();
  return std::isnan(value) ? 0 : std::hash<double>()(value);
}

// A real number gets the fewest digits that read back as the same value.
INSTANCE_METHOD(NSNumber, stringValue, "stringValue", id) {
  const Number number = number_in(self);
  char text[32];
  const auto print = [&](auto... value) {
    return make_string({text, std::to_chars(text, std::end(text), value...).ptr});
  };
  const bool plain = std::fabs(number.widened()) >= 1e-4L && std::fabs(number.widened()) < 1e16L;
  const auto style = plain ? std::chars_format::fixed : std::chars_format::general;
  if (number.kind == Kind::kFloat) return print(number.as<float>(), style);
  if (number.kind == Kind::kDouble) return print(number.real(), style);
  return number.kind == Kind::kUnsignedLong ? print(number.as<uint64_t>()) : print(number.integer);
}

INSTANCE_METHOD(NSNumber, description, "description", id) {
  return NSNumber_stringValue(self, _cmd);
}

DEFINE_CLASS(NSTaggedPointerNumber, NSNumber, HeapNumber)
NEVER_ON_HEAP(NSTaggedPointerNumber, NSNumber)

}  // namespace nanozone::objc
