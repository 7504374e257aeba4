// From an object to its class: through the isa word, or through the tag of a tagged pointer.
#pragma once

#include "classes/class.h"
#include "support/processor_x86_64.h"

namespace nanozone::objc {

// A tagged pointer has its top bit set, a tag in the next three, and 60 bits of payload.
enum class Tag : uintptr_t { kString, kNumber };
constexpr int kTagShift = 60;

extern "C" [[gnu::visibility("hidden")]] const Class objc_tagged_classes[8];

inline bool is_tagged(id object) { return reinterpret_cast<intptr_t>(object) < 0; }
// Neither nil nor tagged.
inline bool is_in_memory(id object) { return usually(reinterpret_cast<intptr_t>(object) > 0); }

inline id make_tagged(Tag tag, uintptr_t payload) {
  return reinterpret_cast<id>((8 | static_cast<uintptr_t>(tag)) << kTagShift | payload);
}
inline uintptr_t tagged_payload(id object) { return reinterpret_cast<uintptr_t>(object) << 4 >> 4; }

// Instances that the runtime made have a packed word. Classes and static objects have a plain
// class pointer.
inline uintptr_t& isa_word(id object) { return *reinterpret_cast<uintptr_t*>(object); }
inline bool is_packed(uintptr_t word) { return usually((word & isa::kMagicMask) == isa::kMagic); }
inline Class class_in(uintptr_t word) { return reinterpret_cast<Class>(word & isa::kClassMask); }

inline uintptr_t packed_isa(Class cls, uint16_t traits) {
  static_assert(isa::kHasDestructors == objc_class::kHasDestructors);
  return reinterpret_cast<uintptr_t>(cls) | isa::kMagic | (traits & isa::kHasDestructors);
}

// The object must not be nil.
inline Class class_of(id object) {
  if (is_tagged(object)) [[unlikely]]
    return objc_tagged_classes[reinterpret_cast<uintptr_t>(object) >> kTagShift & 7];
  return class_in(load_acquire(isa_word(object)));
}

inline id* slot_at(id object, size_t offset) {
  return reinterpret_cast<id*>(reinterpret_cast<char*>(object) + offset);
}

inline Class as_class(id object) { return reinterpret_cast<Class>(object); }

}  // namespace nanozone::objc
