#include "objects/create.h"

#include <objc/objc-arc.h>

#include "classes/realize.h"
#include "messages/send.h"
#include "objects/destroy.h"

namespace nanozone::objc {
namespace {

constinit std::atomic<id (*)(Class)> bad_alloc_handler = nullptr;

enum class OnFailure { kCallHandler, kReturnNil };

[[gnu::cold]] id handle_failure(Class cls, OnFailure on_failure) {
  if (on_failure == OnFailure::kReturnNil) return nil;
  if (auto* handler = bad_alloc_handler.load()) return handler(cls);
  fatal("attempt to allocate object of class '%s' failed", cls->name());
}

// Runs the C++ ivars' constructors, base class first. If one fails or throws, those of the
// superclasses are undone.
bool construct_ivars(id object, Class cls) {
  if (!cls || !(cls->traits() & objc_class::kHasConstructors)) return true;
  if (!construct_ivars(object, cls->superclass)) return false;
  IMP constructor = load_acquire(cls->rw()->cxx_construct);
  try {
    if (!constructor ||
        reinterpret_cast<id (*)(id, SEL)>(constructor)(object, ".cxx_construct"_sel))
      return true;
  } catch (...) {
    destruct_ivars(object, cls->superclass);
    throw;
  }
  destruct_ivars(object, cls->superclass);
  return false;
}

[[gnu::noinline]] id construct_or_free(id object, Class cls, OnFailure on_failure) {
  try {
    if (construct_ivars(object, cls)) return object;
  } catch (...) {
    free(object);
    throw;
  }
  free(object);
  return handle_failure(cls, on_failure);
}

[[gnu::always_inline]] inline id try_allocate(Class cls, uint16_t traits, size_t size) {
  const uintptr_t word = packed_isa(cls, traits);
  auto* object = static_cast<id>(calloc(1, size));
  if (usually(object)) isa_word(object) = word;
  return object;
}

[[gnu::always_inline]] inline id _class_createInstanceFromZone(Class cls, uint16_t traits,
                                                               size_t size, OnFailure on_failure) {
  id object = try_allocate(cls, traits, size);
  if (!object) [[unlikely]]
    return handle_failure(cls, on_failure);
  if (traits & objc_class::kHasConstructors) [[unlikely]]
    return construct_or_free(object, cls, on_failure);
  return object;
}

id create_instance(Class cls, size_t extra_bytes, OnFailure on_failure) {
  realized(cls);
  return _class_createInstanceFromZone(cls, cls->traits(), cls->instanceSize(extra_bytes),
                                       on_failure);
}

// `fast_size` is instanceSize(0), kept in the class itself.
[[gnu::always_inline]] inline id root_alloc_with_zone(Class cls, uint16_t traits) {
  if (traits & objc_class::kHugeInstances) [[unlikely]]
    return alloc_with_extra_bytes(cls, 0);
  return _class_createInstanceFromZone(cls, traits, load_relaxed(cls->fast_size),
                                       OnFailure::kCallHandler);
}

enum class Message { kAlloc, kAllocWithZone };

// `fallback` is what to send if the class overrides either method, or is not yet initialized.
[[gnu::always_inline]] inline id callAlloc(Class cls, Message fallback) {
  if (!cls) [[unlikely]]
    return nil;
  const uint16_t traits = cls->traits();
  if (traits & objc_class::kRootAlloc) [[likely]]
    return root_alloc_with_zone(cls, traits);
  if (fallback == Message::kAlloc) return send(cls, "alloc"_sel);
  return send(cls, "allocWithZone:"_sel, static_cast<void*>(nullptr));
}

[[gnu::noinline]] id alloc_then_send_init(Class cls) {
  return send(callAlloc(cls, Message::kAlloc), "init"_sel);
}

}  // namespace

id _objc_rootAlloc(Class cls) { return callAlloc(cls, Message::kAllocWithZone); }

id _objc_rootAllocWithZone(Class cls) { return alloc_with_extra_bytes(cls, 0); }

id alloc_with_extra_bytes(Class cls, size_t extra_bytes) {
  return create_instance(cls, extra_bytes, OnFailure::kCallHandler);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

id objc_alloc(Class cls) { return callAlloc(cls, Message::kAlloc); }

id objc_allocWithZone(Class cls) { return callAlloc(cls, Message::kAllocWithZone); }

id objc_alloc_init(Class cls) {
  // One test covers the whole of the common case: callAlloc's upper way, and no -init to send.
  constexpr uint16_t kWanted = objc_class::kRootAlloc | objc_class::kRootInit;
  constexpr uint16_t kTested = kWanted | objc_class::kHugeInstances | objc_class::kHasConstructors;
  if (usually(cls)) {
    const uint16_t traits = cls->traits();
    if (usually((traits & kTested) == kWanted)) {
      if (id object = try_allocate(cls, traits, load_relaxed(cls->fast_size)); usually(object))
        return object;
    }
  }
  return alloc_then_send_init(cls);
}

id class_createInstance(Class cls, size_t extra_bytes) {
  return cls ? create_instance(cls, extra_bytes, OnFailure::kReturnNil) : nil;
}

id objc_constructInstance(Class cls, void* zeroed_bytes) {
  if (!cls || !zeroed_bytes) return nil;
  auto* object = static_cast<id>(zeroed_bytes);
  isa_word(object) = packed_isa(cls, realized(cls)->traits());
  return construct_ivars(object, cls) ? object : nil;
}

void _objc_setBadAllocHandler(id (*handler)(Class)) { bad_alloc_handler = handler; }
