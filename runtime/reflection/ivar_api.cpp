// Describing ivars, and reading and writing them with the ownership that the compiler gave them.
#include <malloc/malloc.h>
#include <objc/objc-arc.h>

#include "classes/realize.h"
#include "classes/tree.h"
#include "messages/lookup.h"
#include "objects/retain.h"
#include "support/copy_list.h"

namespace nanozone::objc {
namespace {

enum class IvarOwnership { kUnknown, kStrong, kWeak, kUnretained };

bool has_trustworthy_layouts(const class_ro_t& ro) {
  return ro.flags & (class_ro_t::kArc | class_ro_t::kWeakWithoutArc);
}

// Each byte of a layout is a number of words to skip and a number to visit, starting from the
// class's own first word. `visit` gets offsets.
template <class Visit>
void for_each_in_layout(const class_ro_t& ro, const uint8_t* layout, Visit visit) {
  size_t offset = (ro.instance_start + sizeof(id) - 1) & ~(sizeof(id) - 1);
  for (; layout && *layout; ++layout) {
    offset += (*layout >> 4) * sizeof(id);
    for (int word = 0; word < (*layout & 15); ++word, offset += sizeof(id)) visit(offset);
  }
}

IvarOwnership ownership_of(id object, Ivar ivar) {
  const size_t offset = *ivar->offset;
  Class cls = realized_class_of(object);
  while (cls->superclass && offset < cls->ro()->instance_start) cls = cls->superclass;
  const class_ro_t& ro = *cls->ro();
  if (!has_trustworthy_layouts(ro)) return IvarOwnership::kUnknown;
  auto found = ro.flags & class_ro_t::kArc ? IvarOwnership::kUnretained : IvarOwnership::kUnknown;
  for_each_in_layout(ro, ro.strong_layout, [&](size_t strong) {
    if (strong == offset) found = IvarOwnership::kStrong;
  });
  for_each_in_layout(ro, ro.weak_layout, [&](size_t weak) {
    if (weak == offset) found = IvarOwnership::kWeak;
  });
  return found;
}

void set_ivar(id object, Ivar ivar, id value, IvarOwnership if_unknown) {
  if (!is_in_memory(object) || !ivar) return;
  IvarOwnership ownership = ownership_of(object, ivar);
  if (ownership == IvarOwnership::kUnknown) ownership = if_unknown;
  id* slot = slot_at(object, *ivar->offset);
  if (ownership == IvarOwnership::kWeak) {
    objc_storeWeak(slot, value);
  } else if (ownership == IvarOwnership::kStrong) {
    objc_storeStrong(slot, value);
  } else {
    *slot = value;
  }
}

Ivar ivar_named(id object, const char* name) {
  return is_in_memory(object) ? class_getInstanceVariable(class_of(object), name) : nullptr;
}

Ivar set_ivar_named(id object, const char* name, void* value, IvarOwnership if_unknown) {
  Ivar ivar = ivar_named(object, name);
  set_ivar(object, ivar, static_cast<id>(value), if_unknown);
  return ivar;
}

Ivar own_ivar_locked(Class cls, const char* name) {
  for (objc_ivar& ivar : entries(cls->ro()->ivars))
    if (ivar.offset && ivar.name && strcmp(ivar.name, name) == 0) return &ivar;
  return nullptr;
}

bool accepts_ivars_locked(Class cls) {
  return cls && cls->is_realized() && cls->has(class_rw_t::kUnderConstruction) &&
         !cls->is_metaclass();
}

void set_layout(Class cls, const uint8_t* class_ro_t::*field, const uint8_t* layout) {
  if (!cls) return;
  Guard guard(runtime_lock);
  if (!accepts_ivars_locked(cls))
    return warn("cannot set the ivar layout of %s, which is not under construction", cls->name());
  const char* copy =
      layout ? cls->ext_locked().own(copy_string(reinterpret_cast<const char*>(layout))) : nullptr;
  cls->ro()->*field = reinterpret_cast<const uint8_t*>(copy);
}

}  // namespace
}  // namespace nanozone::objc

using namespace nanozone::objc;

const char* ivar_getName(Ivar ivar) { return ivar ? ivar->name : nullptr; }

const char* ivar_getTypeEncoding(Ivar ivar) { return ivar ? ivar->types : nullptr; }

ptrdiff_t ivar_getOffset(Ivar ivar) { return ivar ? *ivar->offset : 0; }

Ivar class_getInstanceVariable(Class cls, const char* name) {
  if (!cls || !name) return nullptr;
  Guard guard(runtime_lock);
  for (realize_locked(cls); cls; cls = cls->superclass)
    if (Ivar ivar = own_ivar_locked(cls, name)) return ivar;
  return nullptr;
}

