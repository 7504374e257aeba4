// The structures that clang emits for -fobjc-runtime=macosx-10.15, apart from the class itself.
#pragma once

#include <objc/runtime.h>

#include <span>

#include "support/report.h"

// The 24-byte form. A `Method` may also be a RelativeMethod's address plus 1: see methods.h.
struct objc_method {
  SEL name;
  const char* types;
  IMP imp;
};

struct objc_ivar {
  int32_t* offset;  // the low half of a 64-bit variable; null for an unnamed bit-field
  const char* name;
  const char* types;
  uint32_t log2_alignment;
  uint32_t size;
};

struct objc_property {
  const char* name;
  const char* attributes;
};

namespace nanozone::objc {

// The 12-byte form. Each field is the distance from itself; `name` leads to a selector reference.
struct RelativeMethod {
  int32_t name;
  int32_t types;
  int32_t imp;
};

// A header with the entries after it.
template <class Entry>
struct EntryList {
  static constexpr uint32_t kRelative = 1U << 31;  // of a method list

  uint32_t entry_size_and_flags;
  uint32_t count;
};

using method_list_t = EntryList<objc_method>;
using ivar_list_t = EntryList<objc_ivar>;
using property_list_t = EntryList<objc_property>;

struct protocol_t;
struct protocol_list_t {
  uintptr_t count;
};

template <class Entry>
std::span<Entry> entries(EntryList<Entry>* list) {
  if (!list) return {};
  return {reinterpret_cast<Entry*>(list + 1), list->count};
}

inline std::span<protocol_t*> entries(protocol_list_t* list) {
  if (!list) return {};
  return {reinterpret_cast<protocol_t**>(list + 1), list->count};
}

// Grows a list that is null or on the heap. Its entries move.
template <class List, class Entry>
void append(List*& list, const Entry& entry) {
  const size_t count = entries(list).size() + 1;
  list = static_cast<List*>(reallocate(list, sizeof(List) + count * sizeof(Entry)));
  if constexpr (requires { list->entry_size_and_flags; })
    list->entry_size_and_flags = sizeof(Entry);
  list->count = count;
  entries(list).back() = entry;
}

struct class_ro_t {
  enum : uint32_t {
    kMeta = 1 << 0,
    kRoot = 1 << 1,
    kArc = 1 << 7,
    kWeakWithoutArc = 1 << 9,
  };

  uint32_t flags;
  uint32_t instance_start;
  uint32_t instance_size;
  uint32_t reserved;
  const uint8_t* strong_layout;
  const char* name;
  method_list_t* methods;
  protocol_list_t* protocols;
  ivar_list_t* ivars;
  const uint8_t* weak_layout;
  property_list_t* properties;
};

struct protocol_t {
  static constexpr uint32_t kUnderConstruction = 1U << 29;

  Class isa;
  const char* name;
  protocol_list_t* protocols;
  method_list_t* methods[2][2];  // [optional][of the class]
  property_list_t* instance_properties;
  uint32_t size;
  uint32_t flags;
  const char** extended_types;
  const char* demangled_name;
  property_list_t* class_properties;
};

}  // namespace nanozone::objc

struct objc_category {
  const char* name;
  Class cls;  // null if the class is weakly linked and absent
  nanozone::objc::method_list_t* instance_methods;
  nanozone::objc::method_list_t* class_methods;
  nanozone::objc::protocol_list_t* protocols;
  nanozone::objc::property_list_t* instance_properties;
  nanozone::objc::property_list_t* class_properties;
};
