// The accessors that clang calls for properties that copy, retain or are atomic.
#include <objc/objc-arc.h>

#include "language/fork.h"
#include "objects/autorelease.h"

namespace nanozone::objc {
namespace {

// Apart, since a C++ object's copy constructor may use properties of the other kinds.
constinit Striped<Nothing> object_locks;
constinit Striped<Nothing> struct_locks;
constinit Striped<Nothing> cxx_object_locks;

enum class Ownership { kRetain, kCopy, kMutableCopy };

[[gnu::always_inline]] inline void set_property(id self, ptrdiff_t offset, id value, bool atomic,
                                                Ownership ownership) {
  if (offset == 0) [[unlikely]] {
    object_setClass(self, as_class(value));
    return;
  }
  id* slot = slot_at(self, offset);
  if (ownership == Ownership::kRetain) {
    if (load_relaxed(*slot) == value) return;
    value = retain(value);
  } else {
    value = send(value,
                 ownership == Ownership::kCopy ? "copyWithZone:"_sel : "mutableCopyWithZone:"_sel,
                 static_cast<void*>(nullptr));
  }

  id previous;
  if (atomic) {
    Guard guard(object_locks[slot].lock);
    previous = *slot;
    store_release(*slot, value);
  } else {
    previous = std::exchange(*slot, value);
  }
  release(previous);
}

}  // namespace

void properties_at_fork(ForkPhase phase) {
  cxx_object_locks.at_fork(phase);
  object_locks.at_fork(phase);
  struct_locks.at_fork(phase);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

id objc_getProperty(id self, SEL, ptrdiff_t offset, BOOL atomic) {
  if (offset == 0) [[unlikely]]
    return class_of(self)->as_object();
  id* slot = slot_at(self, offset);
  if (!atomic) return *slot;
  id value;
  {
    Guard guard(object_locks[slot].lock);
    value = retain(*slot);
  }
  return autorelease_return_value(value, __builtin_return_address(0));
}

void objc_setProperty(id self, SEL, ptrdiff_t offset, id value, BOOL atomic, signed char copy) {
  const Ownership copying = copy == 2 ? Ownership::kMutableCopy : Ownership::kCopy;
  set_property(self, offset, value, atomic, copy ? copying : Ownership::kRetain);
}

void objc_setProperty_atomic(id self, SEL, id value, ptrdiff_t offset) {
  set_property(self, offset, value, true, Ownership::kRetain);
}

void objc_setProperty_nonatomic(id self, SEL, id value, ptrdiff_t offset) {
  set_property(self, offset, value, false, Ownership::kRetain);
}

void objc_setProperty_atomic_copy(id self, SEL, id value, ptrdiff_t offset) {
  set_property(self, offset, value, true, Ownership::kCopy);
}

void objc_setProperty_nonatomic_copy(id self, SEL, id value, ptrdiff_t offset) {
  set_property(self, offset, value, false, Ownership::kCopy);
}

// Either address may be the ivar's, so both are locked.
void objc_copyStruct(void* to, const void* from, ptrdiff_t size, BOOL atomic, BOOL) {
  if (!atomic) {
    memmove(to, from, size);
    return;
  }
  PairGuard guard(struct_locks[to].lock, struct_locks[from].lock);
  memmove(to, from, size);
}

void objc_copyCppObjectAtomic(void* to, const void* from, void (*copy)(void*, const void*)) {
  PairGuard guard(cxx_object_locks[to].lock, cxx_object_locks[from].lock);
  copy(to, from);
}