Ivar class_getClassVariable(Class cls, const char* name) {
  return cls ? class_getInstanceVariable(realized(cls)->metaclass, name) : nullptr;
}

Ivar* class_copyIvarList(Class cls, unsigned* count) {
  std::vector<Ivar> ivars;
  if (cls) {
    Guard guard(runtime_lock);
    realize_locked(cls);
    for (objc_ivar& ivar : entries(cls->ro()->ivars))
      if (ivar.offset) ivars.push_back(&ivar);
  }
  return copy_list(ivars, count);
}

BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment,
                   const char* types) {
  if (name && !*name) name = nullptr;
  Guard guard(runtime_lock);
  if (!accepts_ivars_locked(cls) || (name && own_ivar_locked(cls, name))) return NO;
  if (size > INT32_MAX || log2_alignment > 30) return NO;
  class_ro_t& ro = *cls->ro();
  const size_t mask = (size_t{1} << log2_alignment) - 1;
  const size_t offset = (ro.instance_size + mask) & ~mask;
  if (offset + size > INT32_MAX) return NO;

  class_rw_ext_t& ext = cls->ext_locked();
  const objc_ivar ivar = {ext.own(allocate<int32_t>()), name ? ext.own(copy_string(name)) : nullptr,
                          ext.own(copy_string(types ? types : "")), log2_alignment,
                          static_cast<uint32_t>(size)};
  *ivar.offset = static_cast<int32_t>(offset);
  append(ro.ivars, ivar);
  ro.instance_size = offset + size;
  publish_traits_locked(cls);
  return YES;
}

const uint8_t* class_getIvarLayout(Class cls) { return cls ? cls->ro()->strong_layout : nullptr; }

const uint8_t* class_getWeakIvarLayout(Class cls) { return cls ? cls->ro()->weak_layout : nullptr; }

void class_setIvarLayout(Class cls, const uint8_t* layout) {
  set_layout(cls, &class_ro_t::strong_layout, layout);
}

void class_setWeakIvarLayout(Class cls, const uint8_t* layout) {
  set_layout(cls, &class_ro_t::weak_layout, layout);
}

id object_getIvar(id object, Ivar ivar) {
  if (!is_in_memory(object) || !ivar) return nil;
  id* slot = slot_at(object, *ivar->offset);
  return ownership_of(object, ivar) == IvarOwnership::kWeak ? objc_loadWeak(slot) : *slot;
}

void object_setIvar(id object, Ivar ivar, id value) {
  set_ivar(object, ivar, value, IvarOwnership::kUnretained);
}

void object_setIvarWithStrongDefault(id object, Ivar ivar, id value) {
  set_ivar(object, ivar, value, IvarOwnership::kStrong);
}

Ivar object_getInstanceVariable(id object, const char* name, void** value) {
  Ivar ivar = ivar_named(object, name);
  if (value) *value = object_getIvar(object, ivar);
  return ivar;
}

Ivar object_setInstanceVariable(id object, const char* name, void* value) {
  return set_ivar_named(object, name, value, IvarOwnership::kUnretained);
}

Ivar object_setInstanceVariableWithStrongDefault(id object, const char* name, void* value) {
  return set_ivar_named(object, name, value, IvarOwnership::kStrong);
}

void* object_getIndexedIvars(id object) {
  if (!is_in_memory(object)) return nullptr;
  return slot_at(object, realized_class_of(object)->aligned_ivar_size());
}

// As in objc4, C++ ivars are copied as bytes.
id object_copy(id object, size_t extra_bytes) {
  if (!is_in_memory(object)) return object;
  Class cls = realized_class_of(object);
  const size_t size = cls->instanceSize(extra_bytes);
  auto* copy = static_cast<id>(calloc(1, size));
  if (!copy) return nil;
  // The original may have fewer extra bytes than the copy.
  const size_t available = malloc_size(object);
  const size_t copied =
      available ? std::min(size, available) : cls->aligned_ivar_size() + extra_bytes;
  memcpy(copy + 1, object + 1, copied - sizeof *object);
  isa_word(copy) = packed_isa(cls, cls->traits());

  for (; cls; cls = cls->superclass) {
    const class_ro_t& ro = *cls->ro();
    if (!has_trustworthy_layouts(ro)) continue;
    for_each_in_layout(ro, ro.strong_layout,
                       [&](size_t offset) { retain(*slot_at(copy, offset)); });
    for_each_in_layout(ro, ro.weak_layout, [&](size_t offset) {
      objc_copyWeak(slot_at(copy, offset), slot_at(object, offset));
    });
  }
  return copy;
}
