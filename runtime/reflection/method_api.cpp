// Finding, adding and swizzling methods.
#include "classes/cache.h"
#include "classes/methods.h"
#include "classes/realize.h"
#include "classes/tree.h"
#include "messages/lookup.h"
#include "support/copy_list.h"

namespace nanozone::objc {
namespace {

// Returns the class's own method of that name if it has one, and then adds nothing.
Method add_method_locked(Class cls, SEL name, IMP imp, const char* types) {
  realize_locked(cls);
  if (Method existing = find_own_method_locked(cls, name)) return existing;
  class_rw_ext_t& ext = cls->ext_locked();
  Method method = ext.own(allocate<objc_method>());
  *method = {name, ext.own(copy_string(types ? types : "")), imp};
  attach_method_locked(cls, method);
  method_changed_locked(cls, name);
  return nullptr;
}

// `cls` is the method's class, or null if that is not known.
IMP swap_imp_locked(Class cls, Method method, IMP imp) {
  IMP previous = method_imp_locked(method);
  set_method_imp_locked(method, imp);
  method_changed_locked(cls, method_name(method));
  return previous;
}

}  // namespace

struct UnpackedMethod {
  SEL name;
  IMP imp;
};

// For method_invoke.
extern "C" UnpackedMethod objc_unpack_method(Method method) {
  return {method_name(method), method_getImplementation(method)};
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

Method class_getInstanceMethod(Class cls, SEL name) {
  if (!class_respondsToSelector(cls, name)) return nullptr;
  Guard guard(runtime_lock);
  return find_method_locked(cls, name);
}

Method class_getClassMethod(Class cls, SEL name) {
  if (!cls) return nullptr;
  return class_getInstanceMethod(cls->is_metaclass() ? cls : realized(cls)->metaclass, name);
}

Method* class_copyMethodList(Class cls, unsigned* count) {
  std::vector<Method> methods;
  if (cls) {
    Guard guard(runtime_lock);
    realize_locked(cls);
    if (const class_rw_ext_t* ext = cls->rw()->ext)
      methods.assign(ext->methods.rbegin(), ext->methods.rend());
    method_list_t* list = cls->ro()->methods;
    for (size_t index = 0; index < method_count(list); ++index)
      methods.push_back(method_at(list, index));
  }
  return copy_list(methods, count);
}

BOOL class_addMethod(Class cls, SEL name, IMP imp, const char* types) {
  if (!cls || !name || !imp) return NO;
  Guard guard(runtime_lock);
  return add_method_locked(cls, name, imp, types) == nullptr;
}

IMP class_replaceMethod(Class cls, SEL name, IMP imp, const char* types) {
  if (!cls || !name || !imp) return nullptr;
  Guard guard(runtime_lock);
  Method existing = add_method_locked(cls, name, imp, types);
  return existing ? swap_imp_locked(cls, existing, imp) : nullptr;
}

SEL method_getName(Method method) { return method ? method_name(method) : nullptr; }

const char* method_getTypeEncoding(Method method) {
  return method ? method_types(method) : nullptr;
}

IMP method_getImplementation(Method method) {
  if (!method) return nullptr;
  Guard guard(runtime_lock);
  return method_imp_locked(method);
}

objc_method_description* method_getDescription(Method method) {
  if (!method) return nullptr;
  Guard guard(runtime_lock);
  return method_description_locked(method);
}

IMP method_setImplementation(Method method, IMP imp) {
  if (!method || !imp) return nullptr;
  Guard guard(runtime_lock);
  return swap_imp_locked(nullptr, method, imp);
}

void method_exchangeImplementations(Method first, Method second) {
  if (!first || !second) return;
  Guard guard(runtime_lock);
  IMP first_imp = method_imp_locked(first);
  set_method_imp_locked(first, method_imp_locked(second));
  set_method_imp_locked(second, first_imp);
  // A thread that has seen one half of the exchange must see the other, or a replacement that
  // calls the original would call itself. So both selectors first lead to the lock.
  for_each_subclass_locked(nullptr, [&](Class cls) {
    suspend_cache_entry_locked(cls, method_name(first));
    suspend_cache_entry_locked(cls, method_name(second));
  });
  method_changed_locked(nullptr, method_name(first));
  method_changed_locked(nullptr, method_name(second));
}
